"""Our rows and our motion against NVIDIA's producer."""

import json
import subprocess
import sys

import native_producer
import numpy as np
import pytest
import stages
from pxr import Sdf, Usd

from omni.ovstage_physics.engine.store.read import read_rows
from omni.ovstage_physics.populate.population import Population
from omni.ovstage_physics.populate.schemas import catalog

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine, pytest.mark.slow]


def both_rows(simulation, file):
    def is_not_a_proxy(path):
        prim = simulation.stage.GetPrimAtPath(path)
        return not (prim and prim.IsInstanceProxy())

    ours = native_producer.comparable(read_rows(simulation.ovstage, simulation.ordinal), is_not_a_proxy)
    return ours, native_producer.comparable(native_producer.rows(file))


def assert_same_rows(simulation, file):
    ours, theirs = both_rows(simulation, file)
    assert sorted(ours) == sorted(theirs)
    for path in theirs:
        assert ours[path] == theirs[path], path


def test_all_68_samples_are_found():
    assert len(stages.SAMPLES) == 68


@pytest.mark.parametrize("file", stages.corpus())
def test_rows_and_motion_match(simulate, file):
    simulation = simulate(stages.located(file))
    assert_same_rows(simulation, file)
    simulation.step(60, dt=1 / 60)
    ours, theirs = simulation.bodies(), native_producer.bodies_after(file, 60)
    assert sorted(ours) == sorted(theirs)
    for path, pose in theirs.items():
        for name, expected in pose.items():
            np.testing.assert_allclose(ours[path][name], expected, atol=1e-3, rtol=0, err_msg=path)


def test_the_example_s_rows_match(simulate):
    assert_same_rows(simulate(stages.EXAMPLE), stages.EXAMPLE)


def test_rows_match_in_odd_corners_but_for_the_two_differences_that_are_meant(simulate):
    ours, theirs = both_rows(simulate(file := stages.OWN / "corners.usda"), file)
    assert ours.pop("/Tgt/xf")["usd-prim-type"][1] == "Xform"  # a joint's anchor
    kept, listed = (rows["/M"].pop("physics:filteredPairs")[1] for rows in (ours, theirs))
    assert set(listed) - set(kept) == {"/Nope", "/Tgt/cube2.size"}
    assert ours == theirs


def rows_without_engine(file):
    return native_producer.comparable(Population(Usd.Stage.Open(str(file))).rows)


@pytest.mark.parametrize("meters_per_unit", [1, 0.01, 0.0254])
def test_every_physics_schema_matches(tmp_path, meters_per_unit):
    """Each type alone and as a collider, and each API alone and on a body."""
    prims = []
    for name, schema in catalog().schemas.items():
        if schema.kind == "concreteTyped" and (schema.is_physics or "usdGeom" in str(schema.module.folder)):
            prims.append(f'def {name} "{name}" {{}}')
            prims.append(f'def {name} "collider_{name}" (apiSchemas = ["PhysicsCollisionAPI"]) {{}}')
        elif schema.is_applied and name.startswith(("Phys", "Newton", "OmniPhysics")):
            applied = f"{name}:one" if schema.is_multiple_apply else name
            prims.append(f'def Mesh "{name}" (apiSchemas = ["{applied}"]) {{}}')
            on_body = json.dumps(sorted({applied, "PhysicsRigidBodyAPI"}))
            prims.append(f'def Cube "body_{name}" (apiSchemas = {on_body}) {{}}')
    file = tmp_path / "schemas.usda"
    file.write_text(stages.usda("\n".join(prims), meters_per_unit))
    ours, theirs = rows_without_engine(file), native_producer.comparable(native_producer.rows(file))
    assert len(theirs) > 200
    assert ours == theirs


def test_every_geometry_attribute_matches(tmp_path):
    stage = Usd.Stage.CreateNew(str(file := tmp_path / "geometry.usda"))
    holder = stage.DefinePrim("/holder", "Xform")
    holder.AddAppliedSchema("PhysicsRigidBodyAPI")
    for type_name in (
        "Mesh",
        "TetMesh",
        "Points",
        "BasisCurves",
        "NurbsCurves",
        "Capsule_1",
        "Plane",
        "PointInstancer",
    ):
        for api in ("PhysicsCollisionAPI", "PhysxParticleSetAPI", "PhysicsRigidBodyAPI", None):
            prim = stage.DefinePrim(f"/{type_name}_{api}", type_name)
            for attribute in prim.GetAttributes():
                if attribute.GetTypeName() != Sdf.ValueTypeNames.Opaque:
                    attribute.Set(attribute.GetTypeName().defaultValue)
            if api:
                prim.AddAppliedSchema(api)
            else:
                holder.CreateRelationship("physics:filteredPairs").AddTarget(prim.GetPath())
    stage.Save()
    assert rows_without_engine(file) == native_producer.comparable(native_producer.rows(file))


@pytest.mark.parametrize("name", ["ovstage_output_instancer", "vehicle_read_write", "volume_deformable_simple"])
def test_the_command_prints_what_the_reference_tool_prints(name):
    """The tests above decode both sides with our reader. The tool has its own."""
    file = stages.OVPHYSX / f"samples/data/{name}.usda"

    def prims(*command):
        return json.loads(subprocess.run([sys.executable, *command], capture_output=True, check=True).stdout)["prims"]

    theirs = prims(stages.shared("tools/reference.py"), "columns", file)
    for row in theirs.values():
        row.pop("omni:fabric:worldMatrix", None)
    assert prims("-m", "omni.ovstage_physics", "columns", file, "--json", "--device", "cpu") == theirs
