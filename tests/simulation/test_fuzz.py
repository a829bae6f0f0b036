"""Generated stages. Seeded, and quick."""

import math

import pytest
import stage_editor
import stages
from hypothesis import given, settings
from hypothesis import strategies as st
from pxr import Sdf, Vt
from stage_editor import BODY, COLLIDER, MASS, ROOT

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.contract.harmful_values import harmful_rows
from omni.ovstage_physics.populate.kinds import kind_for
from omni.ovstage_physics.usd.open_stage import usd_diagnostics

pytestmark = [pytest.mark.engine, pytest.mark.slow]

TYPES = Sdf.ValueTypeNames
PATHS = ["/a", "/b", "/a/c", "/a/c/d", "/b/e"]
PRIM_TYPES = [
    "Xform",
    "Cube",
    "Sphere",
    "Capsule",
    "Cylinder",
    "Mesh",
    "Plane",
    "Material",
    "PointInstancer",
    "GeomSubset",
    "",
    "Nonsense",
]
PRIM_TYPES += [
    f"Physics{kind}" for kind in ("Joint", "RevoluteJoint", "PrismaticJoint", "FixedJoint", "CollisionGroup")
]
APIS = [
    BODY,
    COLLIDER,
    MASS,
    ROOT,
    "PhysicsMaterialAPI",
    "PhysicsMeshCollisionAPI",
    "PhysicsDriveAPI:angular",
    "PhysicsFilteredPairsAPI",
]
numbers = st.sampled_from([0.0, 1.0, -1.0, 0.3, 1e30, math.nan, math.inf, -math.inf])
triples = st.tuples(numbers, numbers, numbers)
values = st.one_of(
    st.tuples(st.just(TYPES.Float), numbers),
    st.tuples(st.just(TYPES.Double3), triples),
    st.tuples(st.just(TYPES.Int), st.integers(-2, 2)),
    st.tuples(st.just(TYPES.Token), st.sampled_from(["", "X", "convexHull", "nonsense"])),
    st.tuples(
        st.just(TYPES.IntArray), st.lists(st.sampled_from([-1, 0, 1, 2, 3, 5_000_000]), max_size=6).map(Vt.IntArray)
    ),
    st.tuples(st.just(TYPES.Point3fArray), st.lists(triples, max_size=4).map(Vt.Vec3fArray)),
    st.tuples(st.none(), st.lists(st.sampled_from([*PATHS, "/gone"]), max_size=2, unique=True)),
)
prims = st.tuples(
    st.sampled_from(PRIM_TYPES),
    st.lists(st.sampled_from(APIS), max_size=4, unique=True),
    st.lists(st.tuples(st.integers(0, 99), values), max_size=6),
    st.one_of(st.none(), st.sampled_from(PATHS)),
)


def author(layer, path, prim):
    """Any value on any property that the prim has, and references that may go round in a circle."""
    type_name, apis, opinions, reference = prim
    spec = Sdf.CreatePrimInLayer(layer, path)
    spec.specifier = Sdf.SpecifierDef
    spec.SetInfo("typeName", type_name)
    spec.SetInfo("apiSchemas", Sdf.TokenListOp.CreateExplicit(apis))
    if reference:
        spec.referenceList.explicitItems = [Sdf.Reference("", reference)]
    names = sorted(
        name for name in kind_for(type_name, tuple(apis)).properties if not name.startswith(("primvars", "xformOp"))
    )
    for index, (value_type, value) in opinions:
        name = [*names, "xformOp:scale", "xformOp:translate"][index % (len(names) + 2)]
        if name in spec.properties:
            spec.RemoveProperty(spec.properties[name])
        if value_type is None:
            Sdf.RelationshipSpec(spec, name).targetPathList.explicitItems = value
        else:
            Sdf.AttributeSpec(spec, name, value_type).default = value
        if name.startswith("xformOp") and "xformOpOrder" not in spec.properties:
            Sdf.AttributeSpec(spec, "xformOpOrder", TYPES.TokenArray).default = [name]


def bystander_stage():
    editor = stage_editor.Editor(stages.in_memory('def PhysicsScene "scene" {}'))
    editor.add("/bystander", "Sphere", BODY, "PhysxRigidBodyAPI", MASS, mass=1, at=(0, 0, 1000))
    return editor


def assert_the_rest_runs(simulation):
    assert not harmful_rows(simulation.rows)
    start = simulation.bodies()["/bystander"]["position"][2]
    simulation.step(3)
    assert start - 1 < simulation.bodies()["/bystander"]["position"][2] < start


@pytest.mark.filterwarnings("ignore::omni.ovstage_physics.EditWarning")
@settings(max_examples=60)
@given(st.lists(prims, min_size=5, max_size=5), st.lists(st.tuples(st.sampled_from(PATHS), prims), max_size=2))
def test_no_stage_stops_the_rest_from_running(first, edits):
    stage = bystander_stage().stage
    with usd_diagnostics():
        for path, prim in zip(PATHS, first, strict=True):
            author(stage.GetRootLayer(), path, prim)
        with Simulation(stage, "cpu") as simulation:
            for edit in edits:
                assert_the_rest_runs(simulation)
                author(stage.GetRootLayer(), *edit)
            assert_the_rest_runs(simulation)
            simulation.findings()
            for path in PATHS:
                simulation.inspect(path).to_dict()
