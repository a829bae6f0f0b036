"""The rules that are not defects, on stages written by hand: each once active, and once not."""

import math

import pytest
from hand_written import SOLID, cell, cube, prim, rows_of, running, written

from omni.ovstage_physics import InputError, inspect_ovstage
from omni.ovstage_physics.contract.view import StageView
from omni.ovstage_physics.diagnose.ledger import Ledger
from omni.ovstage_physics.diagnose.registry import RULES
from omni.ovstage_physics.model.cells import BOOL, DOUBLE, FLOAT, ColumnType
from omni.ovstage_physics.model.rows import Rows

ROOT = "PhysicsArticulationRootAPI"
TOKENS_AS_PATHS = ColumnType("uint64", is_array=True, semantic="RELATIONSHIP_PATH_ID", ids="token")
BARE_PATHS = ColumnType("uint64", is_array=True, ids="path")


def real(value):
    return cell(FLOAT, value)


def scene(columns=None, apis="PhysxSceneAPI"):
    return {"/it": prim("PhysicsScene", apis, columns)}


def hinge(apis="", columns=None, root=""):
    limited = {"physics:body0": ["/a"], "physics:body1": ["/b"], "physics:lowerLimit": -9, "physics:upperLimit": 9}
    return {"/a": cube(apis=root), "/b": cube(), "/it": prim("PhysicsRevoluteJoint", apis, limited | (columns or {}))}


def mesh(approximation, apis="", columns=None):
    columns = {"physics:approximation": approximation, **(columns or {})}
    return {"/it": prim("Mesh", f"{SOLID} PhysicsMeshCollisionAPI {apis}", columns)}


