"""Which of several cures is called the cause."""

import pytest

from omni.ovstage_physics.diagnose.search import Outcome, Search
from omni.ovstage_physics.lint.rule import Hit
from omni.ovstage_physics.model.scenario import Change
from omni.ovstage_physics.rules.causes.case import Suspect


def suspect(prim, column, **evidence):
    return Suspect(Hit("", column, prims=(prim,)), [Change(column, ())], **evidence)


@pytest.mark.parametrize(
    ("prim", "left", "cause"), [("/hip", 0.02, "armature"), ("/hip", 0.3, "damping"), ("/knee", 0.02, "damping")]
)
def test_gains_do_not_take_the_blame_for_an_outlier_on_their_joint_that_cures_better(prim, left, cause):
    search = Search(lambda change, _: Outcome({"damping": 0.4, "armature": left}[change.text], True, False, None))
    damping = suspect("/hip", "damping", share=0.9, oddness=0.9)
    search.among([damping, suspect(prim, "armature", share=0.1, oddness=1.0, is_setting=True)])
    assert search.cause.suspect.hit.column == cause


@pytest.mark.parametrize(("others_left", "cause"), [(1, "upperLimit"), (0, "gearing")])
def test_what_the_forces_point_at_is_still_tried_after_a_cure_that_leaves_other_symptoms(others_left, cause):
    search = Search(lambda change, _: Outcome(0.0, True, False, None, others_left * (change.text == "gearing")))
    search.among([suspect("/jaw", "gearing", oddness=1.5, is_setting=True), suspect("/jaw", "upperLimit", share=0.9)])
    assert search.cause.suspect.hit.column == cause


@pytest.mark.parametrize(("prim", "cures"), [("/wrist", ["damping", "stiffness"]), ("/elbow", ["damping"])])
def test_the_other_gain_of_a_drive_is_tried_however_odd_the_first_looks(prim, cures):
    search = Search(lambda change, _: Outcome(0.0, True, False, None))
    search.among([suspect("/wrist", "damping", oddness=1.7), suspect(prim, "stiffness", share=0.5)])
    assert [proof.suspect.hit.column for proof in search.proofs] == cures
