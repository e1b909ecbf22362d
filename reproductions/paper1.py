"""Tables 2 to 5 and Figures 3 to 7 of Fakhraei, Soltanian-Zadeh and Fotouhi.

    python reproductions/paper1.py DATA_FOLDER

The folder holds NAME.parquet for each data set, with the target in the column "class". Every study
runs twice: ranked once on all rows, as in the paper, and nested. A run that is cut short goes on
from its checkpoints in the output folder.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from _markdown import markdown
from matplotlib.figure import Figure
from scipy.stats import gaussian_kde

import featrank as fr

SETS = ["internet_ads", "basehock", "madelon", "musk", "spectf"]
SEVEN = ["svm", "nb", "mlp", "knn", "lr", "adaboost", "rf"]  # in the paper's order
PROTOCOLS = {"rank_once": "ranked once, as in the paper", "nested": "nested"}
TOP = 30
WEKA_TOP_SEVEN = ["f22", "f3", "f7", "f162", "f130", "f92", "f85"]  # KNN on musk, seed 1


def read(folder, name):
    table = pd.read_parquet(folder / f"{name}.parquet").dropna()  # as the paper does
    return table.drop(columns="class"), table["class"]


def with_deviation(mean, deviation, digits):
    return mean.map(f"{{:.{digits}f}} ± ".format) + deviation.map(f"{{:.{digits}f}}".format)


def agreement_tables(agreements):
    below = np.tri(len(SEVEN), k=-1, dtype=bool)
    for title, measure, unit, digits in [
        ("Table 2: Spearman's correlation", "spearman", 1, 2),
        (f"Table 3a: % of the top {TOP} in common", "top", 100, 1),
        (f"Table 3b: % of the bottom {TOP} in common", "bottom", 100, 1),
    ]:
        cells = unit * np.array([getattr(agree, measure) for agree in agreements.values()])
        mean, deviation = (pd.DataFrame(a, SEVEN, SEVEN) for a in (cells.mean(0), cells.std(0)))
        shown = with_deviation(mean, deviation, digits).where(below).iloc[1:, :-1]
        yield markdown(title, shown)
        each = ", ".join(
            f"{name} {table[below].mean():.{digits}f}"
            for name, table in zip(agreements, cells, strict=True)
        )
        yield (
            f"Over all pairs: mean {cells.mean(0)[below].mean():.{digits}f}, "
            f"deviation {cells.std(0)[below].mean():.{digits}f} ({each}).\n"
        )


def study_tables(studies, label):
    combined = fr.combine_comparisons(studies)
    kinds = {"Table 4a": "paper_loss", "Table 4b (best size)": "paper_loss_at_best"}
    if not combined.optimistic:
        kinds |= {"Table 4a, unbiased": "loss", "Table 4b, unbiased": "loss_at_best"}
    for title, kind in kinds.items():
        yield markdown(
            f"{title}: loss in points of AUC, {label}", 100 * combined.losses[kind][SEVEN]
        )
    for title, mean, deviation in [
        ("Figure 6a", combined.placement, combined.placement_deviation),
        ("Figure 6b", combined.placement_at_best, combined.placement_at_best_deviation),
    ]:
        places = with_deviation(mean, deviation, 1).loc[SEVEN, [*SEVEN, "ensemble"]]
        yield markdown(f"{title}: place of each ranker, {label}", places)
    yield markdown(f"Friedman's test, {label}", combined.friedman.loc[SEVEN], 3)
    best = {
        name: {
            "mean over cells": study.scores.mean(),
            "best cell": f"{study.best.learner} on {study.best.size} by {study.best.ranker}",
            "its own AUC": study.best.apparent,
            "reported": study.best.score,
        }
        for name, study in studies.items()
    }
    yield markdown(f"AUC, {label}", pd.DataFrame(best).T, 3)


def musk_tables(X, y, agree, jobs):
    """The claims about Figure 3, and Table 5."""
    ranks = pd.DataFrame(agree.ranks.T, X.columns, SEVEN)
    knn, nb = ranks["knn"], ranks["nb"]
    kernel = fr.rank(X, y, "nb:density=kernel,metric=pooled_auc", n_jobs=jobs)
    claims = {
        f"In the top {TOP} of both KNN and NB": ((knn <= TOP) & (nb <= TOP)).sum(),
        f"In KNN's top {TOP} and NB's bottom {TOP}": ((knn <= TOP) & (nb > len(nb) - TOP)).sum(),
        "Best by KNN, by NB": f"{knn.idxmin()}, {nb.idxmin()}",
        "KNN rank of f98, of f121": f"{knn['f98']:g}, {knn['f121']:g}",
        "NB rank of f121": f"{nb['f121']:g}",
        "Kernel-density NB rank of f121": f"{kernel.ranks[X.columns.get_loc('f121')]:g}",
    }
    yield markdown("Figure 3 in numbers", pd.Series(claims, name="musk").to_frame())

    # The paper names only its eighth and ninth features, and KNN's top seven vary with the split.
    ours = list(knn.drop(["f98", "f121"]).nsmallest(7).index)
    in_order = {"as listed": lambda X, y: -np.arange(9)}
    for whose, seven in (("our", ours), ("Weka's", WEKA_TOP_SEVEN)):
        nine = X[[*seven, "f98", "f121"]]
        study = fr.compare(nine, y, in_order, sizes=[8, 9], preset="paper", n_jobs=jobs)
        scores = pd.DataFrame(study.scores[:, 0].T, ["+ f98", "+ f121"], study.learners)
        yield markdown(f"Table 5: AUC on {whose} top seven, {', '.join(seven)}", scores[SEVEN], 3)


def figure3(X, y, agree, study):
    figure = Figure((9, 4.3), layout="constrained")
    nb, knn = SEVEN.index("nb"), SEVEN.index("knn")
    top, bottom = agree.ranks <= TOP, agree.ranks > X.shape[1] - TOP
    kinds = {"^": top[nb] | top[knn], "v": bottom[nb] | bottom[knn]}
    kinds["."] = ~(kinds["^"] | kinds["v"])
    panels = zip(figure.subplots(1, 2), (agree.scores, agree.ranks), ("AUC", "Rank"), strict=True)
    for ax, values, unit in panels:
        for marker, chosen in kinds.items():
            ax.plot(values[nb, chosen], values[knn, chosen], marker, fillstyle="none")
        for line, row in ((ax.axvline, nb), (ax.axhline, knn)):
            for edge in np.sort(values[row])[[TOP - 1, -TOP]]:
                line(edge, color="grey", linewidth=0.7)
        ax.set(xlabel=f"{unit} by naive Bayes", ylabel=f"{unit} by KNN")
    ax.invert_xaxis()
    ax.invert_yaxis()
    figure.legend([f"in a top {TOP}", f"in a bottom {TOP}"], loc="outside upper center", ncols=2)
    return figure


def figure4(X, y, agree, study):
    ax = agree.plot(Figure((7, 7), layout="constrained").subplots(), kind="scatter")
    ax.set_xticks(ax.get_xticks(), SEVEN)
    ax.set_yticks(ax.get_yticks(), SEVEN)
    return ax.figure


def figure5(X, y, agree, study):
    figure = Figure((7, 11), layout="constrained")
    for ax, learner in zip(figure.subplots(3), ("nb", "mlp", "lr"), strict=True):
        study.plot(ax, kind="curves", learner=learner)
    return figure


def figure6(studies):
    figure, combined = Figure((12, 4.5), layout="constrained"), fr.combine_comparisons(studies)
    for ax, title in zip(figure.subplots(1, 2), ("Over sizes", "At the best size"), strict=True):
        combined.plot(ax, kind="placement", at_best=title != "Over sizes").set_title(title)
    return figure


def figure7(X, y, agree, study):
    figure = Figure((12, 3.6), layout="constrained")
    *histograms, densities = figure.subplots(1, 3)
    column = X["f121"].astype(float)
    grid = np.linspace(column.min(), column.max(), 300)
    for ax, (label, values), colour in zip(
        histograms, column.groupby(y), ("C1", "C0"), strict=True
    ):
        ax.hist(values, 30, range=(grid[0], grid[-1]), density=True, color=colour, alpha=0.4)
        for width, style, words in ((1.0, "--", "smooth"), (0.1, "-", "less smooth")):
            for panel in (ax, densities):
                density = gaussian_kde(values, width)(grid)
                panel.plot(grid, density, style, color=colour, label=f"class {label}, {words}")
        ax.set(title=f"Class {label}", xlabel="f121", ylabel="Density")
    densities.set(title="Both classes", xlabel="f121")
    densities.legend()
    return figure


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--output", type=Path, default=Path("paper1-output"))
    parser.add_argument("--sets", nargs="+", default=SETS, help="two or more names")
    parser.add_argument("--sizes", type=int, nargs="+", help="in place of 1 to 30")
    parser.add_argument("--jobs", type=int, help="threads")
    given = parser.parse_args(arguments)
    absent = [name for name in given.sets if not (given.data / f"{name}.parquet").is_file()]
    if absent or len(given.sets) < 2:
        parser.error(f"needs two or more data sets; not found in {given.data}: {absent}")
    given.output.mkdir(parents=True, exist_ok=True)

    agreements, studies, report = {}, {protocol: {} for protocol in PROTOCOLS}, []
    for name in given.sets:
        X, y = read(given.data, name)
        for protocol, found in studies.items():
            found[name] = fr.compare(
                X,
                y,
                sizes=given.sizes,
                preset="paper",
                protocol=protocol,
                baselines=False,
                checkpoint=given.output / f"{name}-{protocol}.checkpoint",
                n_jobs=given.jobs,
            )
            found[name].save(given.output / f"{name}-{protocol}.json")
            report += [f"{name}, {protocol}: {failure}\n" for failure in found[name].failures]
        once = studies["rank_once"][name]
        methods = [once.settings["rankers"][key] for key in SEVEN]
        agreements[name] = fr.agreement(X, y, methods, k=TOP, n_jobs=given.jobs)
        if name == "musk":
            report += musk_tables(X, y, agreements[name], given.jobs)
            for draw in (figure3, figure4, figure5, figure7):
                draw(X, y, agreements[name], once).savefig(given.output / f"{draw.__name__}.png")

    report += agreement_tables(agreements)
    for protocol, label in PROTOCOLS.items():
        report += study_tables(studies[protocol], label)
        figure6(studies[protocol]).savefig(given.output / f"figure6-{protocol}.png")
    (given.output / "tables.md").write_text("\n".join(report), encoding="utf-8")
    print("\n".join(report))


if __name__ == "__main__":
    main()
