"""Whatever is done to a stage, ovstage ends up holding what a fresh population would write."""

from contextlib import suppress

import pytest
import stage_editor
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule
from pxr import Sdf, Tf, Usd, UsdGeom
from stage_editor import BODY, COLLIDER, MASS, ROOT

from omni.ovstage_physics import Simulation
from omni.ovstage_physics.engine.store.read import read_rows
from omni.ovstage_physics.model import names
from omni.ovstage_physics.plan.dangling_targets import dangling_rows
from omni.ovstage_physics.populate.notices import Notices
from omni.ovstage_physics.populate.population import Population
from omni.ovstage_physics.usd.open_stage import usd_diagnostics

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine, pytest.mark.slow]

SCENES = [
    (stage_editor.props, stage_editor.groups, stage_editor.variants),
    (stage_editor.plain_joints, stage_editor.articulations),
    (stage_editor.instances, stage_editor.variants, stage_editor.point_instancer),
    (stage_editor.instances, stage_editor.groups),
]
APIS = [
    BODY,
    COLLIDER,
    MASS,
    ROOT,
    "PhysicsMaterialAPI",
    "PhysxRigidBodyAPI",
    "PhysicsDriveAPI:angular",
    "GeomModelAPI",
]
TYPES = ["Xform", "Scope", "Cube", "Sphere", "Mesh", "Material", "GeomSubset", "PhysicsRevoluteJoint", ""]
VALUES = [
    *({"mass": mass} for mass in (0.5, 3, float("nan"))),
    *({"at": (x, 1, 2)} for x in (0, 5)),
    *({"scale": (s, s, 1)} for s in (0, 0.5, 2)),
    {"turn": (0, 30, 0)},
    {"kinematicEnabled": True},
    {"collisionEnabled": False},
    {"lowerLimit": -10},
    {"drive__targetPosition": 25},
    {"physxJoint__armature": 1},
]
RELATIONSHIPS = [
    names.BODY0,
    names.BODY1,
    names.PHYSICS_BINDING,
    "material:binding",
    "physics:filteredPairs",
    "collection:colliders:includes",
    "prototypes",
]
picks = st.integers(0, 10_000)


def stored(rows):
    return {
        path: {name: (cell.type, cell.value) for name, cell in row.cells().items() if name != names.AUTHORED_TYPE}
        for path, row in rows.items()
    }


