"""Rows that are filled by column are the rows that the Reader gives."""

import math
from unittest.mock import patch

import crowds
import pytest
import stages
from hypothesis import given, settings, strategies

from omni.ovstage_physics import Mode, open_stage
from omni.ovstage_physics.populate import columns
from omni.ovstage_physics.populate.population import Population
from omni.ovstage_physics.populate.reader import Reader

pytestmark = pytest.mark.engine


def assert_both_ways_agree(stage, mode=Mode.RESOLVED, fewest=columns.FEWEST):
    def populated(fewest):
        with patch.object(columns, "FEWEST", fewest):
            population = Population(stage, mode)
        return (
            {path: row.cells() for path, row in population.rows.items()},
            population._links.links,
            population._ancestors,
        )

    assert populated(fewest) == populated(math.inf)


def test_the_reader_gets_only_a_few_of_a_crowd():
    stage = crowds.crowd().stage
    with patch.object(Reader, "read", autospec=True, side_effect=Reader.read) as read:
        Population(stage)
    assert sum(call.args[2] in (*crowds.PROPS, *crowds.CRATES) for call in read.call_args_list) == 2


@pytest.mark.parametrize("name", crowds.TWISTS)
def test_one_that_is_unlike_the_rest(name):
    for path in (crowds.PROPS[0], crowds.PROPS[20]):
        assert_both_ways_agree((editor := crowds.twisted([(name, path)])).stage)
        del editor  # it holds the clip


@settings(max_examples=40)
@given(strategies.lists(crowds.twists, max_size=6), strategies.sampled_from(Mode))
def test_any_mix(chosen, mode):
    editor = crowds.twisted(chosen)
    assert_both_ways_agree(editor.stage, mode)


@pytest.mark.parametrize("file", stages.corpus())
def test_every_sample_and_robot_with_groups_of_any_size(file):
    assert_both_ways_agree(open_stage(stages.located(file)), fewest=1)
