"""Articulations: each rule with its fault, and without."""

from unittest.mock import patch

import pytest
from faults import checked, edited, loop
from hand_written import cube, prim
from rule_cases import ByHand, Fault, InUsd, Judged
from stage_editor import ROOT

from omni.ovstage_physics.engine.physx import backend
from omni.ovstage_physics.engine.physx.inventory import read_inventory
from omni.ovstage_physics.model.readback import BuiltKind, BuiltObject

pytestmark = pytest.mark.engine


def with_a_loop(is_built):
    """The engine drops a joint that closes a loop. Here its inventory may list one, as its log says that it would."""
    listed = {"/arm/loop": BuiltObject(BuiltKind.JOINT)} if is_built else {}
    with patch.object(backend, "read_inventory", lambda *query: read_inventory(*query) | listed):
        return checked(edited(loop))


CASES = [
    InUsd(
        "articulation-not-built",
        faulty=[Fault("/it", lambda e: e.add("/it", "Scope", ROOT))],
        healthy={
            "a disabled root": lambda e: e.add(
                "/it", "Scope", ROOT, "PhysxArticulationAPI", physxArticulation__articulationEnabled=False
            )
        },
    ),
    InUsd(
        "articulation-link-kinematic",
        faulty=[Fault("/arm/base", lambda e: e.set("/arm/base", kinematicEnabled=True))],
        healthy={"a kinematic body on its own": lambda e: e.set("/box", kinematicEnabled=True)},
    ),
    Judged("articulation-loop", with_a_loop, faulty=True, healthy=False),
    ByHand(
        "articulation-root-nested",
        lambda v: {"/up": prim("Xform", v), "/up/it": cube(apis=ROOT)},
        faulty=ROOT,
        healthy="",
    ),
    ByHand(
        "articulation-stabilization-default",
        lambda v: {"/it": cube(apis="PhysicsArticulationRootAPI PhysxArticulationAPI", columns=v)},
        faulty={},
        healthy={"physxArticulation:stabilizationThreshold": 1e-3},
    ),
    ByHand(
        "articulation-sleep-unscaled",
        lambda v: {"/it": cube(apis="PhysicsArticulationRootAPI PhysxArticulationAPI", columns=v)},
        faulty={},
        healthy={"physxArticulation:sleepThreshold": 5e-5},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
