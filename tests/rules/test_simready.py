"""SimReady's rigid-body requirements: each once failing and once passing."""

import pytest
import stage_editor
import stages
from faults import BRICK
from stage_editor import BODY, COLLIDER, MASS

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.checker.check import check_simulation
from omni.ovstage_physics.diagnose.registry import RULES

MESH = "PhysicsMeshCollisionAPI"


def verdicts(stage, static=False):
    with Simulation(stage, "cpu") as simulation:
        found = check_simulation(simulation, static=static, steps=0)
    return {each.id: each for each in found if each.id.startswith("RB.")}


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


# The id, its severity, how to build the stage, a value that fails, and one that passes.
CASES = [
    ("RB.001", "error", lambda e, apis: e.add("/it", "Cube", *apis), [COLLIDER], [BODY, COLLIDER]),
    ("RB.COL.001", "error", lambda e, apis: e.add("/it", "Cube", *apis), [BODY], [BODY, COLLIDER]),
    ("RB.COL.001", "error", lambda e, kind: e.add("/it", kind, COLLIDER), "Xform", "Cube"),
    ("RB.003", "error", lambda e, kind: e.add("/it", kind, BODY), "Scope", "Xform"),
    ("RB.005", "error", instanced, [BODY, COLLIDER], [COLLIDER]),
    ("RB.006", "info", nested, False, True),
    ("RB.009", "error", below("Cube", turn=(0, 0, 30)), (1, 2, 1), (1, 1, 2)),
    ("RB.COL.002", "error", lambda e, apis: e.add("/it", "Cube", *apis), [BODY, COLLIDER], [COLLIDER]),
    ("RB.COL.003", "error", lambda e, kind: e.add("/it", kind, COLLIDER, MESH), "Cube", "Mesh"),
    ("RB.COL.004", "error", below("Sphere"), (1, 2, 1), (2, 2, 2)),
    ("RB.COL.004", "error", instanced_ball, (1, 1, 3), (-3, 3, 3)),
    ("RB.007", "warning", weighed, [], [MASS]),
    ("RB.008", "info", lambda e, more: e.add("/it", "Cube", BODY, COLLIDER, MASS, mass=1, **more), {}, {"density": 9}),
]


@pytest.mark.parametrize(("id", "severity", "build", "fails", "passes"), CASES, ids=[case[0] for case in CASES])
def test_a_rule_fails_and_passes(id, severity, build, fails, passes):
    static = id == "RB.COL.002"
    assert verdicts(staged(build, fails), static)[id].severity == severity
    assert id not in verdicts(staged(build, passes), static)


def test_all_eleven_are_tested():
    assert len({case[0] for case in CASES}) == sum(id.startswith("RB.") for id in RULES) == 11


def test_static_waives_the_body_and_a_simulation_takes_verdicts_as_notes(simulate):
    assert verdicts(stages.in_memory(stages.FLOOR), static=True) == {}
    found = {each.id: each.severity for each in simulate(staged(below("Sphere"), (1, 2, 1))).findings()}
    assert found["RB.COL.004"] == found["RB.007"] == "info"


def test_the_specifications_sample_passes():
    e = stage_editor.Editor(stages.in_memory(""))
    e.add("/RobotHead", "Xform", BODY, MASS, mass=10, at=(0, 0, 1))
    for path in ("/RobotHead/Head", "/RobotHead/Jaw", "/GroundPlane"):
        e.add(path, "Mesh", COLLIDER, **BRICK)
    with Simulation(e.stage, "cpu") as simulation:
        assert [(each.id, each.severity) for each in check_simulation(simulation)] == [("RB.008", "info")]


@pytest.mark.parametrize(
    ("id", "build", "values"),
    [
        ("RB.003", CASES[3][2], ("Scope", "Xform")),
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
