"""The manual's examples run, its links lead somewhere, and its generated pages are current.

Run this file to rewrite the generated pages.
"""

import ast
import doctest
import importlib
import inspect
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import pytest

import featrank as fr
from featrank.methods._base import spelled
from featrank.results.base import Result

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MARK = "<!-- Generated from here on by `python tests/test_docs.py`. -->\n"
PAGE_OF_MODULE = {
    "_auto": "default-ranker",
    "_classifiers": "classifiers",
    "_ensemble": "classifiers",
    "_relief": "relief",
}


def methods_page():
    yield "| Key | Class | Method | Targets | Gives | Options and defaults |"
    yield "|---" * 6 + "|"
    for key, method in fr.methods.REGISTRY.items():
        page = PAGE_OF_MODULE.get(method.__module__.rpartition(".")[2], "filters")
        targets = "classes, numbers" if "regression" in method.tasks else "classes"
        gives = "a subset" if method.subset else "an order" if method.greedy else "scores"
        options = " ".join(f"`{field.name}={spelled(field.default)}`" for field in fields(method))
        cells = f"[`{key}`]({page}.md)", f"`{method.__name__}`", method.__doc__.splitlines()[0]
        yield f"| {' | '.join([*cells, targets, gives, options])} |"


def signature(thing):
    parameters = inspect.signature(thing).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def prose(thing):
    """A docstring without its examples, and with any numpydoc sections as plain text."""
    text = re.split(r"\nExamples\n-|\n\s*>>> ", inspect.getdoc(thing) or "")[0].strip()
    return re.sub(r"\n(\w+\n-{4,}\n.*)", r"\n```text\n\1\n```", text, flags=re.DOTALL)


def commented_fields(result):
    """Each field with the comment above or beside it."""
    lines = inspect.getsource(result).splitlines()
    for node in ast.parse("\n".join(lines)).body[0].body:
        if isinstance(node, ast.AnnAssign):
            above, said = node.lineno - 2, []
            while lines[above].strip().startswith("#"):
                said.insert(0, lines[above].strip("# "))
                above -= 1
            said.append(lines[node.end_lineno - 1].partition("  # ")[2])
            yield f"`{node.target.id}`", " ".join(said).strip()


def members(cls):
    for name, member in vars(cls).items():
        if not name.startswith("_") and member.__doc__:
            summary = " ".join(prose(member).partition("\n\n")[0].split())
            if inspect.isfunction(member):
                yield f"`{name}{signature(member)}`", summary
            elif isinstance(member, property):
                yield f"`{name}`", summary


def api_page():
    public = {name: getattr(fr, name) for name in fr.__all__}
    yield "## Functions"
    for name, thing in public.items():
        if inspect.isfunction(thing):
            yield f"\n### {name}\n\n```py\nfr.{name}{signature(thing)}\n```\n\n{prose(thing)}"
    classes = {name: thing for name, thing in public.items() if inspect.isclass(thing)}
    yield "\n## Estimators"
    for name, thing in classes.items():
        if hasattr(thing, "fit"):
            yield f"\n### {name}\n\n```py\nfr.{name}{signature(thing)}\n```\n\n{prose(thing)}"
    yield "\n## Results"
    for thing in [Result, *filter(is_dataclass, classes.values())]:
        about = "Every result has these." if thing is Result else prose(thing)
        yield f"\n### {thing.__name__}\n\n{about}\n\n| Member | Meaning |\n|---|---|"
        for name, meaning in [*commented_fields(thing), *members(thing)]:
            yield f"| {name} | {meaning.replace('|', '&#124;')} |"


GENERATED = {ROOT / "docs" / "methods.md": methods_page, ROOT / "docs" / "api.md": api_page}


def current(page):
    return (
        page.read_text("utf-8").partition(MARK)[0]
        + MARK
        + "\n"
        + "\n".join(GENERATED[page]())
        + "\n"
    )


@pytest.mark.parametrize("page", GENERATED, ids=lambda page: page.name)
def test_generated_pages_are_current(page):
    assert page.read_text("utf-8") == current(page), "Run: python tests/test_docs.py"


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


if __name__ == "__main__":
    for generated in GENERATED:
        generated.write_text(current(generated), "utf-8")
