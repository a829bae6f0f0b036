"""The edition 2026.10 of SimReady's requirements: each once failing and once passing."""

import pytest
import stage_editor
import stages
from rule_cases import Judged
from stage_editor import BODY, COLLIDER, MASS

from omni.ovstage_physics import InputError, check

pytestmark = pytest.mark.engine

MESH = "PhysicsMeshCollisionAPI"


def verdicts_on(build):
    def judge(value):
        e = stage_editor.Editor(stages.in_memory(""))
        build(e, value)
        return check(e.stage, 0, select="RB", simready="2026.10", device="cpu").findings

    return judge


def with_default_prim(e, name):
    e.add("/it", "Cube", BODY, COLLIDER)
    e.add("/other", "Xform")
    e.stage.GetRootLayer().defaultPrim = name


def nested(e, value):
    e.add("/outer", "Cube", BODY, COLLIDER, kinematicEnabled=value == "kinematic")
    e.add("/outer/it", "Cube", BODY, COLLIDER, at=(5, 0, 0))
    if value == "joined":
        e.add("/joint", "PhysicsFixedJoint", body0="/outer", body1="/outer/it", localPos0=(5, 0, 0))


def cube(e, values):
    e.add("/it", "Cube", BODY, COLLIDER, MASS, **values)


def applied(e, kind_and_apis):
    e.add("/it", *kind_and_apis)


CASES = [
    Judged("RB.001-2026", verdicts_on(with_default_prim), faulty="other", healthy="it"),
    Judged("RB.006-2026", verdicts_on(nested), faulty="joined", healthy="kinematic"),
    Judged("RB.007-2026", verdicts_on(cube), faulty={"density": 9}, healthy={"mass": 1}),
    Judged("RB.008-2026", verdicts_on(cube), {"diagonalInertia": (1, 1, 9)}, healthy={"diagonalInertia": (1, 1, 2)}),
    Judged("RB.010", verdicts_on(cube), {"visibility": "invisible"}, {"visibility": "invisible", "purpose": "guide"}),
    Judged("RB.011", verdicts_on(cube), faulty={"mass": 0}, healthy={"mass": 1}),
    Judged("RB.012", verdicts_on(nested), faulty="loose", healthy="joined"),
    Judged("RB.013", verdicts_on(applied), faulty=("Cube", BODY), healthy=("Cube", BODY, COLLIDER)),
    Judged("RB.COL.001-2026", verdicts_on(applied), faulty=("Xform", COLLIDER), healthy=("Cube", BODY)),
    Judged("RB.COL.002-2026", verdicts_on(applied), faulty=("Mesh", MESH), healthy=("Mesh", MESH, COLLIDER)),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)


def test_each_edition_gives_only_its_own_verdicts_and_is_named():
    stage = stages.in_memory(f'def Cube "it" ({stages.SOLID}) {{}}')

    def verdicts(**options):
        return {
            (one.id, one.to_dict()["edition"])
            for one in check(stage, 0, device="cpu", **options).findings
            if one.is_verdict
        }

    assert verdicts() == {("RB.007", "asset-requirements"), ("RB.008", "asset-requirements")}
    assert verdicts(simready="2026.10") == {(id, "2026.10") for id in ("RB.001-2026", "RB.007-2026", "RB.011")}
    with pytest.raises(InputError, match=r"Pass --simready 2026\.10"):
        verdicts(select="RB.011")
