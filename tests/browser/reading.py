"""Work the Sessions page as a reader does."""

import csv
import io
import re
import zipfile

from playwright.sync_api import expect

from lynx.labels import LABELS
from lynx.review import database
from lynx.review.names import Reader
from lynx.review.participant import Participant
from lynx.review.session import Candidate
from lynx.review.store import Store
from lynx.simulator import alert_cases, teaching_cases
from tests.browser.driving import idle, settled
from tests.review.helpers import MAKER

KEYS = {label: str(number) for number, label in enumerate(LABELS, 1)}


def store_of(server):
    return Store(server.data_dir / "lynx-ecg" / "reviews" / "reviews.sqlite")


def execute(store, statement):
    with database.transaction(store.path) as db:
        db.execute(statement)


def seeded(store, name, *cases, blind=True, model=None):
    """A session of teaching cases in this order."""
    exams = [teaching_cases().get(case) or alert_cases()[case] for case in cases]
    return store.create_session(
        name, MAKER, [Candidate(exam.name, exam=exam) for exam in exams], blind, model
    )


def stored_review(store, session, number=1):
    return Participant(store, session.id, Reader("Reader A")).exam(number).own


def arrive(page, name, address="/sessions"):
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    button(page, "Continue").click()


def button(page, name):
    return page.get_by_role("button", name=name)


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def choose(page, name, option):
    page.get_by_role("combobox", name=name).click()
    page.get_by_role("option", name=option).click()


def at(page, number, stage):
    page.locator(f'.form[data-exam="{number}"][data-stage={stage}] #primary:enabled').wait_for()


def saved(page):
    page.locator("#saving").get_by_text(re.compile("^Saved")).wait_for()


def audited(page):
    """An exam's last unprompted rerun is the one that starts its audit."""
    page.locator("[class*=st-key-audit]").first.wait_for(state="attached")
    idle(page)


def scored(page):
    """Likewise for a worklist, which reruns when its scoring ends."""
    expect(page.get_by_text("Showing ")).to_be_visible()
    expect(page.get_by_text("You can read meanwhile")).to_be_hidden()
    idle(page)


def card(page, label):
    return page.locator("#cards .card").nth(LABELS.index(label))


def verdict(page, label):
    return card(page, label).locator("[data-verdict][aria-pressed=true]")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def download(page, name):
    with page.expect_download() as started:
        button(page, name).or_(page.get_by_role("link", name=name)).click()
    return started.value.path().read_bytes()


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def begin(page, session, name="Reader A", stage="blind"):
    arrive(page, name, f"/sessions?session={session.id}&exam=1")
    at(page, 1, stage)
    settled(page)


def see_all_readers(page):
    tab(page, "Summary and export")
    button(page, "See all readers and adjudicate").click()
    page.get_by_role("dialog").get_by_role("button", name="See all readers").click()
    expect(page.get_by_text("Adjudicating as")).to_be_visible()


def draw_caliper(page, x):
    box = page.locator("#sheet").bounding_box()
    page.mouse.move(box["x"] + x, box["y"] + 90)
    page.keyboard.down("Shift")
    page.mouse.down()
    page.mouse.move(box["x"] + x + 80, box["y"] + 90, steps=3)
    page.mouse.up()
    page.keyboard.up("Shift")
    page.locator("#caliper-tools").wait_for()
