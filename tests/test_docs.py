"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import doctest
import importlib
import re
import runpy
from pathlib import Path

import pytest

import featrank as fr

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_generated_pages_are_current():
    for page, text in runpy.run_path(ROOT / "tools" / "docs.py")["current"]().items():
        assert page.read_text("utf-8") == text, "Run: python tools/docs.py"


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    registered, namespace = dict(fr.methods.REGISTRY), {"__name__": __name__}
    try:
        for code in examples(page):
            exec(compile(code, page.name, "exec", dont_inherit=True), namespace)
    finally:
        for key in fr.methods.REGISTRY.keys() - registered.keys():
            del fr.methods.REGISTRY[key]
    assert "fr" in namespace or "featrank" in "".join(examples(page))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


SOURCE = Path(fr.__file__).parent
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in SOURCE.rglob("*.py")
    if ">>> " in path.read_text("utf-8")
)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(importlib.import_module(module))
    assert outcome.attempted and not outcome.failed
