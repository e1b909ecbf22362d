"""Rewrite the generated parts of the manual from the code: `python tools/docs.py`."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

from typer.main import get_command

import featrank as fr
from featrank._docstrings import entries
from featrank._options import names_of
from featrank._options.reading import ReadOptions
from featrank._options.studies import StudyOptions
from featrank.cli._app import STUDIES, build
from featrank.cli._flags import flags_of
from featrank.cli._run import SHARED
from featrank.io import Loaded
from featrank.methods._base import spelled
from featrank.results.base import Ranked, Result
from featrank.results.comparison import Best

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARK = "<!-- Generated from here on by `python tools/docs.py`. -->\n"
BAR = r"\|"
PAGE_OF_MODULE = {
    "auto": "default-ranker",
    "classifiers": "classifiers",
    "_ensemble": "classifiers",
    "relieff": "relief",
}
FOR_AUTHORS = (
    "Method",
    "ColumnMethod",
    "TableMethod",
    "Dataset",
    "Scores",
    "Univariate",
    "register",
    "as_method",
)


def table(header, rows):
    lines = [f"| {' | '.join(cell.replace('|', BAR) for cell in row)} |" for row in rows]
    return [f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines] if lines else []


def methods_page():
    def row(key, method):
        page = PAGE_OF_MODULE.get(method.__module__.rpartition(".")[2], "filters")
        targets = "classes, numbers" if "regression" in method.tasks else "classes"
        gives = "a subset" if method.subset else "an order" if method.greedy else "scores"
        options = " ".join(f"`{field.name}={spelled(field.default)}`" for field in fields(method))
        return (
            f"[`{key}`]({page}.md)",
            f"`{method.__name__}`",
            method.summary(),
            targets,
            gives,
            options,
        )

    header = ("Key", "Class", "Method", "Targets", "Gives", "Options and defaults")
    return table(header, (row(*entry) for entry in fr.methods.REGISTRY.items()))


def signature(thing, shared=()):
    parameters = inspect.signature(thing).parameters.values()
    own = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", *shared)]
    rest = [inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)] if shared else []
    return str(inspect.Signature(own + rest))


def explained(thing, section, without=()):
    for name, entry in entries(thing, section).items():
        if name not in without:
            yield f"`{name}`", " ".join(entry.partition("\n")[2].split())


def members(cls):
    for name, member in {**vars(cls), **(vars(Ranked) if Ranked in cls.__bases__ else {})}.items():
        if not name.startswith("_") and member.__doc__:
            summary = " ".join(inspect.getdoc(member).partition("\n\n")[0].split())
            if inspect.isfunction(member):
                yield f"`{name}{signature(member)}`", summary
            elif isinstance(member, property):
                yield f"`{name}`", summary


def reference(name, thing, shared=(), called=True):
    """One public name. The `shared` parameters and every result's attributes are given once."""
    yield f"\n### {name.rpartition('.')[2]}\n"
    if called:
        yield f"```py\nfr.{name}{signature(thing, shared)}\n```\n"
    yield re.split(r"\n\n\w[\w ]+\n---", inspect.getdoc(thing))[0]
    common = entries(Result, "Attributes") if Result in getattr(thing, "__bases__", ()) else ()
    inside = [
        *explained(thing, "Attributes", common),
        *(members(thing) if inspect.isclass(thing) else ()),
    ]
    usual = entries(fr.rank) if shared else {}
    alike = {name for name, text in entries(thing).items() if usual.get(name) == text}
    own = explained(thing, "Parameters", alike | set(shared) - set(usual))
    for header, rows in (("Parameter", own), ("Member", inside)):
        if lines := table((header, "Meaning"), rows):
            yield "\n" + "\n".join(lines)
    if returned := [f"{kind}: {text}" for kind, text in explained(thing, "Returns")]:
        yield f"\nIt returns {' '.join(returned)}"


