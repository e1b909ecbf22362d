"""The report in a real browser."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import odd_tables

from featrank import _budgets as budgets
from featrank.io.writing import guarded
from featrank.reporting import page_data as _data

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def html():
    return odd_tables.report().to_html()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and at the end checks that it raised no error and asked for nothing."""
    page, trouble = browser.new_page(viewport={"width": 1200, "height": 900}), []
    path = tmp_path / "report.html"
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))

    def open_page(text):
        path.write_text(text, "utf-8")
        page.goto(path.as_uri())
        return page

    yield open_page
    page.close()
    assert trouble == []


def names(page):
    return page.locator("tr.feature td.name").all_text_contents()


def saved_rows(page):
    with page.expect_download() as download:
        page.click("#download")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def enlarged(count):
    """The odd report, with `count` features."""
    report, rng = odd_tables.report(), np.random.default_rng(0)
    scores, features = rng.random(count), [f"ENSG{j:011}" for j in range(count)]
    ranks = (-scores).argsort().argsort() + 1.0
    common = {"scores": scores, "ranks": ranks}
    return replace(
        report,
        ranking=replace(report.ranking, names=features, missing=rng.random(count), **common),
        selection=replace(
            report.selection, features=features, mask=ranks < 9, q_values=1 - scores, **common
        ),
        stability=replace(
            report.stability,
            names=features,
            ranks=ranks,
            mean_rank=ranks,
            frequency=scores.round(2),
            rank_interval=np.c_[ranks, ranks + 5],
        ),
    )


def test_sorting_and_filtering(visit, html):
    page, frame = visit(html), odd_tables.report().to_frame()
    assert names(page) == list(frame["feature"])
    page.click("th[data-key=missing] button")
    assert names(page)[:2] == ["empty", odd_tables.LONG]
    page.click("th[data-key=missing] button")
    assert names(page)[-2:] == [odd_tables.LONG, "empty"]
    page.fill("#filter", " $X")
    assert names(page) == [odd_tables.DOLLARS]
    page.fill("#filter", ".*")
    assert "No feature matches" in page.inner_text("#table")
    page.fill("#filter", "")
    page.select_option("#show", "flagged")
    assert set(names(page)) == set(odd_tables.report().audit.flagged())
    page.select_option("#show", "all")
    page.locator("#table .link").first.click()
    assert set(names(page)) == {odd_tables.DOLLARS, "copy"}


@pytest.mark.parametrize("width", [1200, 360])
def test_every_feature_opens_and_the_page_fits(visit, html, width):
    page = visit(html)
    page.set_viewport_size({"width": width, "height": 800})
    first = page.locator("tr.detail")  # it starts open
    assert first.locator("polyline").count() == 7
    assert first.locator("rect").count() > 10
    assert all(label in first.inner_text() for label in odd_tables.LABELS)
    page.locator("td.name button").first.click()
    assert page.locator("tr.detail").count() == 0
    page.locator("td.name button").evaluate_all("buttons => buttons.forEach(one => one.click())")
    assert page.locator("tr.detail").count() == 10
    assert "NaN" not in page.inner_html("#table")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_names_stay_text_in_the_page_the_figures_and_the_csv(visit, html):
    page, frame = visit(html), odd_tables.report().to_frame()
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    assert "<b>outcome</b>" in page.inner_text("h1")
    drawn = page.locator("figure svg text").all_text_contents()
    assert {odd_tables.SCRIPT, odd_tables.DOLLARS, odd_tables.FORMULA, odd_tables.JAPANESE} <= set(
        drawn
    )
    rows = saved_rows(page)
    assert list(rows[0]) == list(frame.columns)
    assert [row["feature"] for row in rows] == [guarded(name) for name in frame["feature"]]
    assert "'=1+1" in [row["feature"] for row in rows]
    assert [float(row["score"]) for row in rows] == pytest.approx(frame["score"], rel=1e-4)
    assert [row["findings"] for row in rows] == list(frame["findings"])


def test_50_000_features_fit_and_only_a_page_of_them_is_drawn(visit):
    report = enlarged(50_000)
    text = report.to_html()
    assert len(text.encode()) < 5_000_000
    page = visit(text)
    page.click("#next")
    assert names(page) == report.ranking.top(40)[20:]
    page.click("th[data-key=feature] button")
    page.fill("#filter", "4999")
    assert names(page)[0] == "ENSG00000004999"
    assert page.inner_text("#count").endswith("of 15, filtered from 50,000")
    assert len(saved_rows(page)) == 15


def test_in_a_notebook_the_page_works_inside_its_frame(visit):
    frame = visit(f"<meta charset=utf-8>{odd_tables.report()._repr_html_()}").frame_locator(
        "iframe"
    )
    frame.get_by_role("link", name="Features", exact=True).click()
    frame.locator("#filter").fill("copy")
    assert names(frame) == ["copy"]


def test_a_table_too_large_for_the_file_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(budgets, "PAGE_BYTES", 100_000)
    text, sentence = _data.page_data(enlarged(5000))
    assert 80_000 < len(text.encode()) <= 100_000
    assert "of 5,000 features" in sentence
