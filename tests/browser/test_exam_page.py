"""The Exam page on an unlucky day: a reload, a second tab, a restart, files that changed meanwhile."""

import shutil

from playwright.sync_api import expect

from lynx.model.checkpoint import SHIPPED
from lynx.simulator import teaching_cases
from tests.browser.driving import (
    choose_exam,
    drag_slider,
    idle,
    marks_saved,
    open_path,
    save_csv,
    settled,
    start_server,
    upload,
    use_model,
)


def pin(page):
    drag_slider(page, "heart_rate", 45)
    page.get_by_role("button", name="Pin", exact=True).click()
    marks_saved(page)
    idle(page)


def test_a_reload_and_a_restart_return_to_the_exam_its_marks_and_its_model(new_page, tmp_path):
    ward = tmp_path / "ward"
    ward.mkdir()
    for name, key in {"b": "AF", "c": "sinus", "d": "LBBB"}.items():
        save_csv(teaching_cases()[key], ward / f"{name}.csv")
    with start_server(tmp_path) as server:
        page, uploader = new_page(server.url), new_page(server.url)
        page.goto("/")
        open_path(page, ward)
        settled(page, "b.csv")
        choose_exam(page, "c.csv")
        use_model(page, shutil.copy(SHIPPED, tmp_path / "ours.safetensors"))
        pin(page)
        page.reload()
        settled(page, "c.csv")
        expect(page.locator("#pinned li")).to_have_count(1)

        uploader.goto("/")
        settled(uploader, "Example")  # another tab inherits nothing
        upload(uploader, [ward / "c.csv"])
        expect(uploader.locator("#pinned li")).to_have_count(0)
        pin(uploader)
        uploader.reload()
        settled(uploader, "c.csv")

    expect(page.get_by_role("dialog")).to_be_visible()
    assert "internet" not in page.get_by_role("dialog").inner_text()
    shutil.copy(ward / "b.csv", ward / "a.csv")
    with start_server(tmp_path, port=int(server.url.rpartition(":")[2])):
        expect(page.get_by_role("combobox", name="Exam")).to_have_value("3/4  c.csv")  # it reconnects itself
        settled(page, "c.csv")
        idle(page)
        expect(page.locator("#pinned li")).to_have_count(1)
        page.get_by_role("button", name="Model", exact=True).click()
        expect(page.get_by_role("dialog")).to_contain_text("ours")

        (ward / "c.csv").unlink()
        page.reload()
        expect(page.get_by_test_id("stAlertContentWarning").first).to_contain_text("no longer in this list")

        expect(uploader.get_by_test_id("stAlertContentError")).to_contain_text("gone")
        expect(uploader.locator(".viewer")).to_have_count(0)
        upload(uploader, [save_csv(teaching_cases()["sinus"], tmp_path / "c.csv")])
        expect(uploader.locator("#pinned li")).to_have_count(1)
