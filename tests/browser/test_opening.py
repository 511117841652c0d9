"""Opening exams: uploads, folders, the questions about a bare file, and the sample download."""

import time
from threading import Event

import numpy as np
import pytest
from playwright.sync_api import expect

import lynx
from lynx.datasets.sample import LABELS_BY_ID
from tests.browser.driving import (
    PATIENCE_S,
    choose_exam,
    idle,
    open_dialog,
    scores,
    settled,
    start_server,
    upload,
)
from tests.browser.layout import assert_fits
from tests.datasets import physionet
from tests.readers import making


def open_path(page, path):
    box = page.get_by_role("textbox", name="Or open a folder or a file")
    box.fill(str(path))
    box.press("Enter")


def select(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).first.click()


def give_details(page, unit="Microvolts"):
    rate = page.get_by_role("spinbutton", name="Sampling rate")
    rate.fill("250")
    rate.press("Enter")
    expect(page.locator(".js-plotly-plot .xtitle")).to_have_text(["Seconds"])
    select(page, "Unit of the numbers", unit)
    select(page, "Lead order", "I II III aVR aVL aVF")


def assert_shows(page, exam):
    settled(page, exam.name)
    assert scores(page) == pytest.approx(lynx.analyze(exam).score().probabilities, abs=1e-4)


def test_a_header_waits_for_its_signal_file(viewer, tmp_path):
    page = viewer
    header = making.wfdb(tmp_path, making.counts(heart_rate_bpm=42))
    open_dialog(page).locator("input[type=file]").set_input_files(header)
    expect(page.get_by_role("dialog")).to_contain_text("exam.hea: The signal file exam.dat is missing")
    page.locator("input[type=file]").set_input_files(tmp_path / "exam.dat")
    assert_shows(page, lynx.read(header))
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_an_archive_of_good_bad_long_and_many(viewer, tmp_path):
    page = viewer
    long = making.edf(tmp_path, np.hstack([making.COUNTS, making.counts(20, heart_rate_bpm=125)]))
    code = making.hdf5(
        tmp_path,
        tracings=[making.code_tracing(making.counts(8, 400, seed=k) * 0.005) for k in (1, 2)],
        exam_id=[7, 3],
    )
    files = {"a.dcm": making.dicom(tmp_path), "b *[x](y)*.xml": b"<a>", "exam.edf": long, "exams.hdf5": code}
    upload(page, [making.zipped(tmp_path / "all.zip", files)], "a.dcm")
    expect(page.get_by_text("cart 160")).to_be_visible()
    expect(page.get_by_text(making.PATIENT)).to_have_count(0)

    page.locator(".st-key-next_exam button:visible").click()
    expect(page.get_by_role("alert").first).to_contain_text("b *[x](y)*.xml: The XML is damaged")
    idle(page)
    choose_exam(page, "#3")
    assert_shows(page, lynx.read(code, record=3))

    choose_exam(page, "exam.edf")
    start = page.get_by_role("spinbutton", name="Window starts at second")
    start.fill("15")
    start.press("Enter")
    expect(page.locator("#facts")).to_contain_text("15-25 s of 30 s")
    assert_shows(page, lynx.read(long, start_s=15))


def test_a_bare_table_is_asked_about_and_the_answer_can_be_changed(viewer, tmp_path):
    page = viewer
    for name in ("a.csv", "b.csv"):
        np.savetxt(tmp_path / name, 5 * making.COUNTS.T, "%d", ",")
    open_dialog(page)
    open_path(page, tmp_path)
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_text("does not state its sampling rate, unit or lead order")).to_be_visible()
    expect(page.locator(".js-plotly-plot .trace")).to_have_count(12)
    expect(page.get_by_role("button", name="Open exam", exact=True)).to_be_disabled()
    expect(page.locator(".score")).to_have_count(0)

    give_details(page, "Millivolts")
    expect(page.get_by_text("the unit is probably wrong")).to_be_visible()
    select(page, "Unit of the numbers", "Microvolts")
    expect(page.get_by_text("the unit is probably wrong")).to_have_count(0)
    expect(page.get_by_text("the heart rate is")).to_contain_text("10.0 s")
    idle(page)
    page.get_by_text("Use for the other files").click()
    page.get_by_role("button", name="Open exam", exact=True).click()
    assert_shows(page, lynx.read(tmp_path / "a.csv", fs=250, unit="uV", leads="standard"))

    choose_exam(page, "b.csv")
    page.get_by_role("button", name="Rate, unit, leads").click()
    expect(page.get_by_text("does not state its sampling rate")).to_be_visible()
    expect(page.locator(".score")).to_have_count(0)


