from trainer.cli import main
from trainer.store import Store

SAMPLE_SUMS = [2954638, 3236759, 2645428, 2846691, 2889075, 3172753, 2604746, 2766631]


def test_a_graph_store_keeps_every_graph_fold_and_label(released):
    store = Store([released / "graph-store"])
    assert not store.missing_parts()
    assert [store.nodes(row).sample.sum() for row in range(len(store))] == SAMPLE_SUMS
    assert store.table["fold"].tolist() == [1] * 4 + [9] * 4
    assert store.table["strict"].sum(0).tolist() == [0, 2, 0, 2, 0, 2]


def test_building_it_again_adds_no_second_copy(released):
    assert (
        main(["build", str(released / "exams"), "-o", str(released / "graph-store"), "--workers", "1"]) == 0
    )
    assert len(Store([released / "graph-store"])) == len(SAMPLE_SUMS)
