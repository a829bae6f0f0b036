"""Each recorded defect: when it shows, when it does not, and a canary that fails once ovphysx mends it."""

import ctypes
import math

import native_producer
import numpy as np
import pytest
from hand_written import SOLID, cube, prim, rows_of, running, written
from stages import usda

from omni.ovstage_physics import inspect_ovstage
from omni.ovstage_physics.rules import RULES

pytestmark = pytest.mark.engine

FREE = {"physics:lowerLimit": -math.inf, "physics:upperLimit": math.inf}
ARTICULATION = "PhysicsArticulationRootAPI PhysxArticulationAPI"
SLEEP, STABILIZATION = "physxArticulation:sleepThreshold", "physxArticulation:stabilizationThreshold"


def scene(magnitude):
    return prim("PhysicsScene", "", {"physics:gravityMagnitude": magnitude, "physics:gravityDirection": (0, 0, -1)})


def jointed(type_name, apis=""):
    """A cube that gravity swings about Y, or slides along Z."""

    def build(columns):
        axis = {"PhysicsRevoluteJoint": "Y", "PhysicsPrismaticJoint": "Z"}.get(type_name)
        frame = {
            "physics:body1": ["/body"],
            "physics:localPos1": (-2, 0, 0),
            **({"physics:axis": axis} if axis else {}),
        }
        return rows_of({"/body": cube((2, 0, 0)), "/it": prim(type_name, apis, frame | columns)})

    return build


def coupled(type_name, second_type, links):
    """Two cubes on their own joints along X. Only the first is set moving."""

    def build(columns):
        bodies = {"physics:body0": ["/a"], "physics:body1": ["/body"], links[0]: ["/ja"], links[1]: ["/jb"]}
        return rows_of(
            {
                "/scene": scene(0),
                "/a": cube(columns={"physics:angularVelocity": (90, 0, 0)}),
                "/body": cube((0, 3, 0)),
                "/ja": prim("PhysicsRevoluteJoint", "", {"physics:body1": ["/a"], **FREE}),
                "/jb": prim(second_type, "", {"physics:body1": ["/body"], "physics:localPos0": (0, 3, 0), **FREE}),
                "/it": prim(type_name, "", bodies | columns),
            }
        )

    return build


def chain(columns):
    hinge = {"physics:body0": ["/it"], "physics:body1": ["/body"], "physics:localPos0": (2, 0, 0), **FREE}
    return rows_of(
        {
            "/it": cube(apis=ARTICULATION, columns=columns),
            "/body": cube((2, 0, 0)),
            "/hinge": prim("PhysicsRevoluteJoint", "", hinge),
        }
    )


def threshold(column):
    """ovphysx has no getter for it, so it is read from PhysX's articulation, at the place where a marker shows up."""

    def floats(run):
        return np.frombuffer(ctypes.string_at(run.articulation_pointer("/it"), 128), np.float32).tolist()

    def observe(run):
        with running(chain({column: 12345})) as marked:
            place = floats(marked).index(12345)
        return floats(run)[place]

    return observe


def with_material(columns):
    body = cube(apis="MaterialBindingAPI", columns={"material:binding:physics": ["/it"]})
    return rows_of({"/it": prim("Material", "PhysicsMaterialAPI", columns), "/body": body})


def in_centimetres(columns):
    return rows_of({"/it": prim("PhysicsScene", "", columns), "/body": cube()}, meters_per_unit=0.01, up_axis="Y")


def drop(run):
    return -run.step(30).values("/body")["position"][2]


def motion(run):
    body = run.step(30).values("/body")
    return abs(body["position"][0]) + abs(body["orientation"][0])


def acceleration(run):
    return np.array(run.step(1).values("/body")["position"]) * 3600


def approx(value):
    return pytest.approx(value, rel=1e-3)


def is_still(amount):
    return amount < 1e-3


