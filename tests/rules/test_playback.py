"""Showing poses in a host: each rule with its fault, and without."""

import pytest
from faults import edited
from playing import pages, run, settle
from pxr import Usd
from rule_cases import Judged

from omni.ovstage_physics.playback.controller import Controller, Options

pytestmark = pytest.mark.engine


def lifted_in(layer_of):
    stage = edited(lambda e: None)
    with Usd.EditContext(stage, layer_of(stage)):
        stage.GetAttributeAtPath("/box.xformOp:translate").Set((0, 3, 9))
    controller = Controller(Options("cpu"))
    controller.set_stage(stage)
    controller.set_enabled(True)
    settle(controller)
    controller.play()
    run(controller, 5)
    try:
        return pages(controller)[1].findings
    finally:
        controller.set_enabled(False)


SITUATION = "/box has an xformOp:translate in the session layer itself."
CASES = [Judged("pose-not-shown", lifted_in, Usd.Stage.GetSessionLayer, Usd.Stage.GetRootLayer, SITUATION)]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
