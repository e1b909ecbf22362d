"""Uncompiled kernels check their bounds, and other processors get other machine code."""

import json
import os
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

PROGRAM = """
import json, numpy as np, featrank as fr
rng = np.random.default_rng(0)
y = rng.permutation(45) % 3
x = rng.normal(size=45) + y
X = np.c_[x, x.round(), np.where(x > 2, np.nan, x)]
print(json.dumps([fr.rank(X, y, method).scores.tolist() for method in METHODS]))
"""


def scores(methods, **environment):
    program = PROGRAM.replace("METHODS", repr(methods))
    printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | environment)
    return json.loads(printed)


@pytest.mark.parametrize(
    ("methods", "environment"),
    [
        (["auto", "ensemble", "knn:k=auto", "nb:density=kernel"], {"NUMBA_DISABLE_JIT": "1"}),
        (["auto", "knn"], {"NUMBA_CPU_NAME": "generic"}),
    ],
    ids=["no JIT", "no wide vectors"],
)
def test_scores_do_not_depend_on_the_compiler(methods, environment):
    assert_allclose(scores(methods, **environment), scores(methods), atol=1e-9)


TESTS = """
import json, numpy as np, pandas as pd, featrank as fr
rng = np.random.default_rng(0)
y, groups = (np.arange(64) < 9) * 1, np.arange(64) // 4
x = rng.normal(size=64) + 2 * y
X = pd.DataFrame(np.c_[x, x.round(), x.clip(1) - 1, np.where(x > 2, np.nan, x), x * np.nan])
X["kind"] = pd.Categorical(x.round())
designs = [(y, {}), (y + (groups > 9), {}), (x, {"adjust": groups})]
designs += [(groups % 2, {"groups": groups})]
designs += [(np.roll(y, 2), {"groups": groups, "adjust": rng.normal(size=64)})]
print(json.dumps([fr.select(X, y, **options).p_values.tolist() for y, options in designs]))
"""


def test_p_values_do_not_depend_on_the_compiler():
    def p_values(**environment):
        command = [sys.executable, "-W", "ignore", "-c", TESTS]
        return json.loads(subprocess.check_output(command, env=os.environ | environment))

    assert_allclose(p_values(NUMBA_DISABLE_JIT="1"), p_values(), rtol=1e-6)
