"""Generated credit tables: honest columns, and faults to plant among them."""

import numpy as np
import pandas as pd


def honest(n_rows, rng, rate=0.15):
    """Columns of every kind that a lender has, several of them predictive, and who defaulted."""
    risk = rng.standard_normal(n_rows)

    def around(strength):
        return strength * risk + np.sqrt(1 - strength**2) * rng.standard_normal(n_rows)

    X = pd.DataFrame(
        {
            "age": np.clip(42 - 12 * around(0.3), 18, 90).round(),
            "income": np.exp(10.6 - 0.5 * around(0.4)).round(),
            "balance": np.exp(8 + 1.5 * around(0.3)).round(2),
            "score": np.clip(680 - 70 * around(0.85), 300, 850).round(),
            "utilisation": 1 / (1 + np.exp(-around(0.6))),
            "late_payments": rng.poisson(np.exp(around(0.6) - 1)),
            "gains": np.where(around(-0.4) > 1.3, rng.integers(500, 20_000, n_rows), 0),
            "grade": np.array(list("ABCDE"))[np.digitize(around(0.7), [-0.8, 0, 0.6, 1.3])],
            "branch": [f"b{code}" for code in rng.integers(max(2, n_rows // 5), size=n_rows)],
            "owner": around(-0.3) > 0,
            "tenure": np.where(around(0.3) > 0.8, np.nan, rng.integers(40, size=n_rows)),
            "price": rng.integers(100_000, 900_000, n_rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.permutation(n_rows), "h"),
        }
    )
    outcome = around(0.8)
    return X, pd.Series(outcome > np.quantile(outcome, 1 - rate), name="default").astype(int)


def faults(X, y, rng):
    """name: (the kind of finding that it should get, its cells)."""
    n, bad = len(y), y.to_numpy() == 1

    def some(share, rows=bad):
        chosen = np.zeros(n, bool)
        chosen[rng.choice(np.flatnonzero(rows), round(share * rows.sum()), replace=False)] = True
        return chosen

    def noise():
        return rng.standard_normal(n)

    def words(*choices):
        return rng.choice(choices, n)

    stray = some(0.02) | some(0.02, ~bad)
    by_class = np.argsort(bad, kind="stable").argsort()
    grades = dict(zip("ABCDE", (3, 0, 4, 1, 2), strict=True))
    return {
        "counter": ("id", np.arange(n)),
        "ticket": ("id", 50_000 + rng.permutation(n)),
        "ticket_by_tens": ("id", 10 * rng.permutation(n)),
        "ticket_with_gaps": ("id", rng.choice(2 * n, n, replace=False)),
        "sequence_with_gaps": ("id", rng.integers(1, 500, n).cumsum()),
        "numbered_by_class": ("id", by_class + 1),
        "account": ("id", rng.integers(10**8, 10**9, n)),
        "customer_id": ("id", rng.choice(10**6, n, replace=False)),
        "reference": ("id", [f"L-{i:06d}" for i in rng.permutation(n)]),
        "reference_by_class": ("id", [f"R{i}" for i in by_class]),
        "closed_on": ("leak", np.where(bad, np.nan, noise())),
        "sometimes_closed_on": ("leak", np.where(some(0.5), np.nan, noise())),
        "often_unknown": ("leak", np.where(some(0.9) | some(0.05, ~bad), np.nan, noise())),
        "recovered": ("leak", np.where(some(0.6), noise(), np.nan)),
        "agency": ("leak", np.where(some(0.7), words("north", "south"), None)),
        "status": ("leak", np.where(some(0.6), "collections", words("open", "paid", "new"))),
        "stage": ("leak", np.where(some(0.8), words("w", "x", "y"), words("a", "b", "c"))),
        "status_code": ("leak", np.where(some(0.6), 2, words(0, 1, 3, 4))),
        "fee": ("leak", np.where(bad, rng.uniform(10, 90, n), 0)),
        "occasional_fee": ("leak", np.where(some(0.3), rng.uniform(10, 90, n), 0)),
        "flat_fee": ("leak", 25.0 * some(0.4)),
        "adjustment": ("leak", some(0.4) * noise()),
        "loyalty_bonus": ("leak", np.where(some(0.6, ~bad), rng.uniform(10, 90, n), 0)),
        "days_late": ("leak", rng.integers(30, size=n) + some(0.6) * rng.integers(60, 150, n)),
        "sentinel": ("leak", np.where(some(0.5), -999, X["utilisation"] + noise())),
        "shifted": ("leak", noise() + 0.5 * bad + 12 * some(0.5)),
        "outcome_copy": ("leak", np.where(bad, "yes", "no")),
        "outcome_with_noise": ("leak", bad + 0.2 * noise()),
        "outcome_with_errors": ("leak", bad ^ stray),
        "outcome_in_the_middle": ("leak", np.where(bad, 0, words(-9, 9)) + noise()),
        "age_again": ("duplicate", X["age"]),
        "income_logged": ("duplicate", np.log(X["income"])),
        "balance_negated": ("duplicate", -X["balance"]),
        "utilisation_rounded": ("duplicate", (100 * X["utilisation"]).round(1)),
        "tenure_in_months": ("duplicate", 12 * X["tenure"]),
        "grade_renamed": ("duplicate", X["grade"].map(lambda grade: f"g{grades[grade]}")),
        "grade_numbered": ("duplicate", X["grade"].map(grades)),
        "owner_as_text": ("duplicate", np.where(X["owner"], "own", "rent")),
        "currency": ("constant", ["EUR"] * n),
        "zeros": ("constant", np.zeros(n)),
        "fax": ("mostly_missing", np.where(rng.random(n) < 0.95, np.nan, noise())),
        "blank": ("mostly_missing", np.full(n, np.nan)),
    }


def planted(n_rows, seed, rate=0.15):
    """X, y, and the kind of finding that each planted column should get."""
    rng = np.random.default_rng(seed)
    X, y = honest(n_rows, rng, rate)
    added = faults(X, y, rng)
    X = X.assign(**{name: cells for name, (_, cells) in added.items()})
    return X, y, {name: kind for name, (kind, _) in added.items()}
