"""When the facts of a column amount to a leak, and how to say so."""

from collections.abc import Callable
from math import lgamma, log, log1p, sqrt
from typing import Any

from featrank._data.target import constant_within
from featrank._engine.job import Job
from featrank._kernels.audit.facts import BESIDE_MODE, KNOWN, MISSING
from featrank._text import counted
from featrank.studies.audit.inspection import HONEST_ODDS, Inspection

_FALSE_ALARMS = 0.01  # the chance of each kind of alarm anywhere in a table of noise, at most
_SURE_ERROR = 0.025  # a balanced error this low is near-perfect
_MOST_ERROR = 0.065  # so is this, if enough rows show it to be under the bound below
_ERROR_BOUND = 0.095
_LEAST_R2 = 0.95
_MISSING_GAP = 0.4  # between one class's share of missing cells and the other classes'
_MISSING_AUC, _LEVEL_AUC = 0.9, 0.99  # of a numeric target, between some rows and the rest

Spelling = Callable[[float], str]


class Leaks:
    """The rules for one job. `reason` takes a column's facts and a way to spell its values."""

    def __init__(self, job: Job, inspection: Inspection) -> None:
        self.target, self.inspection, self.n_rows = job.target, inspection, inspection.n_rows
        # Evidence is minus the log of a chance, and must outweigh the number of columns tried.
        self.bar = log(job.table.n_columns / _FALSE_ALARMS)
        self.independence = _independent_share(job)
        self.reason = self._class_reason if job.draw.n_classes else self._number_reason

    def _beyond_chance(self, evidence: float, log_tries: float) -> bool:
        return evidence * self.independence > self.bar + log_tries

    def _class_reason(self, fact: Any, spell: Spelling) -> str | None:
        perfect = fact.fit >= 1 - _MOST_ERROR and self._is_near_perfect(fact)
        # A set explains a near-perfect fit only if it holds the whole class.
        whole = fact.set_hits >= 0.9 * self.inspection.class_sizes[fact.set_class]
        return (
            (self._pure_set(fact, spell) if fact.set and (whole or not perfect) else None)
            or (self._missing_by_class(fact) if abs(fact.gap) >= _MISSING_GAP else None)
            or (self._near_perfect(fact) if perfect else None)
            or (self._pure_zone(fact, spell) if fact.zone_rows else None)
        )

    def _near_perfect(self, fact: Any) -> str:
        return (
            f"Alone, it predicts {self.target.name} with {_percent(fact.fit)} balanced accuracy. "
            "Check that it is known before the outcome."
        )

    def _is_near_perfect(self, fact: Any) -> bool:
        sizes, error = self.inspection.class_sizes, max(0.0, 1 - fact.fit)
        n_classes = len(sizes)
        if error > _SURE_ERROR:
            # Wilson's upper bound, which allows for this being the best of the columns.
            rows = self.independence * n_classes**2 / sum(1 / size for size in sizes)
            z2 = 1.2 * self.bar / rows
            bound = (error + z2 / 2 + sqrt(z2 * error * (1 - error) + z2 * z2 / 4)) / (1 + z2)
            if bound > _ERROR_BOUND:
                return False
        # The information in the rule's predictions, against the number of such rules.
        wrong = error / (n_classes - 1)
        predicted = [size * (1 - error) + (self.n_rows - size) * wrong for size in sizes]
        noise = _entropy([error, 1 - error]) + error * log(n_classes - 1)
        evidence = _entropy(predicted) - self.n_rows * noise
        n_values = fact.distinct + (fact.missing > 0)
        rules = min(n_values, fact.pieces) * log(n_classes)
        return self._beyond_chance(evidence, rules + _log_choose(n_values - 1, fact.pieces - 1))

    def _missing_by_class(self, fact: Any) -> str | None:
        size = self.inspection.class_sizes[fact.gap_class]
        others = self.n_rows - size
        hits = round((fact.gap * others + fact.missing) * size / self.n_rows)
        if not self._is_uneven(hits, fact.missing, size):
            return None
        return f"It is missing in {self._shares(fact.gap_class, hits, fact.missing)}."

    def _pure_set(self, fact: Any, spell: Spelling) -> str | None:
        hits, size = int(fact.set_hits), self.inspection.class_sizes[fact.set_class]
        if not self._is_uneven(hits, fact.set_rows, size):
            return None
        doubtful = 4 * hits < size or (fact.set == BESIDE_MODE and self._is_call(fact))
        if doubtful and not self._is_too_pure(fact.set_class, hits, fact.set_rows):
            return None
        state = {
            MISSING: "is missing",
            KNOWN: "has a value",
            BESIDE_MODE: f"has a value other than {spell(fact.mode_value)}",
        }[fact.set]
        if fact.set == BESIDE_MODE and fact.distinct == 2:
            state = f"is {spell(fact.high if fact.mode_value == fact.low else fact.low)}"
        return f"It {state} in {self._shares(fact.set_class, hits, fact.set_rows)}."

    def _pure_zone(self, fact: Any, spell: Spelling) -> str | None:
        size = self.inspection.class_sizes[fact.zone_class]
        if self._is_call(fact) or not (
            self._is_too_pure(fact.zone_class, fact.zone_hits, fact.zone_rows)
            and self._is_uneven(fact.zone_hits, fact.zone_rows, size, log(fact.distinct))
        ):
            return None
        low, high = spell(fact.zone_low), spell(fact.zone_high)
        if fact.zone_values == 1:
            place = low
        elif fact.categorical:
            place = f"{low} or one of {counted(fact.zone_values - 1, 'other level')}"
        elif fact.zone_low == fact.low:
            place = f"{high} or less"
        else:
            place = f"{low} or more" if fact.zone_high == fact.high else f"from {low} to {high}"
        return f"It is {place} in {self._shares(fact.zone_class, fact.zone_hits, fact.zone_rows)}."

    def _is_call(self, fact: Any) -> bool:
        """Among thousands of low, middle and high calls, the best honest ones look like flags."""
        return bool(self.inspection.wide and fact.distinct <= 3 and not fact.categorical)

    def _is_too_pure(self, c: int, hits: int, rows: int) -> bool:
        """Whether even a good honest predictor would have let more of the other classes in."""
        size, odds = self.inspection.class_sizes[c], HONEST_ODDS

        def table(count: float) -> tuple[float, ...]:
            return count, rows - count, size - count, self.n_rows - size - rows + count

        # The hits that give a table of these margins that odds ratio solve a quadratic.
        b = self.n_rows + (odds - 1) * (size + rows)
        expected = (b - sqrt(b * b - 4 * odds * (odds - 1) * size * rows)) / (2 * (odds - 1))
        cells = zip(table(hits), table(expected), strict=True)
        evidence = sum(found * log(found / usual) for found, usual in cells if found)
        tries = log(2 * len(self.inspection.class_sizes))
        return hits > expected and self._beyond_chance(evidence, tries)

    def _is_uneven(self, hits: int, rows: int, size: int, log_tries: float = 0.0) -> bool:
        """Whether `hits` of a class of `size` among some `rows` is too far from even for chance."""
        chance = _log_choose(size, hits) + _log_choose(self.n_rows - size, rows - hits)
        evidence = _log_choose(self.n_rows, rows) - chance
        return self._beyond_chance(evidence, log_tries + log(len(self.inspection.class_sizes)))

    def _shares(self, c: int, hits: int, rows: int) -> str:
        size = self.inspection.class_sizes[c]
        label = self.target.classes[self.inspection.class_codes[c]]
        return (
            f"{_share(hits, size)} of the {size:,} rows where {self.target.name} is {label}, "
            f"and in {_share(rows - hits, self.n_rows - size)} of the {self.n_rows - size:,} others"
        )

    def _number_reason(self, fact: Any, spell: Spelling) -> str | None:
        name, n = self.target.name, self.n_rows
        if fact.fit >= 0.5 and fact.pieces <= 2 * n / 3:
            adjusted = 1 - (1 - fact.fit) * (n - 1) / (n - fact.pieces)
            r2 = max(adjusted, fact.line)
            # Chernoff's bound on the beta distribution that R² has on noise.
            usual, found = (fact.pieces - 1) / (n - 1), min(fact.fit, 1 - 1e-12)
            distance = usual * log(usual / found) + (1 - usual) * (log1p(-usual) - log1p(-found))
            if r2 >= _LEAST_R2 and self._beyond_chance((n - 1) / 2 * distance, 0.0):
                return (
                    f"Alone, it explains {_percent(r2)} of the variation in {name}. "
                    "Check that it is known before the outcome."
                )
        for gap, rows, least, state in (
            (fact.gap, fact.missing, _MISSING_AUC, "missing"),
            (fact.set_hits, fact.set_rows, _LEVEL_AUC, None),
        ):
            auc = (1 + abs(gap)) / 2
            if auc >= least and self._beyond_chance(_rank_evidence(auc, rows, n), 1.0):
                return (
                    f"In the {rows:,} rows where it is {state or spell(fact.zone_low)}, {name} is "
                    f"{'higher' if gap > 0 else 'lower'} than in the other rows in "
                    f"{_percent(auc)} of pairs."
                )
        return None


def _independent_share(job: Job) -> float:
    """Where each group of rows has one target value, it is one piece of evidence."""
    groups, y = job.draw.groups, job.draw.y[0]
    if groups is None or not constant_within(groups, y):
        return 1.0
    return (int(groups.max()) + 1) / len(y)


def _rank_evidence(auc: float, rows: int, n_rows: int) -> float:
    """Against a rank sum this extreme. The normal tail lies above the exact one."""
    return 6 * (auc - 0.5) ** 2 * rows * (n_rows - rows) / (n_rows + 1)


def _log_choose(n: float, k: float) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)


def _entropy(counts: list[float]) -> float:
    """In nats, times the total."""
    total = sum(counts)
    return sum(count * log(total / count) for count in counts if count > 0)


def _percent(share: float) -> str:
    """Never rounded to 0% or 100%."""
    if share > 1 - 1e-9:
        return "100%"
    if share < 0.001:
        return "under 0.1%"
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{min(share, 0.999):.1%}"


def _share(count: int, total: int) -> str:
    return "none" if count == 0 else "all" if count == total else _percent(count / total)
