import hashlib
import io
import json
from copy import deepcopy
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lynx
from lynx import report
from lynx.exam import pack, unpack
from lynx.report import document, files, record, verification
from lynx.report.differences import differences
from lynx.simulator import alert_cases, simulate
from tests.report.helpers import CALIPER, constant_model, read, signed, tiny_model, unscorable


@pytest.fixture(scope="module")
def small():
    case = unscorable()
    return report.build(case, reviews=[signed(case, "Łucja", read("AF", calipers=(CALIPER,)))])


def check(folder, made, **options):
    return report.verify(made.save(folder / "r.pdf"), **{"model": tiny_model(), **options})


def edited(made, path, value):
    content = deepcopy(made.content)
    holder = content
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value(holder[path[-1]]) if callable(value) else value
    return replace(made, content=content)


def rehashed(content):
    """As someone would leave it who knows how the hash is made."""
    return content | {"content_sha256": record.content_sha256(content)}


def check_json(folder, content, model=None):
    (folder / "alone.json").write_bytes(record.dumps(rehashed(content)))
    return report.verify(folder / "alone.json", model=model or tiny_model())


def test_a_fresh_report_passes_every_check(tmp_path, case, made):
    result = check(tmp_path, made, exam=case.exam, model=replace(case.model, name="renamed since"))
    assert [item.passed for item in result.checks] == [True] * 8, str(result)
    assert result.to_dict()["status"] == "intact"


def test_a_full_report_is_recomputed_in_full(tmp_path, full):
    assert check(tmp_path, full).ok


def test_either_file_verifies_alone_and_the_json_may_be_reformatted(tmp_path, small):
    (tmp_path / "download.pdf").write_bytes(small.pdf)
    (tmp_path / "r.json").write_text(json.dumps(small.content, indent=2, sort_keys=True))
    assert all(report.verify(tmp_path / name, model=tiny_model()).ok for name in ("download.pdf", "r.json"))


def test_a_json_of_a_later_issue_does_not_make_an_untouched_pdf_altered(tmp_path, small):
    later = report.build(unscorable(), calipers=[CALIPER])
    assert check(tmp_path, replace(later, pdf=small.pdf)).ok
    assert report.verify(tmp_path / "r.pdf", model=tiny_model()).ok
    another_exam = report.build(unscorable(fs=99))
    assert check(tmp_path, replace(another_exam, pdf=small.pdf)).status == "altered_pdf"


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.data())
def test_any_edit_of_the_json_is_found(tmp_path_factory, small, data):
    paths = [path for path in leaves(small.content) if path not in [("format",), ("format_version",)]]
    changed = edited(
        small, data.draw(st.sampled_from(paths)), lambda old: old + 1e-9 if type(old) is float else "x"
    )
    assert check(tmp_path_factory.mktemp("edit"), changed).status == "altered_json"


def test_any_changed_byte_of_a_pdf_is_found_with_or_without_its_json(tmp_path, small):
    changes = [small.pdf + b"\n", small.pdf[:-100]]
    for at in np.linspace(20, len(small.pdf) - 20, 8).astype(int):
        changes.append(small.pdf[:at] + bytes([small.pdf[at] ^ 1]) + small.pdf[at + 1 :])
    for pdf in changes:
        (tmp_path / "alone.pdf").write_bytes(pdf)
        assert report.verify(tmp_path / "alone.pdf", model=tiny_model()).status == "altered_pdf"
        renewed = small.content | {"pdf_sha256": hashlib.sha256(pdf).hexdigest()}
        (tmp_path / "r.pdf").write_bytes(pdf)
        (tmp_path / "r.json").write_bytes(record.dumps(renewed))
        assert report.verify(tmp_path / "r.json", model=tiny_model()).status == "altered_pdf"


@pytest.mark.parametrize("forgery", ["call", "withheld", "interval", "stamp"])
def test_pages_that_were_drawn_and_sealed_again_must_show_the_json_inside(tmp_path, monkeypatch, forgery):
    exam = alert_cases()["pause"] if forgery == "withheld" else simulate(duration_s=5, fs=100).exam
    model = constant_model({"SB"})
    case = lynx.analyze(exam, model)
    true = report.build(case).content
    monkeypatch.setattr(files, "draw", lambda contents, _: document.draw(contents, true))
    shown, reviews = {
        "call": (lynx.analyze(exam, constant_model({"AF"})), []),
        "withheld": (lynx.analyze(simulate(duration_s=5, fs=100).exam, model), []),
        "interval": (lynx.analyze(exam, model, lynx.Corrections({"qrs_offset": 100})), []),
        "stamp": (case, [signed(case, "A", read())]),
    }[forgery]
    (tmp_path / "r.pdf").write_bytes(report.build(shown, reviews=reviews).pdf)
    assert report.verify(tmp_path / "r.pdf", model=model).status == "altered_pdf"