# The id, the prims for a value, a value that makes the rule hold, and one that does not.
CASES = [
    ("joint-limit-one-sided", lambda v: hinge("", {"physics:upperLimit": v}), math.inf, 9),
    (
        "contact-threshold-one",
        lambda v: {"/it": cube(apis="PhysxContactReportAPI", columns={"physxContactReport:threshold": v})},
        1,
        2,
    ),
    (
        "joint-axis-keeps-newton-value",
        lambda v: hinge(
            "PhysxJointAxisAPI:angular", {"physxJointAxis:angular:armature": v, "newton:armature": real(3)}, ROOT
        ),
        0,
        1,
    ),
    (
        "limit-restitution-above-one",
        lambda v: hinge("PhysxLimitAPI:angular", {"physxLimit:angular:restitution": v}),
        2,
        1,
    ),
    (
        "limit-bounce-in-radians",
        lambda v: hinge("PhysxLimitAPI:angular", {"physxLimit:angular:bounceThreshold": v}),
        2,
        0,
    ),
    (
        "limit-contact-distance-ignored",
        lambda v: hinge("PhysxLimitAPI:angular", {f"physxLimit:angular:{v}": real(1)}),
        "contactDistance",
        "damping",
    ),
    ("bounce-threshold-unscaled", lambda v: scene({"physxScene:bounceThreshold": v}), 0, 20),
    (
        "newton-rate-ignored",
        lambda v: scene(
            {"physxScene:timeStepsPerSecond": v, "newton:timeStepsPerSecond": cell(ColumnType("int32"), 240)}
        ),
        60,
        240,
    ),
    (
        "max-bias-ignored",
        lambda v: scene({"physxScene:maxBiasCoefficient": 10, "physxScene:solverType": v}),
        "TGS",
        "PGS",
    ),
    ("gravity-direction-zero", lambda v: scene({"physics:gravityDirection": (0, 0, v)}), 0, -1),
    (
        "iteration-bounds",
        lambda v: scene({"physxScene:minPositionIterationCount": 8, "physxScene:maxPositionIterationCount": v}),
        4,
        8,
    ),
    (
        "external-forces-need-tgs",
        lambda v: scene({"physxScene:enableExternalForcesEveryIteration": True, "physxScene:solverType": v}),
        "PGS",
        "TGS",
    ),
    ("step-rate-differs", lambda v: scene({"physxScene:timeStepsPerSecond": v}), 100, 120),
    ("gpu-partitions-reset", lambda v: scene({"physxScene:gpuMaxNumPartitions": v}), 12, 16),
    ("scene-passed-over", lambda v: scene(apis=f"NewtonSceneAPI {v}"), "", "PhysxSceneAPI"),
    (
        "group-inversion-ignored",
        lambda v: {"/it": prim("PhysicsCollisionGroup", "", {"physics:invertFilteredGroups": cell(BOOL, v)})},
        True,
        False,
    ),
    ("quaternion-order", lambda v: hinge("", {"physics:localRot1": v}), (1, 0, 0, 0), (0, 0, 0, 1)),
    (
        "coupling-frames-ignored",
        lambda v: {"/it": prim("PhysxPhysicsGearJoint", "", {"physics:localPos0": (v, 0, 0)})},
        1,
        0,
    ),
    ("articulation-root-nested", lambda v: {"/up": prim("Xform", v), "/up/it": cube(apis=ROOT)}, ROOT, ""),
    ("cooking-default-differs", mesh, "sphereFill", "convexHull"),
    (
        "sdf-resolution-absent",
        lambda v: mesh("sdf", "PhysxSDFMeshCollisionAPI", v),
        {},
        {"physxSDFMeshCollision:sdfResolution": 64},
    ),
    ("envelope-instance-unknown", lambda v: hinge(f"PhysxDrivePerformanceEnvelopeAPI:{v}"), "transX", "angular"),
    ("ancestor-without-row", lambda v: {v: prim("Xform"), "/up/it": cube()}, "/other", "/up"),
    ("prim-type-absent", lambda v: {"/it": prim(v, SOLID)}, "", "Sphere"),
    ("id-of-wrong-kind", lambda v: hinge("", {"physics:body1": cell(v, ["/b"])}), TOKENS_AS_PATHS, BARE_PATHS),
    ("column-type-wrong", lambda v: {"/it": cube(columns={"size": cell(v, 3)})}, ColumnType("int32"), FLOAT),
    ("character-not-capsule", lambda v: {"/it": prim(v, "PhysxCharacterControllerAPI")}, "Sphere", "Capsule"),
]


def ids(rows):
    with written(rows) as store:
        return {finding.id for finding in inspect_ovstage(store.stage, store.ordinal).findings()}


@pytest.mark.parametrize(("id", "build", "active", "inactive"), CASES, ids=[case[0] for case in CASES])
def test_a_rule_shows_only_while_it_holds(id, build, active, inactive):
    assert id in ids(rows_of(build(active), meters_per_unit=0.01))
    assert id not in ids(rows_of(build(inactive), meters_per_unit=0.01))


def test_no_rule_is_without_a_test():
    apart = {"stage-units-absent", "ovphysx-version-unknown", "joint-velocity-inf-yields"}
    of_rows = {
        id: rule for id, rule in RULES.items() if rule.check and not rule.needs_usd
    }  # test_check.py has the rest
    shown = {id for id, rule in of_rows.items() if not any(row.kind == "defect" for row in rule.recorded)}
    assert shown == {case[0] for case in CASES} | apart


def test_missing_units():
    assert ids(Rows([("/it", cube())])) == {"stage-units-absent"}
    assert ids(rows_of({"/it": cube()})) == set()


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("0.6.3", {"ovphysx-version-unknown", "joint-limit-absent", "joint-velocity-inf-yields"}),
        ("0.7.2", {"joint-limit-absent"}),
        ("0.8.0", {"ovphysx-version-unknown"}),
        ("1.4", {"ovphysx-version-unknown", "joint-limit-absent"}),
    ],
)
def test_rules_hold_for_their_versions(version, expected):
    speeds = {"physxJoint:maxJointVelocity": real(math.inf), "newton:velocityLimit": real(5)}
    rows = rows_of({"/it": prim("PhysicsRevoluteJoint", "PhysxJointAPI", speeds)})
    assert {finding.id for finding in Ledger().findings(StageView(rows, version))} == expected


