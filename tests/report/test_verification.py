import hashlib
import io
import json
from copy import deepcopy
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lynx
from lynx import report
from lynx.report import twin, verification
from lynx.report.differences import differences
from lynx.report.document import draw
from tests.report.helpers import CALIPER, read, signed, tiny_model, unscorable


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


def reissued(made):
    """With its hashes and PDF renewed, as someone would who knows how they are made."""
    content = {**made.content, "content_sha256": twin.content_sha256(made.content)}
    pdf = draw(content)
    return report.Report({**content, "pdf_sha256": hashlib.sha256(pdf).hexdigest()}, pdf)


def test_a_fresh_report_passes_every_check(tmp_path, case, full):
    result = check(tmp_path, full, exam=case.exam, model=replace(case.model, name="renamed since"))
    assert [item.passed for item in result.checks] == [True] * 7, str(result)
    assert result.to_dict()["status"] == "intact"


def test_either_file_can_be_named_and_the_json_may_be_reformatted(tmp_path, small):
    path = small.save(tmp_path / "r.pdf")
    path.write_text(json.dumps(small.content, indent=2, sort_keys=True))
    assert report.verify(tmp_path / "r.pdf", model=tiny_model()).ok
    (tmp_path / "r.pdf").unlink()
    assert "skipped PDF" in str(report.verify(path, model=tiny_model()))


def leaves(value, path=()):
    if isinstance(value, dict | list) and value:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path


@given(st.data())
def test_any_edit_of_the_json_is_found(tmp_path_factory, small, data):
    paths = [path for path in leaves(small.content) if path != ("format",)]
    changed = edited(
        small, data.draw(st.sampled_from(paths)), lambda old: old + 1e-9 if type(old) is float else "x"
    )
    assert check(tmp_path_factory.mktemp("edit"), changed).status == "altered_json"


def test_a_changed_pdf_is_found_even_when_its_hash_is_renewed(tmp_path, small):
    forged = reissued(edited(small, ("exam", "name"), "another")).pdf
    assert check(tmp_path, replace(small, pdf=small.pdf + b"\n")).status == "altered_pdf"
    rehashed = {**small.content, "pdf_sha256": hashlib.sha256(forged).hexdigest()}
    assert check(tmp_path, report.Report(rehashed, forged)).status == "altered_pdf"


def test_a_pdf_from_other_software_versions_is_checked_by_its_hash(tmp_path, small, monkeypatch):
    monkeypatch.setattr(twin, "software", lambda: {**small.content["software"], "reportlab": "99"})
    monkeypatch.setattr(verification, "draw", lambda content: b"other bytes")
    assert "skipped Drawing" in str(check(tmp_path, small))
    assert check(tmp_path, small).ok
    assert check(tmp_path, replace(small, pdf=small.pdf + b"\n")).status == "altered_pdf"


def test_another_model_and_another_signal_are_not_called_alterations(tmp_path, small, case):
    assert check(tmp_path, small, model=tiny_model(1)).status == "other_model"
    assert (
        check(tmp_path, reissued(edited(small, ("model", "delineator_sha256"), "0" * 64))).status
        == "other_model"
    )
    assert check(tmp_path, small, exam=case.exam).status == "other_signal"


@pytest.mark.parametrize(
    ("path", "value", "status"),
    [
        (("measurements", "heart_rate_bpm"), lambda bpm: bpm + 1, "other_results"),
        (("refusal",), "All is well.", "other_results"),
        (("reviews", 0, "history", 0, "read", "verdicts", "AF"), "absent", "altered_json"),
        (("reviews", 0, "reader"), "Someone else", "altered_json"),
        (("calipers", 0, "end_s"), 1.9, "altered_json"),
        (("exam", "signal"), lambda old: twin.pack(2 * twin.unpack(old), "<f8"), "altered_json"),
    ],
)
def test_renewing_the_hashes_does_not_hide_an_edit(tmp_path, small, path, value, status):
    assert check(tmp_path, reissued(edited(small, path, value))).status == status


@pytest.mark.parametrize("key", ["exam", "model", "reviews", "pins", "software", "measurements"])
def test_a_rehashed_twin_of_the_wrong_form_is_altered_and_no_crash(tmp_path, small, key):
    content = {**small.content, key: [1]}
    content["content_sha256"] = twin.content_sha256(content)
    assert check(tmp_path, replace(small, content=content)).status == "altered_json"


def test_float_noise_is_tolerated_and_a_changed_result_is_named(full):
    rng = np.random.default_rng(0)
    noisy = json.loads(full.json, parse_float=lambda text: float(text) + rng.uniform(-1e-4, 1e-4))
    assert not list(differences(noisy, full.content))
    edits = {
        ("probabilities", "AF"): lambda p: p + 0.005,
        ("calls",): ["AF"],
        ("audit", "labels", "RBBB", "called"): False,
        ("audit", "labels", "RBBB", "regions", 0, "shapley", "QRS", "seeds", 1): lambda logit: logit + 0.05,
        ("audit", "labels", "RBBB", "criterion", "rule"): "100 ms or more",
        ("audit", "summary"): "The model calls LBBB.",
        ("attribution_maps", "RBBB"): lambda old: twin.pack(-twin.unpack(old)),
        ("pins", 0, "trace"): lambda old: twin.pack(1.05 * twin.unpack(old)),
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
        (b'{"format": "lynx-ecg-report", "format_version": 2}', "newer"),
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
    (tmp_path / "r.pdf").write_bytes(small.pdf)
    with pytest.raises(lynx.LynxError, match=r"no r\.json beside it"):
        report.verify(tmp_path / "r.pdf")
    monkeypatch.setattr(verification, "MAX_FILE_BYTES", 1000)
    with pytest.raises(lynx.LynxError, match="more than a report can be"):
        check(tmp_path, small)


def test_saving_never_replaces_a_file_that_is_not_a_report(tmp_path, small):
    (tmp_path / "r.json").write_text("{}")
    (tmp_path / "exam.dat").write_text("samples")
    for name in ("r.pdf", "exam.dat"):
        with pytest.raises(lynx.LynxError):
            small.save(tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "r.json": "{}",
        "exam.dat": "samples",
    }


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


def test_a_single_report_s_zip_verifies_and_a_broken_zip_is_refused(tmp_path, small):
    (tmp_path / "r.zip").write_bytes(small.zip("session"))
    assert [result.ok for result in report.verify_all(tmp_path / "r.zip", model=tiny_model()).values()] == [
        True
    ]
    (tmp_path / "r.zip").write_bytes(small.zip("r")[:-30])
    with pytest.raises(lynx.LynxError, match="ZIP"):
        report.verify_all(tmp_path / "r.zip")
