"""SimReady's rigid-body requirements: each once failing and once passing."""

import pytest
import stage_editor
import stages
from faults import BRICK
from rule_cases import Judged
from stage_editor import BODY, COLLIDER, MASS

from omni.ovstage_physics import check

pytestmark = pytest.mark.engine

MESH = "PhysicsMeshCollisionAPI"


def verdicts(stage, static=False):
    return {finding.id: finding for finding in check(stage, 0, static, select="RB", device="cpu").findings}


def staged(build, value):
    e = stage_editor.Editor(stages.in_memory(""))
    build(e, value)
    return e.stage


def instanced(e, apis):
    e.stage.CreateClassPrim("/Part")
    e.add("/Part/it", "Cube", *apis)
    e.instance("/copy", "/Part")


def nested(e, resets):
    e.add("/outer", "Cube", BODY, COLLIDER)
    e.add("/outer/mount", "Xform")
    order = e.add("/outer/mount/it", "Cube", BODY, COLLIDER, at=(5, 0, 0)).GetAttribute("xformOpOrder")
    order.Set(["!resetXformStack!"] * resets + list(order.Get()))


def below(type_name, **values):
    def build(e, scale):
        e.add("/above", "Xform", scale=scale)
        e.add("/above/it", type_name, BODY, COLLIDER, **values)

    return build


def instanced_ball(e, scale):
    e.stage.CreateClassPrim("/Part")
    e.add("/Part/it", "Capsule", COLLIDER)
    e.instance("/copy", "/Part", scale=scale)


def weighed(e, apis):
    e.add("/it", "Xform", BODY)
    e.add("/it/shape", "Cube", COLLIDER, *apis, mass=2)


def verdicts_on(build, static=False):
    return lambda value: verdicts(staged(build, value), static).values()


CASES = [
    Judged(
        "RB.001", verdicts_on(lambda e, apis: e.add("/it", "Cube", *apis)), faulty=[COLLIDER], healthy=[BODY, COLLIDER]
    ),
    Judged(
        "RB.COL.001", verdicts_on(lambda e, apis: e.add("/it", "Cube", *apis)), faulty=[BODY], healthy=[BODY, COLLIDER]
    ),
    Judged("RB.COL.001", verdicts_on(lambda e, kind: e.add("/it", kind, COLLIDER)), faulty="Xform", healthy="Cube"),
    Judged("RB.003", verdicts_on(lambda e, kind: e.add("/it", kind, BODY)), faulty="Scope", healthy="Xform"),
    Judged("RB.005", verdicts_on(instanced), faulty=[BODY, COLLIDER], healthy=[COLLIDER]),
    Judged("RB.006", verdicts_on(nested), faulty=False, healthy=True),
    Judged("RB.009", verdicts_on(below("Cube", turn=(0, 0, 30))), faulty=(1, 2, 1), healthy=(1, 1, 2)),
    Judged(
        "RB.COL.002",
        verdicts_on(lambda e, apis: e.add("/it", "Cube", *apis), static=True),
        faulty=[BODY, COLLIDER],
        healthy=[COLLIDER],
    ),
    Judged(
        "RB.COL.003", verdicts_on(lambda e, kind: e.add("/it", kind, COLLIDER, MESH)), faulty="Cube", healthy="Mesh"
    ),
    Judged("RB.COL.004", verdicts_on(below("Sphere")), faulty=(1, 2, 1), healthy=(2, 2, 2)),
    Judged("RB.COL.004", verdicts_on(instanced_ball), faulty=(1, 1, 3), healthy=(-3, 3, 3)),
    Judged("RB.007", verdicts_on(weighed), faulty=[], healthy=[MASS]),
    Judged(
        "RB.008",
        verdicts_on(lambda e, more: e.add("/it", "Cube", BODY, COLLIDER, MASS, mass=1, **more)),
        faulty={},
        healthy={"density": 9},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)


def test_static_waives_the_body_and_a_simulation_takes_verdicts_as_notes(simulate):
    assert verdicts(stages.in_memory(stages.FLOOR), static=True) == {}
    found = {each.id: each.severity for each in simulate(staged(below("Sphere"), (1, 2, 1))).findings()}
    assert found["RB.COL.004"] == found["RB.007"] == "info"


def test_the_specifications_sample_passes():
    e = stage_editor.Editor(stages.in_memory(""))
    e.add("/RobotHead", "Xform", BODY, MASS, mass=10, at=(0, 0, 1))
    for path in ("/RobotHead/Head", "/RobotHead/Jaw", "/GroundPlane"):
        e.add(path, "Mesh", COLLIDER, **BRICK)
    assert [(each.id, each.severity) for each in check(e.stage, device="cpu").findings] == [("RB.008", "info")]


@pytest.mark.parametrize(
    ("id", "build", "values"),
    [
        ("RB.003", lambda e, kind: e.add("/it", kind, BODY), ("Scope", "Xform")),
        ("RB.005", instanced, ([BODY, COLLIDER], [COLLIDER])),
        ("RB.009", below("Cube", turn=(0, 0, 30)), ((1, 2, 1), (2, 2, 2))),
        ("RB.COL.004", below("Sphere"), ((1, 2, 1), (2, 2, 2))),
    ],
)
def test_openusds_validators_agree(id, build, values):
    validation = pytest.importorskip("pxr.UsdValidation")
    names = [f"usdPhysicsValidators:{name}Checker" for name in ("RigidBody", "Collider")]
    validators = validation.ValidationRegistry().GetOrLoadValidatorsByName(names)
    for value, is_wrong in zip(values, (True, False), strict=True):
        stage = staged(build, value)
        theirs = validation.ValidationContext(validators).Validate(stage)
        assert bool(theirs) == (id in verdicts(stage)) == is_wrong
