"""Stages that are harmful from the start. Each fault is a finding on its prim, and the rest runs."""

import json
from math import inf, nan

import faults
import numpy as np
import pytest
import stage_editor
from faults import BRICK, ELBOW, SHOULDER, TYPES, raw
from stage_editor import BODY, COLLIDER, CORNERS, FACES

from omni.ovstage_physics import EditWarning, Route
from omni.ovstage_physics.contract.harmful_values import harmful_faults
from omni.ovstage_physics.model.cells import Origin
from omni.ovstage_physics.model.rows import Row
from omni.ovstage_physics.populate.schemas import catalog
from omni.ovstage_physics.usd.open_stage import usd_diagnostics

pytestmark = pytest.mark.engine

INVALID, NO_SHAPE, NO_BODY, HELD = "value-invalid", "shape-not-built", "body-not-built", "held-back"
CYCLE = "relationship-cycle"
HULL = {"approximation": "convexHull", "at": (0, 20, 1)}


def mesh(e, path="/it", *apis, **values):
    e.add(path, "Mesh", COLLIDER, "PhysicsMeshCollisionAPI", *apis, **BRICK | HULL | values)


def lending(e, type_name, **values):
    e.add("/it", "Xform", BODY, COLLIDER, "PhysicsMeshCollisionAPI", **HULL)
    e.add("/it/shape", type_name, **values)


def instancer(e, **values):
    e.add("/it", "PointInstancer", protoIndices=[0, 0], positions=[(0, 20, 1), (0, 22, 1)], prototypes="/it/one")
    e.add("/it/one", "Cube", BODY, COLLIDER, size=0.2)
    e.set("/it", **values)


def mutual_mimics(e):
    for joint, other in ((ELBOW, SHOULDER), (SHOULDER, ELBOW)):
        e.set(joint, lowerLimit=-90, upperLimit=90)
        faults.mimic(e, path=joint, reference=other)


def mutual_attachments(e):
    for link, other in (("/arm/upper", "/arm/fore"), ("/arm/fore", "/arm/upper")):
        e.set(
            link, "PhysxTendonAttachmentAPI:t", physxTendon__t__parentLink=other, physxTendon__t__parentAttachment="t"
        )


def mutual_groups(e):
    for group, other in (("/it", "/other"), ("/other", "/it")):
        e.add(group, "PhysicsCollisionGroup", collection__colliders__includes=f"{other}.collection:colliders")


def mutual_references(e):
    for prim, other in (("/it", "/other"), ("/other", "/it")):
        e.add(prim, "Xform").GetReferences().AddInternalReference(other)


