import math
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from tokenizers import Tokenizer

from hf_compslu.core.utterance import Slot, Utterance
from hf_compslu.evaluation.attention import AttentionMap
from hf_compslu.evaluation.metrics import judge
from hf_compslu.evaluation.report import render_report
from hf_compslu.evaluation.result import Evaluation
from hf_compslu.parsing.encoding import TextEncoder
from tests.browser import browser, page  # noqa: F401
from tests.labelled import example, parse

ROWS = [
    (
        example("🙂 to [New York](city) on [Monday](day)", "fly"),
        parse("🙂 to [New](city) York on [Monday](day)", "fly"),
    ),
    (example("rain [today](day)", "weather"), parse("rain [today](city)", "fly")),
    (example("to [Oslo](city)", "fly"), parse("to Oslo", "fly", 0.1, rejected=True)),
    (example("sing a song"), parse("sing a [song](city)", "stop")),
    (example("stop", "stop"), parse("stop", "stop")),
]


def evaluation_of(rows, name="model", **fields):
    return Evaluation(name, judge(*zip(*rows, strict=True)), **fields)


@pytest.fixture
def show(page, tmp_path):  # noqa: F811
    def open_report(*arguments):
        path = tmp_path / "report.html"
        path.write_text(render_report(*arguments), encoding="utf-8")
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(path.as_uri())
        assert requested == [path.as_uri()]
        return page

    return open_report


def shown_faults(report):
    return report.locator("article:visible .faults").all_text_contents()


def test_scores_confusions_and_marked_spans(show):
    report = show(evaluation_of(ROWS, groups={"by_combination": ["novel", *["seen"] * 4]}))
    assert report.locator(".score").all_text_contents() == ["75.0%", "25.0%", "25.0%"]
    assert report.locator("#by_combination tbody tr").first.inner_text().split() == ["novel", "1", "50.0", "0.0"]
    assert report.locator(".matrix tbody td").all_text_contents() == ["2", "", "1", ""]
    assert shown_faults(report) == [
        "Wrong slot edges",
        "Wrong intent · Wrong slot type",
        "Missed slot · Rejected, but in scope",
        "Accepted, but out of scope · Extra slot",
    ]
    marks = report.locator("article").first.locator("mark")
    assert marks.evaluate_all("marks => marks.map(m => [m.className, m.firstChild.data, m.lastChild.textContent])") == [
        ["missed", "New York", "city"],
        ["matched", "Monday", "day"],
        ["extra", "New", "city"],
        ["matched", "Monday", "day"],
    ]


def test_filters_combine_and_a_name_leads_to_its_errors(show):
    report = show(evaluation_of(ROWS))
    report.get_by_label("Intent", exact=True).select_option("fly")
    assert report.locator("output").inner_text() == "3 of 4"
    report.get_by_label("Search the text").fill("OSLO")
    assert shown_faults(report) == ["Missed slot · Rejected, but in scope"]
    report.get_by_label("Mistake").select_option("Extra slot")
    assert shown_faults(report) == []
    report.locator("#slots").get_by_role("link", name="day").click()
    assert shown_faults(report) == ["Wrong intent · Wrong slot type"]


def test_tables_sort_by_a_column(show):
    report = show(evaluation_of(ROWS))
    names = report.locator("#intents .sortable tbody th")
    assert names.all_text_contents() == ["weather", "fly", "stop"]
    for _ in range(2):
        report.locator("#intents").get_by_role("button", name="Predicted").click()
    assert names.all_text_contents() == ["fly", "stop", "weather"]


def test_many_errors_are_shown_in_pages(show):
    report = show(evaluation_of(ROWS[:1] * 60))
    assert len(shown_faults(report)) == 25
    report.get_by_role("button", name="Show more").click()
    assert len(shown_faults(report)) == 60
    assert report.locator("#more").is_hidden()


def test_markup_in_texts_and_names_stays_text(show, tiny_encoder):
    text = "</script><img src=x onerror=alert(1)> &amp; {{7*7}}"
    name = "'\"></title><img src=x onerror=alert(2)>"
    gold = Utterance(text, name, (Slot(name, 0, 9), Slot("overlapping", 2, 13)))
    wrong = parse("x", f"other{name}") | {"text": text}
    short = (Utterance("<b>hi</b>", name, (Slot(name, 3, 5),)), parse("<b>hi</b>", name))
    parser = SimpleNamespace(has_attention=True, attention=lambda text: ([name] * 8, np.eye(8)))
    parser.scorer = SimpleNamespace(encoder=TextEncoder(Tokenizer.from_file(f"{tiny_encoder}/tokenizer.json"), 99))
    evaluation = evaluation_of([(gold, wrong), short], name, notes=(name,), parser=parser)
    report = show(evaluation, evaluation, name)
    assert report.locator("img").count() == 0
    assert report.locator("h1").text_content() == report.locator("#attention text").first.text_content() == name
    assert report.locator("article .predicted .utterance").first.text_content() == text
    report.locator("#slots").get_by_role("link", name=name).click()
    report.get_by_label("Search the text").fill("<img")
    assert report.locator("output").inner_text() == "1 of 2"


@pytest.mark.parametrize(
    ("row", "sections"),
    [
        ((example("hi", "greet"), parse("hi", "greet", math.nan)), ["Intents", "Errors"]),
        ((example("[Ada](person)"), parse("Ada")), ["Breakdown", "Slots", "Errors"]),
        ((example("sing"), parse("sing", "greet")), ["Errors"]),
    ],
    ids=["no slots, scores or errors", "no intents", "out of scope alone"],
)
def test_sections_without_meaning_are_left_out(show, row, sections):
    report = show(evaluation_of([row]))
    assert report.locator("h2").all_text_contents() == report.locator("nav a").all_text_contents() == sections


def test_a_comparison_colours_only_significant_differences(show):
    gold = example("to [Oslo](city)", "fly")
    ours = evaluation_of([(gold, parse("to [Oslo](city)", "fly", rejected=True))] * 12)
    theirs = evaluation_of([(gold, parse("to Oslo", "fly"))] * 12)
    report = show(ours, theirs)
    assert "Slot F1" in report.locator("#comparison tr:has(.better) th").all_text_contents()
    assert report.locator("#comparison tr:has(.worse) th").all_text_contents() == ["In scope, rejected"]
    assert report.locator("#comparison tr", has_text="Intent accuracy").locator(".better, .worse").count() == 0


def test_the_page_fits_a_phone(show, page):  # noqa: F811
    page.set_viewport_size({"width": 375, "height": 700})
    report = show(evaluation_of([*ROWS, (example("x" * 300, "y" * 80), parse("x" * 300, "fly"))]))
    assert report.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_map_is_blue_where_a_row_looks_and_red_elsewhere_with_a_box_on_a_slots_rows():
    weights = np.array([[0.05, 0.9, 0.05], [1 / 3] * 3, [1 / 3] * 3])
    svg = ElementTree.fromstring(AttentionMap(["to", "New", "<York>"], weights, [("city", range(1, 3))]).to_svg())
    *cells, box = svg.findall("{*}rect")
    red, _, blue = zip(*(bytes.fromhex(cell.get("fill")[1:]) for cell in cells), strict=True)
    assert [blue[index] > red[index] for index in range(3)] == [False, True, False]
    assert cells[1].findtext("{*}title") == "to → New: 0.90"
    assert (float(box.get("y")), float(box.get("height"))) == pytest.approx((24, 48), abs=1)


def test_the_map_of_an_empty_text_is_empty():
    assert len(ElementTree.fromstring(AttentionMap([], np.zeros((0, 0)), []).to_svg())) == 0