def test_a_mixed_folder_on_a_tablet(new_page, tmp_path):
    for place in ("a", "b"):
        (tmp_path / place).mkdir()
        np.savetxt(tmp_path / place / "ECG0001.csv", 5 * making.COUNTS.T, "%d", ",")
    (tmp_path / "scan.pdf").write_bytes(b"%PDF-1.7")
    page = new_page(has_touch=True, viewport={"width": 768, "height": 1024})
    page.goto("/")
    page.get_by_role("button", name="Open exams").tap()
    expect(page.get_by_role("button", name="real exams")).to_be_visible()
    assert_fits(page, "open-dialog")
    page.get_by_role("textbox", name="Or open a folder or a file").fill(f'"{tmp_path}"')
    page.get_by_role("dialog").get_by_role("button", name="Open", exact=True).tap()
    expect(page.get_by_role("heading", name="a/ECG0001.csv")).to_be_visible()

    give_details(page)
    expect(page.get_by_text("the heart rate is")).to_be_visible()
    assert_fits(page, "open-details")

    page.locator(".st-key-next_exam button:visible").tap()
    expect(page.get_by_role("heading", name="b/ECG0001.csv")).to_be_visible()
    expect(page.get_by_role("spinbutton", name="Sampling rate")).to_have_value("")
    expect(page.get_by_role("button", name="Open exam", exact=True)).to_be_disabled()
    give_details(page)
    page.get_by_role("button", name="Open exam", exact=True).tap()
    settled(page, "b/ECG0001.csv")
    assert_fits(page, "open-skipped")
    page.get_by_role("button", name="1 skipped").tap()
    expect(page.get_by_text("a PDF")).to_be_visible()


def test_a_wrong_path_keeps_the_dialog_and_the_exam(viewer, tmp_path):
    page = viewer
    open_dialog(page)
    for path, says in ((tmp_path / "absent", "no such file"), (tmp_path, "holds no ECG file")):
        open_path(page, path)
        expect(page.get_by_role("dialog")).to_contain_text(says)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    settled(page, "Example")


def eventually(holds):
    deadline = time.monotonic() + PATIENCE_S
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_the_download_is_cancelled_and_resumed_and_uploads_leave_nothing_behind(new_page, tmp_path):
    temp = tmp_path / "temp"
    temp.mkdir()
    settings = {"TMPDIR": str(temp), "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}
    signals = [f"{ecg_id:05}_hr.dat" for ecg_id in LABELS_BY_ID]

    def uploads():
        return list(temp.glob("lynx-*-upload-*"))

    with (
        physionet.serve(making.counts(fs=500) * 0.005) as remote,
        start_server(tmp_path, env=settings | {"LYNX_PTBXL_URL": remote.url}) as server,
    ):
        page = new_page(server.url)
        page.goto("/")
        upload(page, [making.scp(tmp_path)])
        (folder,) = uploads()
        assert folder.stat().st_mode & 0o077 == 0

        dialog, download = open_dialog(page), page.get_by_role("button", name="real exams")
        expect(dialog).to_contain_text("CC BY 4.0")
        assert not remote.requests
        answered = Event()
        remote.faults[signals[2]] = lambda: answered.wait(PATIENCE_S)
        download.click()
        expect(dialog).to_contain_text("2 of 39 exams. Close this window to cancel.")
        eventually(lambda: signals[2] in remote.requests)
        dialog.get_by_label("Close").click()
        expect(dialog).to_have_count(0)
        idle(page)  # although PhysioNet has yet to answer
        remote.faults = {signals[3]: (503, b"", None)}
        answered.set()

        open_dialog(page)
        download.click()
        expect(dialog).to_contain_text("The 3 exams already saved are kept")
        assert folder.exists()
        idle(page)
        remote.faults.clear()
        download.click()
        expect(dialog).to_have_count(0)
        settled(page, "00010_hr.hea")
        assert remote.requests.count(signals[0]) == 1
        assert len(list(server.data_dir.rglob("*.hea"))) == len(LABELS_BY_ID)
        assert not folder.exists()

        upload(page, [making.scp(tmp_path)])
        other = new_page(server.url)
        other.goto("/")
        upload(other, [making.scp(tmp_path)])
        assert len(uploads()) == 2
        other.close()
        eventually(lambda: len(uploads()) == 1)
        server.process.kill()
        eventually(lambda: not list(temp.glob("lynx-*")))