BAD = {
    "NaN gravity": ("/scene", INVALID, lambda e: e.set("/scene", gravityDirection=(nan, 0, 0))),
    "USD's own -inf gravity": ("/scene", "gravity-unresolved", lambda e: e.set("/scene", gravityMagnitude=-inf)),
    "NaN mass": ("/box", INVALID, lambda e: e.set("/box", mass=nan)),
    "infinite velocity": ("/box", INVALID, lambda e: e.set("/box", velocity=(inf, 0, 0))),
    "NaN drive target": (SHOULDER, INVALID, lambda e: e.set(SHOULDER, drive__targetPosition=nan)),
    "infinite stiffness": (SHOULDER, INVALID, lambda e: e.set(SHOULDER, drive__stiffness=inf)),
    "infinite friction": ("/rough", INVALID, lambda e: e.set("/rough", dynamicFriction=inf)),
    "infinite conveyor": (
        "/box",
        INVALID,
        lambda e: e.set("/box", "PhysxSurfaceVelocityAPI", physxSurfaceVelocity__surfaceVelocity=(inf, 0, 0)),
    ),
    "endless substeps": (
        "/scene",
        INVALID,
        lambda e: e.set("/scene", "PhysxSceneAPI", physxScene__timeStepsPerSecond=4_000_000_000),
    ),
    "no unit of mass": ("/", INVALID, lambda e: e.stage.SetMetadata("kilogramsPerUnit", 0.0)),
    "zero scale": ("/box", NO_BODY, lambda e: e.set("/box", scale=(1, 0, 1))),
    "NaN position": ("/box", NO_BODY, lambda e: e.set("/box", at=(nan, 0, 0))),
    "scale beyond single precision": ("/box", NO_BODY, lambda e: e.set("/box", scale=(1e60, 1, 1))),
    "zero scale on a link": ("/arm/upper", NO_BODY, lambda e: e.set("/arm/upper", scale=(0, 0, 0))),
    "infinite position of a robot": ("/arm", INVALID, lambda e: e.set("/arm", at=(inf, 0, 0))),
    "zero scale in a prototype": ("/crate/parts/shape", NO_SHAPE, lambda e: e.set("/Crate/shape", scale=(0, 1, 1))),
    "flat floor": ("/floor", INVALID, lambda e: e.set("/floor", scale=(9, 9, 0))),
    "negative size": ("/box", NO_SHAPE, lambda e: e.set("/box", size=-1)),
    "negative size in a prototype": ("/crate/parts/shape", NO_SHAPE, lambda e: e.set("/Crate/shape", size=-1)),
    "negative size of a lent shape": ("/it/shape", INVALID, lambda e: lending(e, "Cube", size=-1)),
    "empty mesh": ("/it", NO_SHAPE, lambda e: mesh(e, points=[])),
    "mesh of lines": ("/it", NO_SHAPE, lambda e: mesh(e, faceVertexCounts=[2] * 12)),
    "NaN point": ("/it", NO_SHAPE, lambda e: mesh(e, points=[(nan, 0, 0), *CORNERS[1:]])),
    "index out of range": ("/it", HELD, lambda e: mesh(e, "/it", BODY, faceVertexIndices=[5_000_000, *FACES[1:]])),
    "the same in a prototype": ("/crate/parts/it", HELD, lambda e: mesh(e, "/Crate/it", points=CORNERS[:2])),
    "the same in a lent mesh": (
        "/it/shape",
        HELD,
        lambda e: lending(e, "Mesh", **BRICK | {"faceVertexIndices": [5_000_000, *FACES[1:]]}),
    ),
    "hole out of range": ("/it", INVALID, lambda e: mesh(e, holeIndices=[6])),
    "subset out of range": ("/it/top", INVALID, lambda e: (mesh(e), e.add("/it/top", "GeomSubset", indices=[6]))),
    "NaN instance": ("/it", INVALID, lambda e: instancer(e, positions=[(nan, 0, 0), (0, 22, 1)])),
    "instance of no prototype": ("/it", INVALID, lambda e: instancer(e, protoIndices=[0, 7])),
    "too few positions": ("/it", INVALID, lambda e: instancer(e, positions=[(0, 20, 1)])),
    "text for a mass": ("/box", "attribute-type-wrong", lambda e: raw(e, "/box", "physics:mass", TYPES.String, "two")),
    "text for a position": ("/box", NO_BODY, lambda e: raw(e, "/box", "xformOp:translate", TYPES.String, "here")),
    "references in a circle": ("/it", "composition-error", mutual_references),
    "instancer of itself": ("/it", CYCLE, lambda e: instancer(e, prototypes="/it")),
    "mimics in a circle": (ELBOW, CYCLE, mutual_mimics),
    "tendon in a circle": ("/arm/fore", CYCLE, mutual_attachments),
    "collections in a circle": ("/it", CYCLE, mutual_groups),
}


def stage_with(edit):
    e = stage_editor.build(faults.healthy)
    e.add("/bystander", "Sphere", BODY, COLLIDER, radius=0.2, at=(0, -9, 0.3))
    with usd_diagnostics():
        edit(e)
    return e


def serious(simulation):
    return [(each.id, prim) for each in simulation.findings() if each.severity != "info" for prim in each.prims]


@pytest.mark.parametrize("name", BAD)
def test_it_is_a_finding_on_the_prim_and_the_rest_runs(simulate, name):
    prim, id, edit = BAD[name]
    simulation = simulate(stage_with(edit).stage)
    assert (id, prim) in serious(simulation)
    assert id in [each.id for each in simulation.inspect(prim).findings] or id == "composition-error"
    assert '"nan"' not in json.dumps(simulation.columns())
    simulation.step(20)
    assert np.isfinite(simulation.poses().positions).all()
    assert simulation.bodies()["/bystander"]["position"] == pytest.approx([0, -9, 0.2], abs=0.01)


@pytest.mark.parametrize("name", [name for name, (_, id, _) in BAD.items() if id in (INVALID, NO_SHAPE, NO_BODY, HELD)])
def test_once_it_is_mended_it_runs_like_a_fresh_start(simulate, name):
    stage, healthy = stage_with(BAD[name][2]).stage, stage_with(lambda _: None).stage
    mended, fresh = simulate(stage), simulate(healthy)
    stage.GetRootLayer().TransferContent(healthy.GetRootLayer())
    assert all(edit.took_effect for edit in mended.sync().edits)
    assert serious(mended) == []
    assert mended.columns() == fresh.columns() and mended.built() == fresh.built()


