"""The page of a study of change, in a browser: ten periods, hostile and right-to-left text."""

import csv
import io

import numpy as np
import pytest

from browser import evaluate_script, requires_chromium
from lexdiff import Usage
from lexdiff.reporting.change_page import run_change_study
from lexdiff.tasks.change.encoded_lemmas import group_by_lemma

pytestmark = [requires_chromium, pytest.mark.slow]
WIDTHS = [1280, 390]
PERIODS = [f"{year}-{year + 19}" for year in range(1800, 2000, 20)]
LONG_TEXT = "=1+1 </script><img src=x> " + "a long clause, " * 30
HELPERS = """
const select = query => [...document.querySelectorAll(query)], getText = query => select(query).map(e => e.textContent);
const waitForEvent = name => new Promise(resolve => addEventListener(name, () => setTimeout(resolve), {once: true}));
const pressKey = key => document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
const isVisible = element => { const {top} = element.getBoundingClientRect(); return top >= -1 && top < innerHeight; };
"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """`bank` gains a sense in 1920, and has a rare one in 1800. The Hebrew word has one sense."""
    usages, senses = [], []
    for lemma, text in (("bank", LONG_TEXT), ("גדה", "הלכנו אל ")):
        for index, period in enumerate(PERIODS):
            for n in range(30):
                sense = (index >= 6 and n < 26) + 2 * (index == 0 and n < 4)
                senses.append(sense := sense * (lemma == "bank"))
                usage = Usage(f"{text}{lemma} {n}", len(text), len(text + lemma), lemma)
                source = f"/home/someone/my texts/{period}-{n}.txt, line 7"
                fields = {
                    "per_million": 10.0 + index,
                    "citation": "A title",
                    "sense": f"{sense + 1}",
                }
                usages.append(usage._replace(group=period, source=source, **fields))
    vectors = np.eye(8)[senses] + np.random.default_rng(0).normal(0, 0.1, (len(senses), 8))
    path = tmp_path_factory.mktemp("page") / "page.html"
    lemmas = list(group_by_lemma(vectors, usages, 0.5))
    run_change_study(lemmas, PERIODS, path, "/home/someone/model, adapted")
    return path


def run_script(page, script, **options):
    """Return the result of `script`, which must be the same at both widths."""
    desktop, phone = evaluate_script(page, HELPERS + script, WIDTHS, **options)
    assert desktop == phone
    return desktop


def test_timeline_and_verdict_name_the_periods_and_fit(page):
    result = run_script(page, """
    const fits = e => e.scrollWidth <= e.clientWidth && e.getBoundingClientRect().right <= innerWidth;
    return {
      text: getText("#verdict, #senses > li > .muted").join(" ").replace(/[\\u2068\\u2069]/g, ""),
      shares: getText("#timeline tbody tr:first-child .shares a"), frequencies: getText("td.frequency"),
      fits: [document.documentElement, ...select(".shares a")].every(fits), images: document.images.length,
      patterns: new Set(select(".swatch").map(e => getComputedStyle(e).backgroundImage)).size,
    };""")  # fmt: skip
    for phrase in ("most clearly from 1920-1939", "gains sense 2", "only in 1800-1819"):
        assert phrase in result["text"]
    assert result["shares"] == ["187%", "313%"]  # the sense's key, and then its share
    assert result["frequencies"] == list(map(str, range(10, 20)))
    assert (result["fits"], result["images"], result["patterns"]) == (True, 0, 3)
    assert "someone" not in page.read_text()


def test_concordance_lists_and_downloads_all_usages_whole(page):
    result = run_script(page, """
    const total = select("#concordance li").length;
    select("#timeline tbody tr:last-child .shares a")[1].click();
    await waitForEvent("hashchange");
    return {
      total, texts: getText("#concordance blockquote"), citation: getText("#concordance cite")[0],
      isShown: isVisible(getElement("concordance-heading")), csv: await (await fetch(getElement("download").href)).text(),
    };""")  # fmt: skip
    assert (result["total"], result["isShown"]) == (300, True)
    assert result["texts"] == [f"{LONG_TEXT}bank {n}" for n in range(26)]
    assert result["citation"] == "A title, 1980-1999-0.txt, line 7"
    rows = csv.DictReader(io.StringIO(result["csv"]))
    assert [row["sentence"] for row in rows] == [f"'{text}" for text in result["texts"]]


def test_links_back_keyboard_and_search_work(page):
    result = run_script(page, """
    const log = [], recordWord = () => log.push(getElement("lemma").textContent);
    recordWord();
    log.push(getComputedStyle(select("#concordance blockquote")[0]).direction, select("#concordance li").length);
    scrollTo(0, 1e6);
    select("#rows a")[0].click();
    await waitForEvent("hashchange");
    recordWord();
    log.push(isVisible(getElement("lemma")), document.activeElement.id);
    history.back();
    await waitForEvent("hashchange");
    recordWord();
    pressKey("Escape");
    pressKey("ArrowUp");
    recordWord();
    log.push(location.hash, select("#rows a").filter(link => link.tabIndex === 0).length);
    getElement("search").value = "zebra";
    getElement("search").dispatchEvent(new Event("input"));
    return [...log, getElement("no-match").textContent];""", fragment="#word=גדה&sense=1&group=1800-1819")  # fmt: skip
    assert result == [
        *("גדה", "rtl", 30),
        *("bank", True, "word"),
        *("גדה", "bank", "#word=bank", 1),
        "None of these 2 words contains “zebra”.",
    ]


def test_print_keeps_the_bars(page):
    script = """
    const style = getComputedStyle(select(".bar span")[0]);
    return [style.printColorAdjust, select(".bar span").every(e => e.offsetWidth > 5), getElement("list").offsetWidth];"""
    assert run_script(page, script, media="print") == ["exact", True, 0]