@pytest.mark.parametrize("seed", range(3))
def test_an_untouched_report_is_intact_whatever_its_labels_are_called(tmp_path, seed):
    pieces = [
        "non- ",
        "ST-T-",
        "ﬁ",
        "µ",
        "é",
        "Ж",
        "心",
        "א",
        "(",
        "%",
        "CALLED ",
        "<i>",
        "½",
        "W" * 9,
        "'",
        "\\",
    ]
    rng = np.random.default_rng(seed)
    labels = [f"{k}{''.join(rng.choice(pieces, 20))}"[:60] for k in range(30)]
    case = lynx.analyze(simulate(duration_s=5, fs=100).exam, constant_model(labels[:3], labels))
    result = check(tmp_path, report.build(case), model=case.model)
    assert result.ok, str(result)


def test_another_model_and_another_signal_are_not_called_alterations(tmp_path, small, case):
    assert check(tmp_path, small, model=tiny_model(1)).status == "other_model"
    assert check(tmp_path, small, model=tiny_model().with_thresholds({"AF": 0.2})).status == "other_model"
    for weights in ("delineator_sha256", "screen_sha256"):
        other = edited(small, ("model", weights), "0" * 64)
        assert check_json(tmp_path, other.content).status == "other_model"
    assert check(tmp_path, small, exam=case.exam).status == "other_signal"


@pytest.mark.parametrize(
    ("path", "value", "status"),
    [
        (("measurements", "heart_rate_bpm"), lambda bpm: bpm + 1, "other_results"),
        (("refusal",), None, "other_results"),
        (("refusal",), "It was worded otherwise then.", "intact"),
        (("corrections",), {"boundaries_ms": {"qrs_offset": 100}}, "other_results"),
        (("corrections",), {"boundaries_ms": {"qrs_offset": 240, "t_offset": 100}}, "altered_json"),
        (("reviews", 0, "history", 0, "read", "verdicts", "AF"), "absent", "altered_json"),
        (("reviews", 0, "history", 0, "read", "urgent"), True, "altered_json"),
        (("reviews", 0, "reader"), "Someone else", "altered_json"),
        (("reviews", 0, "role"), "adjudicator", "altered_json"),
        (("calipers", 0, "end_s"), 1.9, "altered_json"),
        (("exam", "signal"), lambda old: pack(2 * unpack(old), "<f8"), "altered_json"),
        *(((key,), [1], "altered_json") for key in ("exam", "model", "reviews", "pins", "software")),
    ],
)
def test_a_renewed_hash_hides_no_edit_of_a_number_or_a_read(tmp_path, small, path, value, status):
    forged = edited(small, path, value)
    assert check_json(tmp_path, forged.content).status == status
    assert check(tmp_path, replace(forged, content=rehashed(forged.content))).status == "altered_json"


def test_every_reader_s_corrections_are_recomputed(tmp_path):
    case = lynx.analyze(simulate(duration_s=5, fs=100).exam, constant_model(()))
    corrections = {"A": {"boundaries_ms": {"qrs_offset": 90}}, "B": {"boundaries_ms": {"p_onset": None}}}
    made = report.build(
        case, reviews=[signed(case, name, read(corrections=it)) for name, it in corrections.items()]
    )
    assert check(tmp_path, made, model=case.model).ok
    for where in ((), ("uncorrected",), ("other_corrections", 0)):
        forged = edited(made, (*where, "measurements", "qrs_ms"), lambda ms: ms + 2)
        assert check_json(tmp_path, forged.content, case.model).status == "other_results"