# (component, column): the stage, the columns as USD means them, what to observe, and what the defect looks like.
DEFECTS = {
    ("Cube", "size"): (
        lambda columns: rows_of({"/it": prim("Cube", SOLID, columns)}),
        {"size": 2},
        lambda run: run.values("/it")["mass"],
        lambda mass: mass == approx(1000),
    ),
    ("PhysicsPrismaticJoint", "physics:lowerLimit"): (jointed("PhysicsPrismaticJoint"), FREE, drop, lambda z: z < 0.02),
    ("PhysicsRevoluteJoint", "physics:lowerLimit"): (jointed("PhysicsRevoluteJoint"), FREE, drop, lambda z: z < 0.02),
    ("PhysicsLimitAPI", "limit:<inst>:physics:low"): (
        jointed("PhysicsJoint", "PhysicsLimitAPI:transZ"),
        {"limit:transZ:physics:low": -math.inf, "limit:transZ:physics:high": math.inf},
        lambda run: run.step(30).values("/body"),
        # The cube may still swing about the joint's origin, 2 along its own -X, but that point stays.
        lambda body: abs(body["position"][2] + 2 * math.sin(2 * math.asin(body["orientation"][1]))) < 0.02,
    ),
    ("PhysicsScene", "physics:gravityMagnitude"): (
        in_centimetres,
        {"physics:gravityMagnitude": 981, "physics:gravityDirection": (0, -1, 0)},
        acceleration,
        lambda vector: vector[1] == 0 and -10 < vector[2] < -4,
    ),
    ("PhysicsSphericalJoint", "physics:coneAngle0Limit"): (
        jointed("PhysicsSphericalJoint"),
        {"physics:coneAngle0Limit": -1, "physics:coneAngle1Limit": -1},
        lambda run: run.step(1).log(),
        lambda log: "limit invalid" in log,
    ),
    ("PhysxPhysicsGearJoint", "physics:gearRatio"): (
        coupled("PhysxPhysicsGearJoint", "PhysicsRevoluteJoint", ("physics:hinge0", "physics:hinge1")),
        {"physics:gearRatio": 1},
        motion,
        is_still,
    ),
    ("PhysxPhysicsRackAndPinionJoint", "physics:ratio"): (
        coupled("PhysxPhysicsRackAndPinionJoint", "PhysicsPrismaticJoint", ("physics:hinge", "physics:prismatic")),
        {"physics:ratio": 1},
        motion,
        is_still,
    ),
    ("PhysicsMaterialAPI", "physics:staticFriction"): (
        with_material,
        {"physics:staticFriction": 0, "physics:dynamicFriction": 0},
        lambda run: run.values("/body"),
        lambda body: body["static_friction"] == body["dynamic_friction"] == [0.5],
    ),
    ("PhysxArticulationAPI", SLEEP): (chain, {SLEEP: 5e-5}, threshold(SLEEP), lambda taken: taken == approx(5e-3)),
    ("PhysxArticulationAPI", STABILIZATION): (
        chain,
        {STABILIZATION: 1e-3},
        threshold(STABILIZATION),
        lambda taken: taken == approx(1),
    ),
}


def active_defects(rows):
    with written(rows) as store:
        findings = inspect_ovstage(store.stage, store.ordinal).inspect("/it").findings
    return {finding.recorded[1:] for finding in findings if finding.recorded and finding.recorded.kind == "defect"}


def test_every_defect_has_a_case():
    assert {row[1:] for rule in RULES.values() for row in rule.recorded if row.kind == "defect"} == set(DEFECTS)


@pytest.mark.parametrize("defect", DEFECTS, ids="-".join)
def test_it_shows_only_while_the_columns_are_absent(defect):
    build, columns, *_ = DEFECTS[defect]
    assert defect in active_defects(build({}))
    assert defect not in active_defects(build(columns))


@pytest.mark.parametrize("defect", DEFECTS, ids="-".join)
def test_the_engine_still_has_it(defect):
    build, columns, observe, is_defective = DEFECTS[defect]
    with running(build({})) as run:
        assert is_defective(seen := observe(run)), f"ovphysx may have mended it: {seen}"
    with running(build(columns)) as run:
        assert not is_defective(seen := observe(run)), f"the canary cannot tell: {seen}"


def test_a_one_sided_limit_still_locks_an_articulation_joint():
    hinge = {"physics:body0": ["/base"], "physics:body1": ["/body"], "physics:localPos1": (-2, 0, 0)}
    hinge |= {"physics:axis": "Y", "physics:lowerLimit": -30, "physics:upperLimit": math.inf}
    rows = rows_of(
        {
            "/base": cube(),
            "/body": cube((2, 0, 0)),
            "/root": prim("PhysicsFixedJoint", ARTICULATION, {"physics:body1": ["/base"]}),
            "/it": prim("PhysicsRevoluteJoint", "", hinge),
        }
    )
    with running(rows) as run:
        assert run.values("/it")["limits"] == [0, 0]
        assert drop(run) < 0.02
    with written(rows) as store:
        (finding,) = inspect_ovstage(store.stage, store.ordinal).inspect("/it").findings
    assert (finding.id, finding.severity) == ("joint-limit-one-sided", "warning")


def test_the_producer_still_leaves_an_articulations_sleep_threshold_unscaled(tmp_path):
    file = tmp_path / "root.usda"
    file.write_text(
        usda('def Xform "it" (apiSchemas = ["PhysicsArticulationRootAPI", "PhysxArticulationAPI"]) {}', 0.01)
    )
    assert native_producer.rows(file)["/it"].get(SLEEP) == approx(5e-5)