def test_a_unit_of_length_that_is_no_size_counts_as_unauthored(simulate):
    simulation = simulate(stage_with(lambda e: e.stage.SetMetadata("metersPerUnit", 0.0)).stage)
    assert (INVALID, "/") in serious(simulation)
    assert simulation.columns("/")["usd-metadata:metersPerUnit"] == 0.01


def test_a_distance_field_too_fine_to_cook_gets_the_usual_resolution(simulate):
    def add(e):
        mesh(e, "/it", "PhysxSDFMeshCollisionAPI", physxSDFMeshCollision__sdfResolution=10_000)

    simulation = simulate(stage_with(add).stage)
    assert (INVALID, "/it") in serious(simulation)
    assert simulation.columns("/it")["physxSDFMeshCollision:sdfResolution"] == 256


def test_other_edits_to_a_faulty_prim_take_effect_and_those_that_cannot_are_reported(simulate):
    e = stage_with(lambda e: (e.set("/box", mass=nan), e.set("/crate", scale=(0, 0, 0))))
    simulation = simulate(e.stage)
    e.set("/box", at=(7, 7, 7))
    e.set("/crate", mass=5)
    e.add("/pin", "PhysicsFixedJoint", body0="/crate", body1="/bystander")
    routes = {edit.path: edit.route for edit in simulation.sync().edits}
    assert routes == {"/box": Route.UPDATE, "/crate": Route.HELD, "/pin": Route.HELD}
    assert simulation.bodies()["/box"]["position"] == [7, 7, 7]
    e.set("/crate", scale=(1, 1, 1))
    assert simulation.inspect("/crate").engine["mass"] == 5 and simulation.inspect("/pin").engine["built"]


def test_what_needs_no_place_stays_below_a_zero_scale(simulate):
    def hide(e):
        e.add("/hidden", "Xform", scale=(0, 0, 0))
        e.add("/hidden/ice", "Material", "PhysicsMaterialAPI", staticFriction=0.125, dynamicFriction=0.125)
        e.add("/hidden/ball", "Sphere", BODY, COLLIDER)
        e.set("/box", material="/hidden/ice")

    simulation = simulate(stage_with(hide).stage)
    assert simulation.inspect("/box").engine["dynamic_friction"] == [0.125]
    assert serious(simulation) == [(INVALID, "/hidden"), (NO_BODY, "/hidden/ball")]


def test_the_stand_ins_of_clones_share_a_table(simulate):
    def clone(e):
        e.stage.CreateClassPrim("/Source")
        mesh(e, "/Source/it", points=[])
        for index in range(20):
            e.add(f"/clone{index}", "Xform").GetReferences().AddInternalReference("/Source")

    rows = simulate(stage_with(clone).stage).rows
    assert len({rows.layout(f"/clone{index}/it") for index in range(20)}) == 1


def test_a_value_where_population_lists_members_does_not_shift_the_other_columns(simulate):
    def add(e):
        e.add("/group", "PhysicsCollisionGroup", collection__colliders__includes="/box", mergeGroup="all")
        raw(e, "/group", "collection:colliders", TYPES.Float, 1)

    row = simulate(stage_with(add).stage).columns("/group")
    assert (row["collection:colliders"], row["physics:mergeGroup"]) == (["/box"], "all")


def test_every_infinity_that_a_schema_falls_back_to_may_be_authored():
    schemas = (schema for schema in catalog().schemas.values() if schema.is_physics)
    fallbacks = {name: each.fallback for schema in schemas for name, each in schema.properties.items() if each.fallback}
    infinite = {name: cell for name, cell in fallbacks.items() if not cell.type.ids and np.isinf(cell.numbers()).any()}
    row = Row.of({name: cell._replace(origin=Origin.AUTHORED) for name, cell in infinite.items()})
    assert len(infinite) > 40 and [fault.column for fault in harmful_faults(row)] == ["physics:gravityMagnitude"]


def test_a_run_that_goes_nan_says_so(simulate):
    simulation = simulate(stage_with(lambda e: e.set(ELBOW, drive__damping=1e9, drive__targetVelocity=1e30)).stage)
    assert serious(simulation) == [("drive-speed-held-by-stiffness", ELBOW), ("speed-cap-below-target", ELBOW)]
    simulation.step(3)
    assert ("pose-nan", "/arm/fore") in serious(simulation)


def test_a_reset_reports_the_edits_that_it_cannot_take(simulate):
    e = stage_with(lambda _: None)
    simulation = simulate(e.stage)
    e.set("/box", mass=nan)
    with pytest.warns(EditWarning, match="physics:mass is NaN"):
        simulation.reset()
