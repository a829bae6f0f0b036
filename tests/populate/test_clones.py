"""Rows that are copied from a clone's family are the rows that reading it would give."""

import pytest
import stage_editor
from pxr import Sdf
from stage_editor import COLLIDER

from omni.ovstage_physics.populate import clones
from omni.ovstage_physics.populate.notices import Watcher
from omni.ovstage_physics.populate.population import Population

pytestmark = pytest.mark.engine


def fleet():
    e = stage_editor.build(stage_editor.instances)
    e.add("/rubber", "Material", "PhysicsMaterialAPI")
    e.stage.CreateClassPrim("/Robot")
    stage_editor.arm(e, "/Robot/arm", 0)
    e.add("/Robot/grip", "Material", "PhysicsMaterialAPI")
    e.set("/Robot/arm/fore/shape", material="/Robot/grip")
    e.add("/Robot/arm/fore/decal", "Cube")
    e.add("/Robot/group", "PhysicsCollisionGroup", collection__colliders__includes="/Robot/arm /floor")
    for finger in range(4):
        e.instance(f"/Robot/arm/fore/finger{finger}", "/Pallet")
    for index in range(6):
        e.add(f"/envs/env{index}", "Xform", at=(0, 9 * index, 0)).GetReferences().AddInternalReference("/Robot")
    return e


def offset_in_time(e):
    mass = e.stage.GetAttributeAtPath("/Robot/arm/base.physics:mass")
    mass.Set(1, 0), mass.Set(9, 10)
    e.stage.GetPrimAtPath("/envs/env4").GetReferences().SetReferences(
        [Sdf.Reference("", "/Robot", Sdf.LayerOffset(-5))]
    )


TWISTS = {
    "none": lambda e: None,
    "an override inside one": lambda e: e.set("/envs/env4/arm/base", mass=7),
    "a part of one switched off": lambda e: e.stage.OverridePrim("/envs/env4/arm/upper").SetActive(False),
    "a material bound on one": lambda e: e.set("/envs/env4", material="/rubber"),
    "a material bound above all": lambda e: e.set("/envs", material="/rubber"),
    "a collider on one": lambda e: e.set("/envs/env4", COLLIDER),
    "a target inside one": lambda e: e.set("/floor", filteredPairs="/envs/env4/arm/fore/decal"),
    "a target inside both samples": lambda e: e.set(
        "/floor", filteredPairs="/envs/env0/arm/fore/decal /envs/env1/arm/fore/decal"
    ),
    "the source points at the first": lambda e: e.set("/Robot/arm/base", filteredPairs="/envs/env0/arm/fore"),
    "one is an instance": lambda e: e.stage.GetPrimAtPath("/envs/env4").SetInstanceable(True),
    "all are instances": lambda e: [
        each.SetInstanceable(True) for each in e.stage.GetPrimAtPath("/envs").GetChildren()
    ],
    "one is offset in time": offset_in_time,
}


def cells(population):
    return {path: row.cells() for path, row in population.rows.items()}


@pytest.mark.parametrize("twist", TWISTS)
def test_copies_equal_readings_before_and_after_edits(monkeypatch, twist):
    TWISTS[twist](e := fleet())
    copied, watcher = Population(e.stage), Watcher(e.stage)
    monkeypatch.setattr(clones, "_SAMPLES", 10**9)
    assert cells(copied) == cells(Population(e.stage))
    e.unapply("/Robot/grip", "PhysicsMaterialAPI")
    e.remove("/Robot/arm/upper", "/envs/env0", "/envs/env5")
    copied.update(watcher.take(), copied.time)
    assert cells(copied) == cells(Population(e.stage))


def test_most_clones_are_not_read():
    assert [len(paths) for template, paths in Population(fleet().stage)._copies if template.root == "/envs/env0"] == [4]
