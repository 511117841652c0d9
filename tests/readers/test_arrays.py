"""CODE's HDF5 files and NumPy's."""

import h5py
import numpy as np
import pytest

import lynx
from lynx.readers import SeveralExams, code_hdf5, find_exams
from tests.readers.making import FS, MV, assert_holds, code_tracing, counts, hdf5, refusal, zipped

SHORT, LONG = (counts(11, 400, seed=seed)[:, :samples] * 0.005 for seed, samples in ((1, 2934), (2, 4090)))
CODE_TEST = [0, 1, 2, 4, 5, 3, *range(6, 12)]
EMPTY = np.zeros((4096, 12), "f4")


@pytest.mark.parametrize("order", [range(12), CODE_TEST])
def test_the_data_decide_the_lead_order(tmp_path, order):
    faulty = SHORT * (np.arange(12) != 1)[:, None]
    path = hdf5(tmp_path, tracings=[code_tracing(mv, order) for mv in (faulty, SHORT, LONG)])
    assert_holds(lynx.read(path, record=0), faulty, 400)
    assert_holds(lynx.read(path, record="1"), SHORT, 400)
    assert_holds(code_hdf5.read_row(path, 2), LONG[:, :4000], 400)


def test_an_order_that_nothing_confirms_is_asked_for(tmp_path):
    refusal(
        hdf5(tmp_path, tracings=[code_tracing(SHORT, range(11, -1, -1))]), "does not state its lead order"
    )


def test_exams_are_chosen_by_id_not_by_position(tmp_path):
    path = hdf5(
        tmp_path, tracings=[code_tracing(LONG), code_tracing(SHORT), EMPTY, EMPTY], exam_id=[907, 1, 55, 0]
    )
    sources = find_exams(path)
    assert [source.name for source in sources] == ["exams.hdf5#907", "exams.hdf5#1", "exams.hdf5#55"]
    assert_holds(lynx.read(path, record=1), SHORT, 400)
    assert sources[1].read().name == "exams.hdf5#1"
    assert not sources[2].read().signal.any()
    assert isinstance(refusal(path, 'holds 3 exams; choose one, such as record="907"'), SeveralExams)
    refusal(path, "no exam 0", record=0)

    archive = zipped(tmp_path / "part.zip", {"data/exams.hdf5": path})
    assert [source.name for source in find_exams(archive)] == [source.name for source in sources]
    assert_holds(lynx.read(archive, record=1), SHORT, 400)


def test_codes_unit_is_a_convention_that_the_user_may_replace(tmp_path):
    path = hdf5(tmp_path, tracings=[code_tracing(SHORT)])
    assert "publisher's" in lynx.read(path).notes[0]
    assert_holds(lynx.read(path, unit="mV"), 2 * SHORT, 400)


def test_another_shape_gets_none_of_codes_conventions(tmp_path):
    refusal(hdf5(tmp_path, tracings=[MV.T]), "sampling rate, unit or lead order")


@pytest.mark.parametrize("way", ["link", "soft link", "virtual", "external"])
def test_hdf5_cannot_reach_another_file(tmp_path, way):
    other, shape = str(hdf5(tmp_path, tracings=[code_tracing(SHORT)])), (1, 4096, 12)
    with h5py.File(tmp_path / "pointer.h5", "w") as file:
        if way == "link":
            file["tracings"] = h5py.ExternalLink(other, "tracings")
        elif way == "soft link":
            file["root"], file["tracings"] = h5py.ExternalLink(other, "/"), h5py.SoftLink("/root/tracings")
        elif way == "virtual":
            layout = h5py.VirtualLayout(shape, "f4")
            layout[:] = h5py.VirtualSource(other, "tracings", shape)
            file.create_virtual_dataset("tracings", layout)
        else:
            file.create_dataset("tracings", shape, "f4", external=[(other, 0, 4096 * 12 * 4)])
    refusal(tmp_path / "pointer.h5", "not an array stored in the file itself")


@pytest.mark.parametrize("shape", [(10**9, 4096, 12), (1, 10**10, 12)])
def test_hdf5_declarations_are_limited(tmp_path, shape):
    with h5py.File(tmp_path / "sparse.h5", "w") as file:
        file.create_dataset("tracings", shape, "f4", chunks=(1, 4096, 12))
    refusal(tmp_path / "sparse.h5", "over the limit")


@pytest.mark.parametrize("array", [MV, MV.T, MV.T[None], np.asfortranarray(MV).astype(">f4")])
def test_npy_in_either_orientation(tmp_path, array):
    np.save(tmp_path / "exam.npy", array)
    refusal(tmp_path / "exam.npy", "sampling rate, unit or lead order")
    assert_holds(lynx.read(tmp_path / "exam.npy", fs=FS, unit="mV", leads="standard"))


def test_a_stack_of_exams(tmp_path):
    np.save(tmp_path / "stack.npy", [MV / 2, MV])
    assert_holds(find_exams(tmp_path)[1].read(fs=FS, unit="mV", leads="standard"))


@pytest.mark.parametrize(
    ("array", "says"),
    [(np.array([{}], object), "pickled"), (MV[0], "leads by samples"), (MV.astype(str), "numbers")],
)
@pytest.mark.parametrize(("save", "name"), [(np.save, "exam.npy"), (np.savez, "exam.npz")])
def test_arrays_that_are_no_ecg(tmp_path, save, name, array, says):
    save(tmp_path / name, array)
    refusal(tmp_path / name, says if save is np.save or says == "pickled" else None)
