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
