"""The methods paragraph, written from the record of what ran."""

from dataclasses import fields
from importlib.metadata import version

from featrank._text import counted
from featrank.methods import Method
from featrank.methods._base import spelled
from featrank.reporting.answer import joined
from featrank.reporting.interactions import SHUFFLES
from featrank.results.report import Report

_LEARNERS = {"knn": "nearest neighbours", "rf": "a random forest"}


def methods_paragraph(report: Report, method: Method) -> str:
    """`method` is the ranker as it ran, with its defaults filled in."""
    sentences = [
        _data(report),
        _ranking(report, method),
        _selection(report),
        _together(report),
        _stability(report),
        _agreement(report),
        _comparison(report),
        "Features were screened for leaks, identifiers, duplicates, constants and mostly missing "
        "cells, and grouped as redundant at a similarity of "
        f"{report.audit.settings['similarity']:g}.",
        f"The random seed was {report.settings['random_state']}, and the SHA-256 fingerprint of "
        f"the data begins {report.fingerprint[:16]}.",
    ]
    return " ".join(filter(None, sentences))


def _data(report: Report) -> str:
    settings = report.settings
    classes = settings["classes"]
    kind = counted(len(classes), "class", "classes") if classes else "numeric"
    text = (
        f"We analysed {counted(settings['n_features'], 'feature')} in "
        f"{counted(settings['n_rows'], 'row')} against the target “{settings['target']}” ({kind}) "
        f"with featrank {report.version}."
    )
    if settings["n_groups"]:
        text += f" Rows formed {counted(settings['n_groups'], 'group')}, which no split divided."
    if settings["adjust"]:
        text += f" Scores and tests were adjusted for {joined(settings['adjust'])}."
    if settings["weighted"]:
        text += " Rows were weighted."
    return " ".join([text, *report.notes])


def _ranking(report: Report, method: Method) -> str:
    ranking, settings = report.ranking, report.settings
    options = [
        f"{option.name}={spelled(value)}"
        for option in fields(method)
        if isinstance(value := getattr(method, option.name), str | int | float | tuple)
    ]
    summary = method.summary().rstrip(".")
    about = "; ".join(filter(None, (summary[:1].lower() + summary[1:], ", ".join(options))))
    text = f"Each feature was scored on its own by the method “{ranking.method}” ({about})"
    if settings["n_splits"]:
        folds = f"stratified {settings['n_splits']}-fold cross-validation"
        text += f", as its mean {ranking.scale} over "
        text += settings["cv"] if isinstance(settings["cv"], str) else folds
    return text + "."


def _selection(report: Report) -> str:
    chosen = report.selection
    if chosen is None:
        return "No significance test was possible."
    test = chosen.settings["test_statistic"]
    if chosen.n_permutations is None:
        how = f"featrank's {test}, comparing {joined(chosen.settings['compared'])}"
    else:
        most = int(chosen.n_permutations.max())
        how = f"permuting the target (statistic: {test}; sequentially, up to {most:,} times)"
    return (
        f"Features were tested by {how}, and "
        f"{int(chosen.mask.sum()):,} passed at a Benjamini-Hochberg false discovery rate of "
        f"{report.settings['fdr']:g}."
    )


def _together(report: Report) -> str:
    searched, tested = report.settings["interaction_rows"]
    if not searched:
        return ""
    count = len(report.only_together)
    return (
        "Pairs and triples of interacting features were sought among those that ReliefF (10 "
        f"neighbours) ranked highest on {searched:,} rows, and tested on {tested:,} other rows by "
        f"their interaction information, against {SHUFFLES:,} conditional permutations of the "
        f"target; {counted(count, 'feature') if count else 'none'} exceeded them all."
    )


def _stability(report: Report) -> str:
    stable = report.stability
    if stable is None:
        return ""
    rows = stable.settings["n_rows"]
    sample = f" (of a sample of {rows:,})" if rows < report.settings["n_rows"] else ""
    return (
        f"The stability of the top {stable.k:,} (Nogueira, Sechidis and Brown, 2018) over "
        f"{stable.resamples_text()}{sample}, stratified, was {stable.nogueira:.2f}, against "
        f"{stable.shuffled:.2f} for {stable.settings['n_shuffles']} permutations of the target."
    )


def _agreement(report: Report) -> str:
    agree = report.agreement
    if agree is None:
        return ""
    rows = agree.settings["n_rows"]
    sample = f" on a sample of {rows:,} rows" if rows < report.settings["n_rows"] else ""
    return (
        f"The rankings of {joined(agree.settings['methods'])}{sample} were compared by "
        f"Spearman's correlation and the overlap of their top {agree.k:,}."
    )


def _comparison(report: Report) -> str:
    study = report.comparison
    if study is None:
        return ""
    settings, best = study.settings, study.best
    line = "logistic regression" if study.scale == "AUC" else "ridge regression"
    names = {**_LEARNERS, "lr": line}

    def described(learner: str) -> str:
        options = ", ".join(
            f"{key}={value}" for key, value in settings["learners"][learner][0].items()
        )
        return names.get(learner, learner) + (f" ({options})" if options else "")

    method = report.ranking.method  # which is spelled out above
    rankers = [name if name == method else full for name, full in settings["rankers"].items()]
    rows = settings["n_rows_used"]
    sample = f" on a stratified sample of {rows:,} rows" if rows < settings["n_rows"] else ""
    return (
        f"We trained {joined([described(learner) for learner in study.learners])}, from "
        f"scikit-learn {version('scikit-learn')}, on the top {joined([*map(str, study.sizes)])} "
        f"features by {joined(rankers)}, ranking within each of "
        f"{settings['n_folds']} training folds{sample}. The best combination was "
        f"{names.get(best.learner, best.learner)} on the top {best.size} by {best.ranker}; nested "
        f"cross-validation of that choice gave an {study.scale} of {best.score:.3f} (95% interval "
        f"{best.interval[0]:.3f} to {best.interval[1]:.3f})."
    )