def api_page():
    public = {name: getattr(fr, name) for name in fr.__all__}
    yield "## Shared parameters\n"
    yield from table(("Parameter", "Meaning"), explained(fr.rank, "Parameters"))
    yield "\nIf `X` is a file, a study also takes the options of [`read_table`](#read_table)."
    yield "\n## Functions"
    for name, thing in public.items():
        if inspect.isfunction(thing):
            options = names_of(ReadOptions)[1:] if name == "read" else ()
            if "client" in inspect.signature(thing).parameters:
                options = (*names_of(StudyOptions), *names_of(ReadOptions))
            yield from reference(name, thing, options)
    classes = {name: thing for name, thing in public.items() if inspect.isclass(thing)}
    yield "\n## Estimators"
    for name, thing in classes.items():
        yield from reference(name, thing) if hasattr(thing, "fit") else ()
    yield "\n## Results"
    for name, thing in {"Result": Result, **classes, "Best": Best, "Loaded": Loaded}.items():
        yield from (
            reference(name, thing, called=False)
            if entries(thing, "Attributes") and not hasattr(thing, "fit")
            else ()
        )
    yield "\n## Adding methods"
    for name in FOR_AUTHORS:
        thing = getattr(fr.methods, name)
        yield from reference(f"methods.{name}", thing, called=bool(entries(thing)))


def flag_row(parameter):
    flag = getattr(parameter, "is_flag", False)
    usage = parameter.metavar or "VALUE"
    if parameter.param_type_name != "argument":
        names = sorted([*parameter.opts, *parameter.secondary_opts], key=len)
        usage = ", ".join(names) + ("" if flag else f" {usage}")
    default = "" if flag or parameter.default is None else f" Default: {parameter.default}."
    return f"`{usage}`", f"{parameter.help}{default}"


def cli_page():
    commands, header = get_command(build()).commands, ("Option", "Meaning")
    rows = {
        name: {p.name: flag_row(p) for p in commands[name].params} for name in (*STUDIES, "methods")
    }
    groups = [[flag.name for flag in flags_of(record)] for record in SHARED]
    groups[0].insert(0, "file")
    shared = {name: rows["rank"][name] for group in groups for name in group}
    yield "## Commands"
    for name, own in rows.items():
        yield f"\n### featrank {name}\n\n{inspect.cleandoc(commands[name].help)}\n"
        yield from table(header, (row for row in own.values() if row not in shared.values()))
        if "file" in own and (lacking := [f"`--{key}`" for key in shared if key not in own]):
            yield f"\nIt takes the shared options but {' and '.join(lacking)}."
    yield "\n## Shared options\n\nEvery command but `methods` takes these."
    for title, group in zip(
        ("Input and output", "The study", "Reading a file"), groups, strict=True
    ):
        yield f"\n### {title}\n"
        yield from table(header, map(shared.get, group))


def measures_table(kind):
    rows = (
        (
            f"`{name}`",
            one.formula,
            one.range,
            "varies" if one.identical is None else str(one.identical),
            "yes" if one.corrected else "no",
        )
        for name, one in fr.measures.MEASURES.items()
        if one.kind == kind
    )
    return "\n".join(table(("Measure", "Formula", "Range", "Same", "Corrected"), rows))


def current():
    """The text that each page should have, by its path."""
    pages = {}
    for name, lines in {"methods": methods_page, "api": api_page, "cli": cli_page}.items():
        path = DOCS / f"{name}.md"
        pages[path] = "\n".join([path.read_text("utf-8").partition(MARK)[0] + MARK, *lines(), ""])
    pages[DOCS / "measures.md"] = re.sub(
        r"<!-- ([\w ]+) -->.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{measures_table(found[1])}\n<!-- end -->",
        (DOCS / "measures.md").read_text("utf-8"),
        flags=re.DOTALL,
    )
    return pages


if __name__ == "__main__":
    for page, text in current().items():
        page.write_text(text, "utf-8")
