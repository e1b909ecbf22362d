"""What `help()` shows of every public name."""

import doctest
import inspect
from dataclasses import fields, is_dataclass

import pytest

import featrank as fr
import featrank.io
from featrank._docstrings import entries
from featrank.io.writing import write_table
from featrank.results.base import Result
from featrank.results.comparison import Best

PUBLIC = {
    thing.__name__: thing
    for thing in (
        *(
            getattr(part, name)
            for part in (fr, fr.methods, fr.measures, featrank.io)
            for name in part.__all__
        ),
        *(Result, Best, write_table),
    )
    if inspect.isfunction(thing) or (inspect.isclass(thing) and not issubclass(thing, Exception))
}
pytestmark = pytest.mark.parametrize("thing", PUBLIC.values(), ids=list(PUBLIC))


def test_every_parameter_or_attribute_is_explained(thing):
    parameters, attributes = entries(thing), entries(thing, "Attributes")
    if inspect.isfunction(thing) or hasattr(thing, "get_params"):
        parameters |= entries(thing, "Other Parameters")
        assert list(parameters) == list(inspect.signature(thing).parameters)
        assert entries(thing, "Returns") or inspect.isclass(thing)
        assert attributes or not hasattr(thing, "fit")
    else:
        names = [field.name for field in fields(thing)] if is_dataclass(thing) else thing._fields
        assert set(attributes) == set(names)
    assert all("\n    " in entry for entry in (parameters | attributes).values())


def test_the_example_runs_as_it_is_pasted(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(thing).partition("\nExamples\n--------\n")[2]
    example = doctest.DocTestParser().get_doctest(text, {}, thing.__name__, None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted and not outcome.failed
