"""Remake the pictures in the README and the guide: python -m tests.browser.screenshots"""

import io
import tempfile

from PIL import Image
from playwright.sync_api import sync_playwright

from lynx.simulator import alert_cases, teaching_cases
from tests.browser.driving import (
    LAPTOP,
    PATIENCE_S,
    ROOT,
    choose_exam,
    chromium,
    drag_slider,
    settled,
    start_server,
)

FOLDER = ROOT / "assets" / "screenshots"


def save(page, name):
    settled(page)
    page.mouse.click(420, 20)  # on the empty header, so that nothing is hovered or focused
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    FOLDER.mkdir(exist_ok=True)
    picture.quantize(256, Image.Quantize.FASTOCTREE).save(FOLDER / f"{name}.png", optimize=True)


def main():
    with (
        sync_playwright() as playwright,
        tempfile.TemporaryDirectory() as folder,
        start_server(folder) as server,
    ):
        page = playwright.chromium.launch(executable_path=chromium()).new_page(viewport=LAPTOP)
        page.set_default_timeout(1000 * PATIENCE_S)
        page.goto(server.url)
        settled(page)
        choose_exam(page, "right bundle")
        save(page, "exam")
        page.keyboard.press("g")
        drag_slider(page, "heart_rate", 42)
        save(page, "probe")
        page.keyboard.press("g")
        choose_exam(page, alert_cases()["complete_block"].name)
        save(page, "alert")
        choose_exam(page, "left bundle")
        page.keyboard.press("b")
        page.get_by_role("button", name="Compare with").click()
        page.locator("#others").get_by_role("button", name=teaching_cases()["sinus"].name).click()
        page.get_by_role("button", name="Enlarge V1").click()
        save(page, "medians")


if __name__ == "__main__":
    main()
