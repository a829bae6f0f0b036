"""Stages written by hand: the findings on them agree with what the engine does."""

import pytest
from hand_written import cell, cube, hinged, prim, real, rows_of, running, scene, written

from omni.ovstage_physics import InputError, inspect_ovstage
from omni.ovstage_physics.model.cells import DOUBLE, FLOAT, ColumnType

pytestmark = pytest.mark.engine

ROOT = "PhysicsArticulationRootAPI"


def ids(rows):
    with written(rows) as store:
        return {finding.id for finding in inspect_ovstage(store.stage, store.ordinal).findings()}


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
    with running(rows_of(hinged("PhysxJointAxisAPI:angular", columns, ROOT))) as run:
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
    tokens_as_paths = ColumnType("uint64", is_array=True, semantic="RELATIONSHIP_PATH_ID", ids="token")
    crowd = {f"/crowd{index}": prim("Xform") for index in range(3000)}
    assert "id-of-wrong-kind" in ids(rows_of(crowd | hinged("", {"physics:body1": cell(tokens_as_paths, ["/b"])})))
