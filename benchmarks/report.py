"""The whole `featrank report` process with its defaults, and the size of the page."""

import tempfile
from pathlib import Path

import pandas as pd
from _harness import DATA, Row, command, gaussian, seconds, show, under


def rows():
    with tempfile.TemporaryDirectory() as folder:
        page, wide = Path(folder, "report.html"), Path(folder, "wide.parquet")
        X, y = gaussian(200, 20_000)
        pd.DataFrame(X).add_prefix("g").assign(**{"class": y}).to_parquet(wide)
        for name, path, limit in (
            ("musk", DATA / "musk.parquet", 15),
            ("adult", DATA / "adult.parquet", 60),
            ("200 x 20,000", wide, 60),
        ):
            run = command("report", path, "--output", page)
            time_s = seconds(run, repeats=1, warm=name == "musk")  # which compiles the kernels
            yield under(f"`featrank report`, {name}", time_s, limit)
            size = page.stat().st_size / 1e6
            yield Row(f"Its page, {name}", f"{size:.2f} MB", "", "", "under 5 MB", size < 5)


if __name__ == "__main__":
    show(rows())
