import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.naive_bayes import GaussianNB

import featrank as fr
from featrank import _budgets as budgets
from featrank._engine import fingerprint
from featrank._engine.job import prepare
from featrank.studies.evaluation import checkpoint

X = np.random.default_rng(0).standard_normal((60, 8)).round(1)
y = np.arange(60) % 2


class Stopping(GaussianNB):
    left = np.inf

    def fit(self, X, y):
        Stopping.left -= 1
        if Stopping.left < 0:
            raise KeyboardInterrupt
        return super().fit(X, y)


def run(path, fits=10**6, **changes):
    Stopping.left = fits
    call = {"X": X, "y": y, "rankers": ["lr", "knn"], "learners": [Stopping(), "rf:trees=3"]}
    call |= {"sizes": [1, 3], "cv": 3, "n_jobs": 1, "checkpoint": path}
    return fr.compare(**call | changes), 10**6 - Stopping.left


def test_a_study_goes_on_from_any_file_that_a_kill_could_leave(tmp_path, monkeypatch):
    whole, all_fits = run(None)
    path, states, save = tmp_path / "study", [], checkpoint.Checkpoint.save

    def save_always(self):
        save(self)
        self._due = 0
        states.append(path.read_bytes())

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(checkpoint.Checkpoint, "save", save_always)
        run(path, fits=25)
    assert list(tmp_path.iterdir()) == [path]
    for state in (states[3], states[-1]):  # amid the rankings, and amid the fits
        path.write_bytes(state)
        resumed, fits = run(path)
        pd.testing.assert_frame_equal(resumed.to_frame(), whole.to_frame(), check_exact=True)
        assert resumed.best == whole.best
    assert fits <= all_fits - 22
    assert run(path, n_jobs=2)[1] <= 3  # only the best cell, for its interval


@pytest.mark.parametrize(
    ("changes", "part"),
    [
        ({"X": X + np.eye(60, 8)}, "data"),
        ({"y": 1 - y}, "data"),
        ({"sample_weight": 1 + y}, "data"),
        ({"rankers": ["lr", "knn:k=7"]}, "rankers"),
        ({"learners": [Stopping(var_smoothing=0.1), "rf:trees=3"]}, "learners"),
        ({"sizes": [1, 2]}, "sizes"),
        ({"protocol": "rank_once"}, "settings"),
        ({"random_state": 1}, "folds or another seed"),
    ],
)
def test_a_checkpoint_of_another_study_is_refused_and_kept(tmp_path, changes, part):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "study", fits=0)
    before = (tmp_path / "study").read_bytes()
    with pytest.raises(fr.InputError, match=f"made with other {part}"):
        run(tmp_path / "study", **changes)
    assert (tmp_path / "study").read_bytes() == before


def test_another_file_is_never_overwritten(tmp_path):
    run(tmp_path / "study")
    good = (tmp_path / "study").read_bytes()
    np.save(tmp_path / "array.npy", X)
    for content in (b"a,b\n1,2\n", good[: len(good) // 2], (tmp_path / "array.npy").read_bytes()):
        (tmp_path / "study").write_bytes(content)
        with pytest.raises(fr.InputError, match="not a featrank checkpoint"):
            run(tmp_path / "study")
        assert (tmp_path / "study").read_bytes() == content


def test_functions_are_told_apart_by_what_they_do():
    def power(p):
        return lambda X, y: X[0] ** p

    assert checkpoint.digest(power(2)) == checkpoint.digest(power(2)) != checkpoint.digest(power(3))
    assert checkpoint.digest(lambda X, y: X[0]) != checkpoint.digest(lambda X, y: X[1])


def test_the_fingerprint_follows_the_values_alone(monkeypatch):
    def of(cells):
        return fingerprint.fingerprint(prepare(cells, y, {}))

    whole = np.maximum(X * 10, 0).round()
    expected = of(whole)
    assert of(whole.astype(np.int8)) == of(sparse.csr_array(whole)) == expected
    assert expected not in (of(whole[::-1]), of(whole * 2), of(pd.DataFrame(whole).add_prefix("c")))
    monkeypatch.setattr(budgets, "SCANNED_CELLS", 100)
    assert of(whole) == expected
