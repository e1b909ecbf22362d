"""What the studies come to, in words that need no statistics."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featrank._text import counted
from featrank.results._display import shorten
from featrank.results.audit import KINDS
from featrank.results.report import Report, Statement

_NAMED = 5
_STABILITY = {
    "stable": ("good", "Yes, much the same", "Another sample should give much the same list."),
    "partly stable": (
        "caution",
        "Partly",
        "Trust the features that made it most often, more than the whole list.",
    ),
    "unstable": (
        "caution",
        "Largely not",
        "That beats chance, but trust only the features that made it most often.",
    ),
    "like noise": ("neutral", "No more than on noise", "The order may well be chance."),
}


def with_answer(report: Report) -> Report:
    """The report with its headline and its answer."""
    parts = [_leak, _reliable, _together, _stability, _model, _audit]
    if report.reliable == report.only_together:
        parts[1:3] = _together, _reliable
    answer = tuple(statement for part in parts if (statement := part(report)))
    return replace(report, headline=_headline(report), answer=answer)


def _quoted(name: str) -> str:
    return f"“{shorten(name, 48)}”"


def joined(words: Sequence[str]) -> str:
    """'a', 'a and b', 'a, b and c'."""
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def _names(names: Sequence[str], most: int = _NAMED) -> str:
    more = [f"{len(names) - most:,} more"] if len(names) > most else []
    return joined([*map(_quoted, names[:most]), *more])


def _headline(report: Report) -> str:
    count, total = len(report.reliable), report.settings["n_features"]
    target = _quoted(report.settings["target"])
    if report.selection is None and not count:
        return f"The features were ranked for {target}, but could not be tested"
    if not count:
        return f"No feature is reliably related to {target}"
    share = f"All {total:,}" if count == total > 1 else f"{count:,} of {total:,}"
    subject = f"{share} features {'is' if count == 1 else 'are'}" if total > 1 else "The feature is"
    together = ", but only in combination" if count == len(report.only_together) else ""
    return f"{subject} reliably related to {target}{together}"


def _leaks(report: Report) -> dict[str, str]:
    """Why each feature may give the answer away: a leak, or an ID that predicts the target."""
    reliable = set(report.reliable)
    leaks: dict[str, str] = {}
    for found in report.audit.findings:
        if found.kind == "leak" or (found.kind == "id" and found.feature in reliable):
            leaks.setdefault(found.feature, found.reason)
    return leaks


def _leak(report: Report) -> Statement | None:
    if not (leaks := _leaks(report)):
        return None
    first, *others = leaks
    also = f" Also suspect: {_names(others, 3)}." if others else ""
    return Statement(
        "leak",
        "alarm",
        f"Look first at {counted(len(leaks), 'possible leak')}",
        f"{_quoted(first)} may give the answer away. {leaks[first]}{also} If a column would not be "
        "known before the outcome, leave it out and run this again, as it inflates the results.",
    )


def _reliable(report: Report) -> Statement:
    chosen, best = report.selection, _names(report.ranking.top(3))
    if chosen is None:
        return Statement(
            "reliable",
            "caution",
            "Not tested",
            f"The highest scores are those of {best}, but this table allows no test of whether "
            "they beat chance.",
        )
    names, total = chosen.names, report.settings["n_features"]
    if not names:
        text = "Taken one at a time, no feature does clearly better than chance."
        if not report.interactions:
            text += (
                " Some feature always comes first, so do not read the ranking as a finding. "
                "Weak effects may exist, and would take more rows to show."
            )
        if "selection" in report.shortcuts:  # such as too few rows for anything to pass
            text += f" {report.shortcuts['selection']}"
        return Statement("reliable", "neutral", "None", text)
    lead = "The strongest are" if len(names) > _NAMED else "They are" if names[1:] else "It is"
    tone, advice = "good", "A reliable link can still be weak, or come from a confounder."
    if report.comparison is not None and not report.comparison.beats_chance:
        tone, advice = "caution", "Yet no model beat guessing, so take this as a lead to confirm."
    return Statement(
        "reliable",
        tone,
        f"{len(names):,} of {counted(total, 'feature')}",
        f"{lead} {_names(names[:_NAMED])}. Each does clearly better than chance; on average at "
        f"most {100 * report.settings['fdr']:g}% of such a list is unrelated to the target. "
        f"{advice}",
    )


def _together(report: Report) -> Statement | None:
    hidden = report.only_together
    if not hidden:
        return None
    sets = "; ".join(" with ".join(map(_quoted, one.features)) for one in report.interactions[:3])
    verb = "does" if len(hidden) == 1 else "do"
    return Statement(
        "together",
        "good",
        counted(len(hidden), "feature"),
        f"{_names(hidden)} {verb} not pass alone, but clearly {verb} in combination: {sets}. "
        "Choosing features one at a time would lose this.",
    )


def _stability(report: Report) -> Statement | None:
    stable = report.stability
    if stable is None or stable.k is None or math.isnan(stable.nogueira):
        return None
    tone, figure, advice = _STABILITY[stable.verdict]
    if report.selection is not None and not report.selection.mask.any():
        tone, advice = "neutral", "No feature is reliable alone, so their order means little."
        if report.interactions:
            figure = "Not from scores of single features"
            advice += " That says nothing against the combination, which held on other rows."
    top = "the best feature" if stable.k == 1 else f"the top {stable.k:,}"
    return Statement(
        "stability",
        tone,
        figure,
        f"Over {stable.n_resamples:,} reruns on random halves of the rows, the stability of {top} "
        f"is {_two(stable.nogueira)}, where 1 means always the same and a shuffled target gives "
        f"{_two(stable.shuffled)}. {advice}",
    )


def _two(number: float) -> str:
    return f"{round(number, 2) + 0:.2f}"


def _model(report: Report) -> Statement | None:
    study = report.comparison
    if study is None:
        return None
    best, (low, high) = study.best, study.best.interval
    basis = "the best feature" if best.size == 1 else f"the top {best.size:,} features"
    if best.size == report.settings["n_features"] > 1:
        basis = f"all {best.size:,} features"
    digits = 3 if low > 0.95 else 2
    score, low_text, high_text = (
        f"{round(x, digits) + 0:.{digits}f}" for x in (best.score, low, high)
    )
    scale = "0.5 is a coin toss" if study.scale == "AUC" else "0 is guessing the average"
    tone, advice = "good", "It was measured on rows that had no part in choosing features or model."
    if not study.beats_chance:
        tone, advice = "neutral", "That cannot be told from guessing."
    elif _leaks(report):
        tone, advice = "alarm", "Do not trust it until the possible leak is cleared up."
    elif not report.reliable:
        tone, advice = "caution", "No feature is reliable, so this is luck or many faint effects."
    if study.beats_chance and (study.all_features > high).any():
        advice += f" With all features, a model scored {np.nanmax(study.all_features):.{digits}f}."
    return Statement(
        "model",
        tone,
        f"{study.scale} {score} ({low_text} to {high_text})",
        f"A model built on {basis} should reach an {study.scale} of "
        f"{score}, with a 95% interval of {low_text} to {high_text} ({scale}, and 1 is perfect). "
        f"{advice}",
    )


def _audit(report: Report) -> Statement:
    audit, leaks = report.audit, _leaks(report)
    counts = {kind: len(audit.flagged(kind)) for kind in KINDS}
    found = [counted(count, *KINDS[kind]) for kind, count in counts.items() if count]
    sentences = [] if leaks else ["No column seems to give the answer away."]
    sentences.append(f"The checks found {joined(found) or 'nothing to fix'}.")
    if counts["id"]:
        sentences.append(f"Leave out what only names the rows: {_names(audit.flagged('id'), 3)}.")
    if audit.groups:
        repeats, groups = sum(map(len, audit.groups)), counted(len(audit.groups), "group")
        sentences.append(f"{repeats:,} features nearly repeat each other, in {groups}.")
    tone = "alarm" if leaks else "caution" if counts["id"] else "good"
    figure = "No leak found" if tone == "good" else found[0]
    return Statement("audit", tone, figure, " ".join(sentences))
