"""Judging props by column gives the findings of judging each."""

import random

import pytest
import scenes
from pxr import Gf, Sdf, Usd, UsdGeom, UsdPhysics

from omni.ovstage_physics.lint import ledger
from omni.ovstage_physics.lint.props import props_of

pytestmark = [pytest.mark.engine, pytest.mark.filterwarnings("ignore")]
TYPES = Sdf.ValueTypeNames


def attribute(name, usd_type, *values):
    return lambda prim, pick: prim.CreateAttribute(name, usd_type).Set(pick(values))


def scaled(prim, pick):
    scales = [(1, 1, 1), (2, 2, 2), (1, 1.0002, 1), (1, 3, 1), (-1, 1, 1), (0, 1, 1), (0.01,) * 3, (40, 40, 40)]
    UsdGeom.Xformable(prim).AddScaleOp().Set(pick(scales))


def turned(prim, pick):
    prim.GetAttribute("xformOp:orient").Set(Gf.Quatf(Gf.Rotation((1, 2, 3), pick([0, 0.002, 40])).GetQuat()))


def sized(prim, pick):
    prim.GetAttribute("size" if prim.IsA(UsdGeom.Cube) else "radius").Set(pick([0.2, 0.3, 0.01, 0.02, 9, -1, 0]))


def joined(prim, pick):
    if pick([0, 0, 0, 1]):
        joint = UsdPhysics.FixedJoint.Define(prim.GetStage(), f"{prim.GetPath()}_joint")
        joint.CreateBody1Rel().SetTargets([prim.GetPath()])


def with_a_visual(prim, pick):
    if pick([0, 0, 1]):
        UsdGeom.Cube.Define(prim.GetStage(), prim.GetPath().AppendChild("look")).AddTranslateOp().Set((9, 0, 0))


EDITS = [
    scaled,
    turned,
    sized,
    joined,
    with_a_visual,
    attribute("physics:mass", TYPES.Float, 1, 2, 0, -1, 1e-4, 4e3, 1e6, float("nan"), float("inf")),
    attribute("physics:density", TYPES.Float, 500, 900, 0, 1e7),
    attribute("physics:diagonalInertia", TYPES.Float3, (0.02, 0.02, 0.02), (1, 1, 5)),
    attribute("physics:centerOfMass", TYPES.Point3f, (0, 0, 0.3)),
    attribute("physics:kinematicEnabled", TYPES.Bool, False, False, True),
    attribute("physics:mas", TYPES.Float, 0, 3),
    attribute("physxRigidBody:linearDamping", TYPES.Float, 0, 3),
    lambda prim, pick: prim.GetRelationship("material:binding:physics").SetTargets([pick(["/World/m0", "/gone"])]),
]


@pytest.mark.parametrize("edit", range(len(EDITS)))
def test_the_findings_are_those_of_asking_each_prop(edit, tmp_path, simulate, monkeypatch):
    stage, rng = Usd.Stage.Open(str(scenes.props(tmp_path, 204))), random.Random(edit)
    stage.SetEditTarget(stage.GetSessionLayer())
    for prim in [prim for prim in stage.Traverse() if prim.HasAPI(UsdPhysics.RigidBodyAPI)]:
        if (number := int(prim.GetName()[1:])) >= 24:
            prim.SetActive(False)
            continue
        prim.GetRelationship("material:binding:physics").SetTargets(["/World/m0"])
        for own in {edit, 1, 5 if edit in (7, 8) else edit} if number >= 6 else ():
            EDITS[own](prim, rng.choice)
    UsdGeom.Xformable(stage.GetPrimAtPath("/World/g1")).AddScaleOp().Set((1, 1 + edit % 2, 1))
    UsdPhysics.RigidBodyAPI.Apply(stage.GetPrimAtPath("/World/g2"))
    sim = simulate(stage)
    monkeypatch.setattr("omni.ovstage_physics.lint.props._FEWEST", 2)
    by_column, evidence = sim.findings(), sim._pipeline.diagnosis.stage_context()
    evidence.prefetch(None)
    assert sum(len(props.paths) for props in props_of(evidence)) > 10
    monkeypatch.setattr(ledger, "props_of", lambda stage: ())
    sim._pipeline.diagnosis.invalidate(["/"])
    assert by_column == sim.findings()
