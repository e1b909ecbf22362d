"""The functions, the estimators and the command line all follow the same records of options."""

import inspect
from dataclasses import fields

import pytest
from typer.main import get_command

import featrank as fr
from featrank._options.reading import ReadOptions
from featrank._options.studies import CompareOptions, Cut, FitOptions, Resampling, StudyOptions
from featrank.cli._app import STUDIES, build

OWN = {"select": [Cut], "stability": [Resampling], "compare": [CompareOptions]}


def assert_takes(thing, records):
    parameters = inspect.signature(thing).parameters
    for option in (option for record in records for option in fields(record) if option.repr):
        assert parameters[option.name].default == option.default


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_and_its_command_take_every_option(name):
    records = [*OWN.get(name, ()), StudyOptions, ReadOptions]
    assert_takes(getattr(fr, name), records)
    flags = {option.name for record in records for option in fields(record) if option.metadata}
    command = get_command(build()).commands[name]
    lacking = flags - {parameter.name for parameter in command.params}
    assert lacking == ({"cv", "metric"} if name == "audit" else set())
    assert all(parameter.help.endswith(".") for parameter in command.params)


def test_readers_and_estimators_take_theirs():
    assert_takes(fr.read, [ReadOptions])
    assert_takes(fr.read_table, [ReadOptions])
    assert_takes(fr.Selector, [Cut, FitOptions])
    assert_takes(fr.EnsembleClassifier, [FitOptions])
