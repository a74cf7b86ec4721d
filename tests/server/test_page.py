import pytest

from tests.browser import browser, page  # noqa: F401
from tests.server.serving import WordParser, serving

expect = pytest.importorskip("playwright.sync_api").expect


def test_typing_marks_the_slots_and_markup_stays_text(page):  # noqa: F811
    text = "🛫 fly <b> <img src=x onerror=alert(1)> from Rome to Oslo"
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with serving(WordParser()) as client:
        page.goto(str(client.base_url))
        page.fill("#text", text)
        expect(page.locator("mark")).to_have_text(["<b>", "Rome", "Oslo"])
        expect(page.locator("#marked")).to_have_text(text)
        expect(page.locator("#intent")).to_have_text("book_flight")
        expect(page.locator("mark").last).to_have_attribute("data-slot", "city.to")
        assert page.locator("img, b").count() == 0
        page.fill("#text", "sing")
        expect(page.locator("#intent")).to_have_text("Out of scope")
        page.fill("#text", "refuse")
        expect(page.locator("#error")).to_contain_text("too many subwords")
        expect(page.locator("#result")).to_be_hidden()
        assert all(url.startswith(str(client.base_url)) for url in requested)


def test_the_page_asks_for_a_token_when_one_is_needed(page):  # noqa: F811
    with serving(WordParser(), token="secret") as client:
        page.goto(str(client.base_url))
        expect(page.locator("#token")).to_be_hidden()
        page.fill("#text", "fly to Oslo")
        page.fill("#token", "secret")
        expect(page.locator("mark")).to_have_text(["Oslo"])
