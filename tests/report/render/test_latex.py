"""The report's tables, through a real pdfLaTeX."""

import re
import shutil
import subprocess
import unicodedata
from dataclasses import replace
from types import SimpleNamespace

import pytest
from simulated import Model, make_corpus, write_runs

from hlv.jobs.report import examine
from hlv.jobs.sections.paper import sections
from hlv.report.render import paper
from hlv.report.render.table import Cell, TextTable

pytestmark = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext"
)
# Each name, and what a reader should see.
NAMES = {
    r"[1] 50% & \end{table} #2": r"[1] 50% & \end{table} #2",
    r"*\\ <y> a|b }{": r"*\\ <y> a|b }{",
    'a--b "q"': 'a--b "q"',
    "cafe\u0301 Žižek": "café Žižek",
    "非裔 ж 😀": "[U+975E][U+88D4] [U+0436] [U+1F600]",
    "two\n\nlines\u200b": r"two\n\nlines[U+200B]",
}
METHOD = "_<b>$\\x$&^^M~ мв"


def compiled(folder, *tables):
    """The PDF's text without its spaces. Nothing may be missing from a page, or stick out of it."""
    body = "".join(table.latex() for table in tables)
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\listoftables"
    (folder / "paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}\n", encoding="utf-8")
    for _ in range(2):  # the second pass reads the captions back
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    log = (folder / "paper.log").read_text(errors="replace")
    assert not re.findall(r"(?:Overfull|Float too large|Missing character).*", log)
    text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, encoding="utf-8")
    return "".join(unicodedata.normalize("NFC", text).split())


def test_the_papers_tables_compile_and_show_hostile_names_as_text(tmp_path):
    groups = list(NAMES)
    corpus = make_corpus(120, ["$\\frac$ & co", "%", "}"], [(30, 60)] * len(groups), names=groups)
    for name, noise in (("mv", 1.5), (METHOD, 3)):
        write_runs(tmp_path, corpus, name, Model(noise), 2)
    found = examine([tmp_path])[0]
    text = compiled(tmp_path, paper.table1(found), paper.table1_as_published(found), paper.table2(found))
    for shown in NAMES.values():
        assert f"{shown}306030".replace(" ", "") in text
    assert text.count(r"<b>$\x$&") == 2


def test_the_tables_and_paragraph_for_a_users_own_paper_compile(tmp_path):
    for items, data in ((60, "a_b & 100%"), (61, "[c]")):
        for name, skill in (("mv", 0.5), (METHOD, 4)):
            corpus = replace(make_corpus(items, groups=()), name=data)
            write_runs(tmp_path, corpus, name, Model(skill), 2, votes=False)
    in_view, appendix = sections(examine([tmp_path])[0], ["brier", "micro_f1"])
    appendix.files["report_files/paper_method.tex"](tmp_path / "method.tex")
    method = SimpleNamespace(latex=lambda: r"{\sloppy\input{method}\par}")
    text = compiled(tmp_path, method, in_view.overview, *appendix.tables)
    for cell in in_view.overview.rows[0][1:]:
        assert cell.text.replace(" ", "") in text
    assert "&100%" in text and "Friedman" in text and text.count(r"<b>$\x$&") >= 4


def test_a_long_wide_table_of_any_characters_stays_on_its_pages(tmp_path):
    codes = [*range(0x530), *range(0x1E00, 0x2200), 0xD800, 0xFB01, 0xFEFF, 0xFFFD]
    rows = [[Cell("".join(map(chr, codes[i : i + 24]))), Cell("-0.5")] for i in range(0, len(codes), 24)]
    rows += [[Cell("a"), Cell(f"{n}th")] for n in range(90)]
    text = compiled(tmp_path, TextTable(["name", "score"], rows, "Against 非 [a]."))
    assert re.findall(r"a(\d+)th", text) == [str(n) for n in range(90)]
    assert text.count("−0.5") == len(rows) - 90
    assert "Table1:Against[U+975E][a]." in text and "Table1:Continued." in text
