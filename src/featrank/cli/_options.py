"""The options that commands share, each declared once."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from featrank._errors import InputError


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


MethodOption = Annotated[
    str,
    typer.Option(
        "--method",
        "-m",
        metavar="METHOD",
        help="A method and its options, such as knn or knn:k=7. See `featrank methods`.",
    ),
]
MethodsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--method",
        "-m",
        metavar="METHOD",
        help="A method, such as knn:k=7. Repeat it, or list several: nb,knn,relieff.",
    ),
]
FormatOption = Annotated[
    Format | None,
    typer.Option(
        "--format",
        "-f",
        case_sensitive=False,
        metavar="table|csv|json",
        help="table is for reading (the default), csv has every row, and json is the whole result.",
    ),
]


def method_list(given: list[str] | None) -> list[str]:
    """The methods of a repeated option. 'nb,knn:k=7,metric=auc' names two."""
    from featrank.methods._parse import split_outside_brackets

    methods: list[str] = []
    for text in given or ():
        for position, part in enumerate(split_outside_brackets(text, ",")):
            if position and "=" in part.partition(":")[0]:
                methods[-1] += f",{part}"
            else:
                methods.append(part)
    return methods


def whole_numbers(flag: str, given: list[str] | None) -> list[int]:
    """The numbers of a repeated option, each of which may be a list such as '1,5,10-12'."""
    numbers: list[int] = []
    for part in ",".join(given or ()).replace(",", " ").split():
        first, dash, last = part[1:].partition("-")
        try:
            span = range(int(part[0] + first), int(last if dash else part) + 1)
        except ValueError:
            span = range(0)
        if not 0 < len(span[:1_000_001]) <= 1_000_000:
            raise InputError(f"{flag} takes whole numbers such as 1,5,10-12, not {part!r}.")
        numbers += span
    return numbers


def _flag(metavar: str | None, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text)


Text = str | None
Texts = list[str] | None
Whole = int | None


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where the table comes from."""

    file: Annotated[
        Text,
        typer.Argument(
            metavar="FILE",
            help="CSV, Excel, Parquet, Feather, ARFF, svmlight, .mat, .npz or .h5ad; "
            "- reads standard input.",
        ),
    ] = None
    target: Annotated[
        Text,
        _flag(
            "COLUMN",
            "The column to predict. By default, one named class, target or label.",
            "--target",
            "-t",
        ),
    ] = None
    example: Annotated[
        Text, _flag("NAME", "In place of FILE: breast-cancer, iris, wine, digits or diabetes.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class Output:
    """Where the answer goes."""

    format: FormatOption = None
    output: Annotated[
        Path | None,
        _flag(
            "PATH",
            "Write to this file, in the format that its ending names: "
            ".csv, .tsv, .parquet, .feather, .json or .txt.",
            "--output",
            "-o",
        ),
    ] = None
    plot: Annotated[Path | None, _flag("PATH", "Also draw the result: .png, .svg or .pdf.")] = None
    plot_kind: Annotated[
        Text, _flag("KIND", "Which of the result's plots to draw, such as curve or scatter.")
    ] = None
    top: Annotated[
        Whole, _flag("N", "Show only the first N rows. By default a table shows 20; 0 shows all.")
    ] = None
    quiet: Annotated[bool, _flag(None, "Print no notes and no progress.", "--quiet", "-q")] = False


@dataclass(frozen=True, kw_only=True)
class Work:
    """The options of every study."""

    task: Annotated[
        Text, _flag("KIND", "classification or regression. By default, inferred from the target.")
    ] = None
    cv: Annotated[Whole, _flag("FOLDS", "Cross-validation folds, 5 by default.")] = None
    seed: Annotated[int, _flag("N", "The seed of all randomness.")] = 0
    jobs: Annotated[Whole, _flag("N", "Threads, all cores by default.", "--jobs", "-j")] = None
    memory_limit: Annotated[
        Text, _flag("SIZE", "Read the file in blocks of columns, within this memory, such as 1GB.")
    ] = None
    scheduler: Annotated[Text, _flag("ADDRESS", "Run on the Dask cluster at this address.")] = None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The keywords of `read_table`."""

    ignore: Annotated[
        Texts, _flag("COLUMN", "Leave these columns out. Repeat it, or use commas.")
    ] = None
    id: Annotated[Text, _flag("COLUMN", "The column that names the rows.")] = None
    group: Annotated[
        Text, _flag("COLUMN", "Rows that share its value stay on one side of every split.")
    ] = None
    weight: Annotated[Text, _flag("COLUMN", "The column of row weights.")] = None
    kind: Annotated[
        Texts, _flag("COLUMN=KIND", "Read a column as numeric, nominal, date or text. Repeatable.")
    ] = None
    labels: Annotated[
        Text, _flag("PATH", "A second file that holds the target, joined by sample ID.")
    ] = None
    features_in_rows: Annotated[
        bool, _flag(None, "Rows are features and columns are samples.", "--features-in-rows")
    ] = False
    sheet: Annotated[Text, _flag("NAME", "A workbook's sheet, by name or number from 1.")] = None
    header: Annotated[Whole, _flag("LINE", "The line of column names, from 1; 0 if none.")] = None
    skip_rows: Annotated[
        Texts, _flag("LINES", "Lines to leave out, such as 2,5-7; -1 is the last.")
    ] = None
    missing: Annotated[Texts, _flag("TEXT", "Another marker of missing cells. Repeatable.")] = None
    sep: Annotated[Text, _flag("CHAR", "The separator of cells: one character, or tab.")] = None
    decimal: Annotated[Text, _flag("CHAR", "The decimal mark: a point or a comma.")] = None
    encoding: Annotated[Text, _flag("NAME", "The text encoding, such as shift-jis.")] = None
    date_format: Annotated[
        Text, _flag("FORMAT", "day-first, month-first, or a pattern such as %d.%m.%Y.")
    ] = None
    rename_duplicates: Annotated[
        bool, _flag(None, "Number the columns that share a name.", "--rename-duplicates")
    ] = False
    input_format: Annotated[
        Text, _flag("FORMAT", "csv, excel, parquet, feather, arff, svmlight, mat, npz or h5ad.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        """Those that were given, as `read_table` takes them."""
        given = {name: getattr(self, name) for name in Reading.__annotations__}
        kinds = {}
        for pair in given.pop("kind") or ():
            column, equals, kind = pair.rpartition("=")
            if not equals:
                raise InputError(f"--kind takes COLUMN=KIND, such as zip=nominal, not {pair!r}.")
            kinds[column] = kind.lower()
        given |= {"kinds": kinds, "skip_rows": whole_numbers("--skip-rows", self.skip_rows)}
        return {
            name: value
            for name, value in given.items()
            if value not in (None, [], {}) and value is not False
        }
