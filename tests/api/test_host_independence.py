"""The rows do not depend on the host's schema registry, and importing us does not change the host."""

import shutil
import subprocess
import sys

import pytest
import stages

from omni.ovstage_physics.populate.schemas import physics_schema_folders

pytestmark = pytest.mark.engine

PRINT_ROWS = """
import sys
from pxr import Plug, Usd
Plug.Registry().RegisterPlugins(sys.argv[2:])
from omni.ovstage_physics.populate.population import Population
for file in sys.argv[1].split(","):
    for path, row in sorted(Population(Usd.Stage.Open(file)).rows.items()):
        print(path, sorted(row.cells().items()))
body = Usd.SchemaRegistry().FindAppliedAPIPrimDefinition("PhysxRigidBodyAPI")
print(body and round(body.GetAttributeFallbackValue("physxRigidBody:angularDamping"), 3))
"""
FILES = [
    stages.OWN / "corners.usda",
    *(stages.OVPHYSX / f"samples/data/{name}.usda" for name in ("Ant", "vehicle_read_write", "particles_simple")),
]


def python(*arguments):
    return subprocess.run([sys.executable, "-c", *arguments], capture_output=True, text=True, check=True).stdout


def rows_and_host_damping(folders):
    *rows, damping = python(PRINT_ROWS, ",".join(map(str, FILES)), *map(str, folders)).splitlines()
    return rows, damping


@pytest.fixture
def another_version(tmp_path):
    """PhysX schemas with another fallback, an attribute that ours lack, and an API that brings in another."""
    folder = shutil.copytree(physics_schema_folders()[0], tmp_path / "PhysxSchema/resources")
    schema = folder / "generatedSchema.usda"
    text = schema.read_text()
    text = text.replace(
        "float physxRigidBody:angularDamping = 0.05",
        "float physxRigidBody:novelty = 1\n    float physxRigidBody:angularDamping = 0.7",
    )
    schema.write_text(
        text.replace('class "PhysxRigidBodyAPI" (', 'class "PhysxRigidBodyAPI" (\napiSchemas = ["PhysxForceAPI"]')
    )
    return folder


def test_rows_are_the_same_whichever_physx_schemas_are_registered(another_version):
    bare, ours, other = map(rows_and_host_damping, ([], physics_schema_folders(), [another_version]))
    assert (bare[1], ours[1], other[1]) == ("None", "0.05", "0.7")
    assert any("physxRigidBody:angularDamping" in row for row in bare[0])
    assert bare[0] == ours[0] == other[0]


def test_importing_the_package_loads_nothing_heavy():
    loaded = python("import sys, omni.ovstage_physics.cli.app; print(*sys.modules)").split()
    assert {"pxr", "warp", "ovphysx", "ovstage", "carb", "numpy"}.isdisjoint(loaded)


@pytest.mark.parametrize("first", ["import ovphysx, ovstage", "from pxr import Usd; Usd.SchemaRegistry()"])
def test_the_order_of_imports_does_not_matter_and_standard_output_stays_clean(first):
    script = f"""{first}
from omni.ovstage_physics import Simulation
with Simulation({str(stages.EXAMPLE)!r}, "cpu") as simulation:
    simulation.step(5)
    print(len(simulation.bodies()))"""
    assert python(script) == "6\n"


def test_a_batch_leaves_usd_to_its_workers():
    assert "pxr" not in python("import sys, omni.ovstage_physics.batch.run; print(*sys.modules)").split()
