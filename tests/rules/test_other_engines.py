"""Settings for other simulators: each rule with its fault, and without."""

import math

import pytest
from faults import ELBOW, TYPES, checked, edited, raw
from rule_cases import Fault, InUsd

from omni.ovstage_physics import apply_repair

pytestmark = pytest.mark.engine


def servo(e, bias, gear=1):
    e.remove(ELBOW)
    e.add(ELBOW, "PhysicsRevoluteJoint", axis="Y", body0="/arm/upper", body1="/arm/fore", localPos1=(-1, 0, 0))
    e.add("/it", "MjcActuator", mjc__target=ELBOW)
    raw(e, "/it", "mjc:biasType", TYPES.Token, "affine")
    for name, values in (("biasPrm", bias), ("gainPrm", [-bias[1]]), ("gear", [gear])):
        raw(e, "/it", f"mjc:{name}", TYPES.DoubleArray, values)
    for name, value in (("min", -30), ("max", 30)):
        raw(e, "/it", f"mjc:forceRange:{name}", TYPES.Double, value)


def geoms(e, friction):
    e.add("/Looks", "Scope")
    for name, link, value in (("first", "upper", 1), ("second", "fore", friction)):
        e.add(
            f"/Looks/{name}",
            "Material",
            "PhysicsMaterialAPI",
            "NewtonMaterialAPI",
            staticFriction=value,
            dynamicFriction=value,
        )
        e.set(f"/arm/{link}/shape", "MjcCollisionAPI", "MaterialBindingAPI", material=f"/Looks/{name}")


CASES = [
    InUsd(
        "friction-combined-otherwise",
        faulty=[Fault("/Looks", lambda e: geoms(e, 0.2), has_repair=True)],
        healthy={"one friction": lambda e: geoms(e, 1)},
    ),
    InUsd(
        "other-engine-setting",
        faulty=[
            Fault(ELBOW, lambda e: e.set(ELBOW, mjc__armature=0.1)),
            Fault("/it", lambda e: e.add("/it", "MjcTendon")),
            Fault("/it", lambda e: servo(e, [0, -50, -5], gear=2), has_repair=True),
            Fault("/it", lambda e: servo(e, [0, 0, -5]), has_repair=True),
            Fault(ELBOW, lambda e: e.set(ELBOW, "MjcJointAPI", mjc__stiffness=3)),
        ],
        healthy={
            "a spring that the drive has": lambda e: e.set(ELBOW, mjc__stiffness=math.degrees(9), drive__stiffness=9),
            "a setting at its default": lambda e: e.set("/arm/fore/shape", mjc__condim=3),
        },
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)


@pytest.mark.parametrize(("drag", "gear", "damping"), [(-5, 2, 20), (0.5, 1, math.sqrt(50 * (1 + 0.04 / 6)))])
def test_a_servo_becomes_a_drive_per_degree(drag, gear, damping):
    (finding,) = checked(edited(lambda e: servo(e, [0, -50, drag], gear)))
    values = {opinion.name.rpartition(":")[2]: opinion.value for opinion in finding.repair[1:]}
    expected = {"stiffness": math.radians(50 * gear**2), "damping": math.radians(damping), "maxForce": 30 * gear}
    assert values == pytest.approx(expected | {"targetPosition": 0}, rel=1e-3)


def test_the_actuator_s_finding_follows_edits_to_its_joint(simulate):
    simulation = simulate(edited(lambda e: servo(e, [0, -50, -5])))

    def warnings():
        return [one for one in simulation.findings() if one.severity == "warning"]

    undo = apply_repair(simulation.stage, warnings()[0].repair)
    assert warnings() == []
    undo()
    assert [one.prim for one in warnings()] == ["/it"]
