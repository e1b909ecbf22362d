"""What the studies come to, in words that need no statistics."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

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


def _leak(report: Report) -> Statement | None:
    leaks = [finding for finding in report.audit.findings if finding.kind == "leak"]
    if not leaks:
        return None
    first, *others = report.audit.flagged("leak")
    also = f" Also suspect: {_names(others, 3)}." if others else ""
    return Statement(
        "leak",
        "alarm",
        f"Look first at {counted(1 + len(others), 'possible leak')}",
        f"{_quoted(first)} may give the answer away. {leaks[0].reason}{also} If a column is only "
        "known after the outcome, leave it out and run this again: it inflates every score here.",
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
        text = "Taken one at a time, no feature does clearly better than with the target shuffled."
        if not report.interactions:
            text += (
                " Some feature always comes first, so do not read the ranking as a finding. "
                "Weak effects may exist, and would take more rows to show."
            )
        return Statement("reliable", "neutral", "None", text)
    lead = f"The strongest are {_names(names[:_NAMED])}." if len(names) > _NAMED else ""
    return Statement(
        "reliable",
        "good",
        f"{len(names):,} of {counted(total, 'feature')}",
        f"{lead or f'The list: {_names(names)}.'} Each does clearly better than with the target "
        f"shuffled; on average at most {100 * report.settings['fdr']:g}% of such a list is a "
        "fluke. A reliable link can still be weak, and need not be a cause.",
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
    digits = 3 if low > 0.95 else 2
    score, low_text, high_text = (
        f"{round(x, digits) + 0:.{digits}f}" for x in (best.score, low, high)
    )
    scale = "0.5 is a coin toss" if study.scale == "AUC" else "0 is no better than the average"
    tone, advice = "good", "It was measured on rows that had no part in choosing features or model."
    if not study.beats_chance:
        tone, advice = "neutral", "That cannot be told from guessing."
    elif report.audit.flagged("leak"):
        tone, advice = "alarm", "Do not trust it until the possible leak is cleared up."
    elif not report.reliable:
        tone, advice = "caution", "No feature is reliable, so this is luck or many faint effects."
    return Statement(
        "model",
        tone,
        f"{study.scale} {score} ({low_text} to {high_text})",
        f"A model built on {counted(best.size, 'top feature')} should reach an {study.scale} of "
        f"{score}, with a 95% interval of {low_text} to {high_text}; {scale} and 1 is perfect. "
        f"{advice}",
    )


def _audit(report: Report) -> Statement:
    audit = report.audit
    counts = {kind: len(audit.flagged(kind)) for kind in KINDS}
    found = [counted(count, *KINDS[kind]) for kind, count in counts.items() if count]
    text = f"The checks found {joined(found)}." if found else "The checks found no faults."
    if not counts["leak"]:
        text = f"No column seems to give the answer away. {text.replace('no faults', 'no other fault')}"
    if counts["id"]:
        text += f" Leave out what merely numbers the rows: {_names(audit.flagged('id'), 3)}."
    if audit.groups:
        repeats, groups = sum(map(len, audit.groups)), counted(len(audit.groups), "group")
        text += f" {repeats:,} features nearly repeat others, in {groups}."
    if counts["leak"] or counts["id"]:
        return Statement("audit", "alarm" if counts["leak"] else "caution", found[0], text)
    return Statement("audit", "good", "No leak found", text)