class Edits:
    """Each takes integers to pick prims with, and does nothing if USD refuses."""

    def __init__(self, editor):
        self.editor, self.stage = editor, editor.stage
        self.layers = []

    def pick(self, number, among=lambda prim: True):
        prims = [prim for prim in self.stage.TraverseAll() if among(prim)]
        return prims[number % len(prims)] if prims else self.stage.DefinePrim("/spare")

    def set_value(self, a, b):
        self.editor.set(self.pick(a).GetPath(), **VALUES[b % len(VALUES)])

    def set_size(self, a, b):
        self.pick(a, lambda prim: prim.GetTypeName() == "Cube").CreateAttribute("size", Sdf.ValueTypeNames.Double).Set(
            0.1 + b % 3 / 4
        )

    def remove_property(self, a, b):
        prim = self.pick(a)
        if authored := [name for name in prim.GetAuthoredPropertyNames() if not name.startswith("xformOp:")]:
            prim.RemoveProperty(authored[b % len(authored)])

    def block(self, a, b):
        if authored := self.pick(a).GetAuthoredAttributes():
            authored[b % len(authored)].Block()

    def animate(self, a, b):
        attribute = self.editor.set(self.pick(a).GetPath(), at=(0, 0, 1)).GetAttribute("xformOp:translate")
        attribute.Set((0, 0, 1), 0)
        attribute.Set((b % 3, 0, 2), 24)

    def point_at(self, a, b):
        self.pick(a).CreateRelationship(RELATIONSHIPS[(a + b) % len(RELATIONSHIPS)]).SetTargets(
            [self.pick(b).GetPath()]
        )

    def apply_api(self, a, b):
        self.pick(a).AddAppliedSchema(APIS[b % len(APIS)])

    def remove_api(self, a, b):
        prim = self.pick(a)
        if applied := prim.GetPrimTypeInfo().GetAppliedAPISchemas():
            prim.RemoveAppliedSchema(applied[b % len(applied)])

    def retype(self, a, b):
        self.pick(a).SetTypeName(TYPES[b % len(TYPES)])

    def add(self, a, b):
        self.editor.add(f"{self.pick(a).GetPath()}/new{b % 2}", TYPES[b % len(TYPES)], *[COLLIDER, BODY][: b % 3])

    def remove(self, a, _):
        self.stage.RemovePrim(self.pick(a).GetPath())

    def move(self, a, b):
        prim, parent = self.pick(a), self.pick(b).GetPath() if b % 2 else Sdf.Path("/")
        edit = Sdf.BatchNamespaceEdit()
        edit.Add(prim.GetPath(), parent.AppendChild(f"moved{b % 5}"))
        if self.stage.GetRootLayer().CanApply(edit) is True:
            self.stage.GetRootLayer().Apply(edit)

    def toggle_active(self, a, _):
        (prim := self.pick(a)).SetActive(not prim.IsActive())

    def toggle_instancing(self, a, _):
        prim = self.pick(a, lambda prim: prim.HasAuthoredReferences() or prim.HasAuthoredPayloads())
        prim.SetInstanceable(not prim.IsInstanceable())

    def refer(self, a, b):
        source = self.pick(b, lambda prim: prim.IsAbstract() and prim.GetParent().IsPseudoRoot())
        self.editor.instance(f"{self.pick(a, lambda prim: not prim.IsAbstract()).GetPath()}/copy", source.GetPath())

    def edit_a_source(self, a, b):
        self.editor.add(f"{self.pick(a, Usd.Prim.IsAbstract).GetPath()}/part", "Cube", *[COLLIDER][: b % 2])

    def select_variant(self, a, b):
        self.pick(a, Usd.Prim.HasVariantSets).GetVariantSet("size").SetVariantSelection(("large", "small")[b % 2])

    def toggle_payload(self, a, _):
        prim = self.pick(a, lambda prim: prim.HasAuthoredPayloads() and prim.IsActive())
        prim.Unload() if prim.IsLoaded() else prim.Load()

    def add_sublayer(self, a, b):
        self.layers.append(layer := Sdf.Layer.CreateAnonymous())
        spec = Sdf.CreatePrimInLayer(layer, self.pick(a).GetPath())
        spec.SetInfo("apiSchemas", Sdf.TokenListOp.Create(prependedItems=[APIS[b % len(APIS)]]))
        self.stage.GetSessionLayer().subLayerPaths.append(layer.identifier)

    def toggle_muting(self, a, _):
        if self.layers:
            identifier = self.layers[a % len(self.layers)].identifier
            (self.stage.UnmuteLayer if self.stage.IsLayerMuted(identifier) else self.stage.MuteLayer)(identifier)

    def set_metadata(self, a, b):
        UsdGeom.SetStageMetersPerUnit(self.stage, (1, 0.5)[a % 2]) if b % 2 else UsdGeom.SetStageUpAxis(
            self.stage, "YZ"[a % 2]
        )


KINDS = [
    name
    for name in vars(Edits)
    if name not in ("pick", "__init__") and callable(getattr(Edits, name)) and name[0] != "_"
]


def apply(edits, batch):
    for kind, a, b in batch:
        with suppress(Tf.ErrorException):
            getattr(edits, kind)(a, b)


def assert_in_step(simulation):
    fresh = Population(simulation.stage)
    fresh.update(Notices(), simulation._pipeline.synchroniser.population.time)
    held = {*simulation._pipeline.synchroniser.admission.held, *dangling_rows(fresh.rows)}
    in_ovstage, wanted = stored(read_rows(simulation.ovstage, simulation.ordinal)), stored(fresh.rows)
    for expected, excused in ((stored(simulation.rows), ()), (wanted, held)):
        for path in sorted((in_ovstage.keys() | expected.keys()).difference(excused)):
            assert in_ovstage.get(path) == expected.get(path), path


class LiveStage(RuleBasedStateMachine):
    simulation = None

    @initialize(exhibits=st.sampled_from(SCENES))
    def start(self, exhibits):
        self.edits = Edits(stage_editor.build(*exhibits))
        self.simulation = Simulation(self.edits.stage, "cpu")

    @rule(
        batch=st.lists(st.tuples(st.sampled_from(KINDS), picks, picks), min_size=1, max_size=4), steps=st.integers(0, 2)
    )
    def edit_and_sync(self, batch, steps):
        with usd_diagnostics():
            apply(self.edits, batch)
            self.simulation.sync()
            assert_in_step(self.simulation)
            self.simulation.step(steps)

    def teardown(self):
        if self.simulation:
            self.simulation.close()


TestLiveStage = LiveStage.TestCase
TestLiveStage.settings = settings(max_examples=20, stateful_step_count=15)