@pytest.mark.parametrize(
    ("column_type", "value", "is_read"),
    [
        (FLOAT, 3, True),
        (DOUBLE, 3, True),
        (ColumnType("float32", is_array=True), [3], True),
        (ColumnType("int32"), 3, False),
        (ColumnType("float32", 2), (3, 3), False),
    ],
    ids=str,
)
def test_a_type_is_wrong_just_where_the_engine_ignores_it(column_type, value, is_read):
    with running(
        rows_of({"/it": cube(apis="PhysicsMassAPI", columns={"physics:mass": cell(column_type, value)})})
    ) as run:
        found = inspect_ovstage(run.store.stage, run.store.ordinal, run.physx).inspect("/it")
    assert found.engine["mass"] == pytest.approx(3 if is_read else 1000)
    assert [finding.id for finding in found.findings] == ([] if is_read else ["column-type-wrong"])
    assert found.columns["physics:mass"].effective == (3 if is_read else -1)


@pytest.mark.parametrize(
    "apis",
    [
        *("", "NewtonSceneAPI", "PhysicsMaterialAPI", "MaterialBindingAPI", "CollectionAPI:x"),
        *(
            "NewtonSceneAPI PhysxSceneAPI",
            "NewtonSceneAPI MaterialBindingAPI",
            "NewtonSceneAPI PhysxSceneQuasistaticAPI",
        ),
    ],
)
def test_a_scene_is_passed_over_just_where_the_engine_does_so(apis):
    with running(rows_of(scene({"physics:gravityMagnitude": 2}, apis))) as run:
        found = inspect_ovstage(run.store.stage, run.store.ordinal, run.physx).inspect("/it")
    assert ("scene" in found.engine["built_as"]) != any(each.id == "scene-passed-over" for each in found.findings)


def test_newtons_value_is_the_one_that_the_engine_has():
    columns = {"physxJointAxis:angular:armature": 0, "newton:armature": real(3)}
    with running(rows_of(hinge("PhysxJointAxisAPI:angular", columns, ROOT))) as run:
        found = inspect_ovstage(run.store.stage, run.store.ordinal, run.physx).inspect("/it")
    assert found.columns["physxJointAxis:angular:armature"].effective == found.engine["armature"] == 3


def test_a_stage_from_ovphysxs_own_builder():
    import ovstage
    from ovphysx import population

    with ovstage.Stage("by hand") as stage, ovstage.PathDictionary(stage) as paths:
        population.write_stage_units(stage, paths, 1, meters_per_unit=0.01)
        population.create_rigid_body_cubes(stage, paths, ["/World/a", "/World/b"], 1)
        stage.advance_write_floor(ordinal=1).wait()
        inspector = inspect_ovstage(stage, 1)
    by_id = {finding.id: finding for finding in inspector.findings()}
    assert by_id["cube-size-absent"].prims == ("/World/a", "/World/b")
    assert by_id["cube-size-absent"].to_dict()["recorded"] == {"class": "defect", "component": "Cube", "column": "size"}
    assert inspector.inspect("/World/a").derived["half_extents"] == [0.5] * 3
    with pytest.raises(InputError, match="nearest: /World/a"):
        inspector.inspect("/Wrold/a")
    with pytest.raises(InputError, match=r"needs an ovstage\.Stage"):
        inspect_ovstage("scene.usda", 1)


def test_a_token_id_is_noticed_even_where_some_path_has_its_number():
    crowd = {f"/crowd{index}": prim("Xform") for index in range(3000)}
    assert "id-of-wrong-kind" in ids(rows_of(crowd | hinge("", {"physics:body1": cell(TOKENS_AS_PATHS, ["/b"])})))
