"""The report, in Chromium."""

import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

from driftvec.daemon import Timeline
from support import make_store, require

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a store's report. The page may raise no error and ask for nothing."""
    page, trouble, file = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("dialog", lambda dialog: trouble.append(dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(file.as_uri()) or trouble.append(request.url))

    def open_report(store):
        Timeline.open(store).report(file)
        page.goto(file.as_uri())
        return page

    yield open_report
    page.close()
    assert trouble == []


def look_up(page, word):
    page.fill("#query", word)
    page.press("#query", "Enter")


def test_a_search_leads_to_a_words_figures(visit, learned):
    page = visit(learned)
    expect(page.locator("#summary")).to_contain_text("covers 121 of 121 words")
    look_up(page, "lawau")
    expect(page.locator("#word")).to_have_text("lawau")
    look_up(page, "Apple")
    expect(page.locator("#word-note")).to_contain_text("changed in 2002")
    for topic in ("fruit", "tech"):
        for figure in ("#timeline", "#map", "#examples"):
            expect(page.locator(figure)).to_contain_text(topic)
    page.fill("#other", "sportau")
    page.press("#other", "Enter")
    expect(page.locator("#similarity svg")).to_have_accessible_name("Similarity of apple to sportau")
    look_up(page, "pear")
    expect(page.locator("#search-note")).to_contain_text("not among the 121 words")


def test_a_slice_lists_its_words_and_every_figure_saves_as_svg(visit, learned):
    page = visit(learned)
    page.get_by_role("button", name="2002").click()
    expect(page.locator("#drifting td").first).to_have_text("apple")
    expect(page.locator("#trending li").first).to_have_text("apple")
    assert page.locator(".save").count() == page.locator("figure").count() == 6
    for button in page.locator(".save").all():
        with page.expect_download() as download:
            button.click()
        picture = ElementTree.parse(download.value.path()).getroot()
        assert picture.tag == "{http://www.w3.org/2000/svg}svg" and len(list(picture.iter())) > 5


def test_words_stay_text(visit, tmp_path):
    word = "</script><img/src=x/onerror=alert(1)>$data"
    page = visit(make_store(tmp_path / "<b>store", {2000: {word: [1, 0], "a": [1, 1], "b": [0, 1]}}))
    look_up(page, word)
    expect(page.locator("#word")).to_have_text(word)
    expect(page.locator("#title")).to_have_text("<b>store")
    assert page.locator("img, b").count() == 0