def test_noise_and_rewording_are_tolerated_and_a_changed_result_is_named(full):
    rng = np.random.default_rng(0)
    noisy = json.loads(full.json, parse_float=lambda text: float(text) + rng.uniform(-1e-4, 1e-4))
    noisy["audit"]["summary"] = "Other words."
    noisy["audit"]["labels"]["RBBB"]["finding"]["sentences"] = ["Fewer sentences."]
    assert not list(differences(noisy, full.content))
    label = ("audit", "labels", "RBBB")
    edits = {
        ("probabilities", "AF"): lambda p: p + 0.005,
        ("calls",): ["AF"],
        ("withheld",): {"AF": "A reason."},
        ("alerts",): [{"code": "pause", "text": "", "urgent": True}],
        (*label, "called"): False,
        (*label, "finding", "verdict"): "not_called",
        (*label, "criterion", "met"): lambda met: not met,
        (*label, "regions", 0, "shapley", "QRS", "seeds", 1): lambda logit: logit + 0.05,
        ("attribution_maps", "RBBB"): lambda old: pack(-unpack(old)),
        ("pins", 0, "trace"): lambda old: pack(1.05 * unpack(old)),
    }
    for path, value in edits.items():
        (found,) = differences(edited(full, path, value).content, full.content)
        assert found.startswith(".".join(map(str, path)))


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"", "not a LYNX-ECG report"),
        (b"\xff\xfe\x00", "not a LYNX-ECG report"),
        (b"[" * 100_000, "not a LYNX-ECG report"),
        (b'{"format": []}', "not a LYNX-ECG report"),
        (b'{"format": "lynx-ecg-report", "calls": [], "calls": ["AF"]}', "damaged"),
        (b'{"format": "lynx-ecg-report", "format_version": 3}', "newer"),
    ],
    ids=range(6),
)
def test_what_is_no_report_is_refused_in_one_sentence(tmp_path, content, named):
    (tmp_path / "r.json").write_bytes(content)
    with pytest.raises(lynx.LynxError, match=named):
        report.verify(tmp_path / "r.json")


def test_missing_and_oversized_files_are_named(tmp_path, small, monkeypatch):
    with pytest.raises(lynx.LynxError, match="Cannot read"):
        report.verify(tmp_path / "r.pdf")
    (tmp_path / "r.pdf").write_bytes(b"%PDF-1.4")
    with pytest.raises(lynx.LynxError, match=r"no r\.json beside it"):
        report.verify(tmp_path / "r.pdf")
    monkeypatch.setattr(verification, "MAX_FILE_BYTES", 1000)
    with pytest.raises(lynx.LynxError, match="more than a report can be"):
        report.verify(small.save(tmp_path / "other.pdf"))


@pytest.mark.parametrize("taken", ["r.pdf", "r.json"])
def test_saving_replaces_a_report_and_nothing_else(tmp_path, small, taken):
    (tmp_path / taken).write_text("%PDF-1.4, from the cart" if taken == "r.pdf" else "{}")
    before = (tmp_path / taken).read_bytes()
    for name in ("r.pdf", "exam.dat"):
        with pytest.raises(lynx.LynxError):
            small.save(tmp_path / name)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {taken: before}
    assert small.save(tmp_path / "again.pdf") == small.save(tmp_path / "again.pdf")


@given(st.text())
def test_a_file_stem_is_safe_everywhere(name):
    stem = report.file_stem(name)
    assert 0 < len(stem.encode()) < 250
    assert not set(stem) & set('/\\:*?"<>|. \n\0')


def test_a_session_zip_holds_each_report_and_an_index_that_shows_changes(tmp_path):
    case = unscorable()
    items = [(stem, case, [signed(case, "A", read())]) for stem in ("../Ёж", "ёж", "NUL")]
    data = report.session_zip("Tuesday", iter(items), {"reads.csv": b"a,b\n"})
    with ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    reports = [f"reports/{stem}.{kind}" for stem in ("Ёж", "ёж-2", "NUL-report") for kind in ("pdf", "json")]
    assert list(members) == ["reads.csv", *reports, "session.json"]

    def statuses(members):
        with ZipFile(tmp_path / "s.zip", "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        found = report.verify_all(tmp_path / "s.zip", model=tiny_model())
        return [result.status for result in found.values()]

    assert statuses(members) == ["intact"] * 4
    assert statuses({**members, "reads.csv": b"a,c\n"}) == ["altered_file", *["intact"] * 3]
    assert statuses({**members, reports[0]: members[reports[2]] + b" "})[:2] == [
        "altered_file",
        "altered_pdf",
    ]
    del members[reports[1]]
    assert statuses(members)[0] == "altered_file"


def test_a_zip_of_pdfs_alone_verifies_and_a_broken_zip_is_refused(tmp_path, small):
    report.write_archive(path := tmp_path / "r.zip", "Tuesday", [("a.pdf", small.pdf)])
    found = report.verify_all(path, model=tiny_model())
    assert {name: it.ok for name, it in found.items()} == {"session.json": True, "a.pdf": True}
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(lynx.LynxError, match="ZIP"):
        report.verify_all(path)
