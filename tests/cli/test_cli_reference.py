"""The reference in docs/cli.md comes from the application. Run this file to rewrite it."""

import inspect
from dataclasses import fields
from pathlib import Path

from typer.main import get_command

from featrank.cli._app import COMMANDS, build
from featrank.cli._options import Output, Reading, Source, Work

PAGE = Path(__file__).resolve().parents[2] / "docs" / "cli.md"
MARK = "<!-- Generated from here on by `python tests/cli/test_cli_reference.py`. -->\n"
GROUPS = {"The table": Source, "Output": Output, "Computing": Work, "Reading a file": Reading}


def row(parameter):
    flag = getattr(parameter, "is_flag", False)
    names = [*parameter.opts, *parameter.secondary_opts]
    value = parameter.metavar or "VALUE"
    if parameter.param_type_name == "argument":
        usage = value
    else:
        usage = ", ".join(sorted(names, key=len)) + ("" if flag else f" {value}")
    default = "" if flag or parameter.default is None else f" Default: {parameter.default}."
    cells = (f"`{usage}`", f"{parameter.help}{default}")
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def table(rows):
    return ["", "| Option | Meaning |", "|---|---|", *rows] if rows else []


def page():
    commands = get_command(build()).commands
    rows = {name: {p.name: row(p) for p in commands[name].params} for name in COMMANDS}
    shared = {f.name: rows["rank"][f.name] for group in GROUPS.values() for f in fields(group)}
    lines = ["", "## Commands"]
    for name in COMMANDS:
        text = inspect.cleandoc(commands[name].help).replace("\b\n", "")
        lines += ["", f"### featrank {name}", "", text]
        lines += table([line for line in rows[name].values() if line not in shared.values()])
        lacking = [f"`--{key.replace('_', '-')}`" for key in shared if key not in rows[name]]
        if lacking and "file" in rows[name]:
            lines += ["", f"It takes the shared options but {', '.join(lacking)}."]
    lines += ["", "## Shared options", "", "Every command but `methods` takes these."]
    for title, group in GROUPS.items():
        lines += ["", f"### {title}", *table([shared[field.name] for field in fields(group)])]
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == page(), "Run: python tests/cli/test_cli_reference.py"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
