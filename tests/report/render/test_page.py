import io
import json
import re
import shutil
from base64 import b64decode
from contextlib import redirect_stdout
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console
from simulated import Model, make_corpus, write_runs

from hlv.jobs.report import examine, publish, write_report
from hlv.report.render import appendix_figures
from hlv.report.render.drawing import panel
from hlv.report.render.table import Cell, TextTable
from hlv.report.section import Section

CLASSES = ["<script>alert(1)</script>", "$\\frac$ & co", "=1+1"]
GROUPS = ["_under_score_", "[red]a|b[/red] $x^$"]
METHOD = "_<b>$\\x$&=</b>"
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
QUIET += "--disable-component-update --disable-sync"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A report in which every name is awkward, and what the terminal showed."""
    out = tmp_path_factory.mktemp("awkward")
    corpus = make_corpus(300, CLASSES, names=GROUPS)
    write_runs(out, corpus, "mv", Model(1.5), 2)
    write_runs(out, corpus, METHOD, Model(4, harm=0.8), 2, method={"temperature": 1.0})
    write_runs(out, corpus, METHOD, Model(2), 2, method={"temperature": 0.1})
    with redirect_stdout(io.StringIO()) as terminal:
        publish([out], out)
    return out, terminal.getvalue()


@pytest.fixture(scope="module")
def many_classes(tmp_path_factory):
    out = tmp_path_factory.mktemp("many")
    corpus = make_corpus(300, 33, [(35, 200), (8, 29), (100, 100)], multilabel=True)
    write_runs(out, corpus, "sl", seeds=1, dev=False)
    publish([out], out)
    return out


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


def opened(browser, folder, width, tmp_path):
    """The page, moved away from its other files, after checking that it loads cleanly and fits."""
    alone = shutil.copy(folder / "report.html", tmp_path)
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for kind in ("request", "console", "dialog", "pageerror"):
        page.on(kind, lambda event: events.append(getattr(event, "url", event)))
    page.goto(f"file://{alone}")
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert [event for event in events if not str(event).startswith("data:")] == [f"file://{alone}"]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    return page


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_works_offline_fits_the_screen_and_shows_names_as_text(awkward, browser, width, tmp_path):
    page = opened(browser, awkward[0], width, tmp_path)
    assert page.locator("h1").inner_text().count(f"{METHOD} temperature=") == 1
    assert page.locator("script").count() == 0
    assert page.locator(".heatmap").first.locator("th").all_inner_texts() == [*sorted(GROUPS), *CLASSES]
    assert page.locator(".heatmap .flagged").count() >= 3
    assert page.locator("figure").count() == page.locator("figure figcaption").count() == 6


@pytest.mark.parametrize("width", [360, 1280])
def test_the_page_fits_33_classes(many_classes, browser, width, tmp_path):
    assert opened(browser, many_classes, width, tmp_path).locator(".heatmap tbody td").count() == 33 * 3


def test_every_figure_is_also_a_pdf_and_shows_names_as_text(awkward):
    page = (awkward[0] / "report.html").read_text()
    images = [ElementTree.fromstring(b64decode(data)) for data in re.findall(r'base64,([^"]+)"', page)]
    pdfs = list((awkward[0] / "report_files").glob("*.pdf"))
    assert len(pdfs) == len(images) + 1 > 4 + 2 + 6 + 4
    assert all(pdf.read_bytes().startswith(b"%PDF") for pdf in pdfs)
    texts = ["".join(image.itertext()) for image in images]
    assert all("(synthetic)" in text and (METHOD in text or GROUPS[0] in text) for text in texts)


def test_a_figure_does_not_magnify_a_trifling_difference(tmp_path):
    corpus = make_corpus(60, groups=[(25, 35)])
    for name in ("mv", "sl"):
        write_runs(tmp_path, corpus, name, Model(0, sharpness=0.001), 1, dev=False)
    for figure in appendix_figures.trade_offs(examine([tmp_path])[0][0]).values():
        low, high = figure.axes[0].get_ylim()
        assert high - low == pytest.approx(3)


def test_the_page_and_the_json_mark_the_side_that_is_served_worse(awkward):
    variants = json.loads((awkward[0] / "report.json").read_text())["studies"][0]["variants"]
    (harmed,) = [variant for variant in variants if variant["label"].endswith("temperature=1")]
    (worse,) = [side for side in harmed["groups"] if side["served_worse"]]
    assert (worse["group"], worse["side"]) == (sorted(GROUPS)[0], "in")
    assert f"▼ {100 * worse['soft_micro_f1']:.1f}" in (awkward[0] / "report.html").read_text()


def test_the_terminal_shows_names_as_text_within_80_columns(awkward):
    *lines, last = awkward[1].splitlines()
    assert max(len(line) for line in lines if str(awkward[0]) not in line) <= 80
    assert f"{METHOD} temperature=0.1" in awkward[1]
    assert "simulated (synthetic)" in awkward[1]
    assert last == f"Report: {awkward[0] / 'report.html'}"


def test_markdown_renders_names_as_text(awkward):
    rendered = [
        MarkdownIt("commonmark")
        .enable("table")
        .render((awkward[0] / f"report_files/table{n}.md").read_text())
        for n in (1, 2)
    ]
    cells = [cell.text for cell in ElementTree.fromstring(f"<div>{''.join(rendered)}</div>").iter("td")]
    assert {*GROUPS, f"{METHOD} temperature=1"} <= set(cells)


def test_latex_escapes_names():
    latex = TextTable(["a_b"], [[Cell(r"[1] 50% & $\x$ <y> #{~^}")], [Cell("1.0*", tone="strong")]]).latex()
    assert r"a\_b \\" in latex
    assert r"{[}1] 50\% \& \$\textbackslash{}x\$ \textless{}y\textgreater{} \#\{\textasciitilde{}" in latex
    assert r"\textbf{1.0{*}}" in latex


def test_control_characters_in_a_name_are_spelled_out():
    console = Console(file=io.StringIO())
    console.print(TextTable(["name"], [[Cell("[red]a\x1b[2J\nb")]]).terminal())
    assert r"[red]a\x1b[2J\nb" in console.file.getvalue()


def test_the_papers_tables_hold_the_mean_scores_and_group_sizes(awkward):
    out = awkward[0]
    stored = [json.loads(file.read_text()) for file in out.glob("simulated/mv-*/*/scores.json")]
    perf, fair = (50 * sum(scores[f"test/{m}"] for scores in stored) for m in ("soft_micro_f1", "fairness"))
    table1 = (out / "report_files/table1_paper.md").read_text()
    assert f"| encoder | mv | {perf:.1f} | {fair:.1f} |" in table1
    assert re.search(r"temperature=1 \| \*\*[\d.]+\\\*†\*\* \| [\d.]+\\\*† \|", table1)
    assert r"\_under\_score\_ & 60 & 240 & 0 \\" in (out / "report_files/table2.tex").read_text()


def test_no_item_text_or_annotator_id_is_in_the_report(awkward):
    for name in ("report.html", "report.json"):
        without_images = re.sub(r'base64,[^"]+', "", (awkward[0] / name).read_text())
        assert not re.search(r"secret text|worker\d", without_images)


def test_the_first_screen_answers_all_four_questions_and_the_appendix_is_closed(awkward, browser):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(f"file://{awkward[0] / 'report.html'}")
    questions = page.locator(".summary h2")
    assert questions.all_inner_texts() == [
        "What to use",
        "How good it is",
        "Who is harmed",
        "What to do next",
    ]
    assert questions.last.bounding_box()["y"] < 780
    assert not page.locator(".heatmap").first.is_visible()


def test_sections_stand_before_after_and_behind_the_study_with_their_figures(browser, tmp_path):
    write_runs(tmp_path, make_corpus(30, groups=[]), "sl", seeds=1, dev=False)
    table = TextTable(["name"], [[Cell("<b>")]])
    sections = [
        Section("last", 1, "Closed", ["Hidden."], appendix=True),
        Section("after", 2, "After", commands=["hlv " + "x" * 200], figures={"plot": panel("A plot", 2)[0]}),
        Section(None, 3, "First", ["It leads: `hlv vet <b>`, not `this`."], overview=table, leads=True),
    ]
    content = write_report(examine([tmp_path])[0], [], tmp_path / "report", sections)
    assert (content["last"], content["after"]) == (1, 2) and "None" not in content
    page = opened(browser, tmp_path / "report", 360, tmp_path)
    tops = [
        page.locator(one).bounding_box()["y"] for one in (".leads td", "h1", "#after img", "details#last")
    ]
    assert tops == sorted(tops)
    assert page.locator(".leads p").inner_text() == "It leads: hlv vet <b>, not `this`."


def test_table_1_is_bold_by_our_test_on_the_judging_score_and_has_intervals(awkward):
    rows = [
        c
        for c in json.loads((awkward[0] / "report.json").read_text())["comparisons"]
        if c["metric"] == "brier"
    ]
    lines = (awkward[0] / "report_files/table1.tex").read_text().replace("$-$", "-").splitlines()
    assert "better" in {c["verdict"] for c in rows}
    for c in rows:
        [line] = [line for line in lines if f"({c['low']:+.3f} to {c['high']:+.3f})" in line]
        assert (r"\textbf" in line) == (c["verdict"] == "better")


def test_a_long_heading_wraps_before_a_methods_name_does():
    console = Console(file=io.StringIO(), width=36)
    row = [Cell("annotator_embedding"), Cell("1.604")]
    console.print(TextTable(["Method", "Individual cross-entropy ↓"], [row]).terminal())
    assert "annotator_embedding" in console.file.getvalue()
