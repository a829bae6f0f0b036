"""Nothing that was not judged reads as healthy, and a robot is judged alike whatever is around it."""

import pytest
import workshop
from fault_kinds import DRIVE
from faults import checked, serious, with_fault
from pxr import Sdf, Usd, UsdGeom
from workshop import Shop

from omni.ovstage_physics import apply_repair, check
from omni.ovstage_physics.diagnose import examination

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]


def among_props(shop):
    shop.box("/shelf", (30, 30, 0.5), (25, 0, -0.25))
    for index in range(300):
        side = 0.1 + index / 2000
        shop.body(f"/prop{index}", 1 + index / 100, (12 + index % 20, index // 20 - 8, side / 2), (side,) * 3)


def beside_a_wall(shop):
    shop.box("/wall", (0.2, 6, 3), (4, 0, 1.5))


def beside_a_picture(shop):
    UsdGeom.Cube(shop.place("/picture", (50, 0, 0), "Cube")).CreateSizeAttr(0.01)


@pytest.mark.parametrize("surround", [among_props, beside_a_wall, beside_a_picture])
def test_a_robot_with_no_floor_gets_the_same_finding_whatever_is_around_it(surround):
    stage = with_fault("legs_too_weak")[0]
    stage.RemovePrim("/floor")
    (alone,) = checked(stage, 60)
    surround(Shop(stage=stage))
    result = check(stage, device="cpu")
    assert [(one.id, set(one.prims)) for one in serious(result.findings)] == [(alone.id, set(alone.prims))]
    assert result.coverage.watched == result.coverage.of and not result.coverage.skipped


def test_bodies_that_differ_only_in_their_material_are_judged_apart():
    shop = Shop()
    for name, y, friction in (("grippy", 0, 0.9), ("slick", 2, 0.01)):
        workshop.gripper(own := Shop())
        shop.place(f"/{name}", (0, y, 0))
        for part in ("gripper", "block", "rubber"):
            shop.stage.DefinePrim(f"/{name}/{part}").GetReferences().AddReference(
                own.stage.GetRootLayer().identifier, f"/{part}"
            )
        shop.set(f"/{name}/gripper/mount", "physics:body0", [f"/{name}"])
        shop.material(f"/{name}/rubber", friction, f"/{name}/gripper", f"/{name}/block")
    found = [(one.id, one.prims) for one in checked(shop.stage, 60) if one.time is not None]
    assert found == [("friction-too-low", ("/slick/rubber",))]


def test_ignoring_a_finding_brings_no_other():
    stage = with_fault("limits_swapped")[0]
    assert [one.id for one in checked(stage, 60)] == ["value-invalid"]
    assert checked(stage, 60, ignore="value-invalid") == []


@pytest.mark.slow
def test_a_chain_of_520_links_is_watched():
    (shop := Shop()).robot("/chain", articulated=False)
    for index in range(520):
        shop.body(f"/chain/l{index}", 1, (index * 0.01, 0, 0.004), (0.008,) * 3)
        if index:
            shop.joint(f"/chain/j{index}", "Revolute", f"/chain/l{index - 1}", f"/chain/l{index}", "Y")
    assert check(shop.stage, device="cpu").coverage.watched == 520


@pytest.mark.parametrize("fault", ["vast_thin_floor", "sticky_skid", "faceted_wheels", "base_left_loose"])
def test_a_proposal_stays_inside_the_default_prim(fault):
    inner, stage = with_fault(fault)[0], Usd.Stage.CreateInMemory()
    UsdGeom.SetStageUpAxis(stage, "Z")
    UsdGeom.SetStageMetersPerUnit(stage, 1)
    stage.SetDefaultPrim(stage.DefinePrim("/World", "Xform"))
    layer = stage.GetRootLayer()
    for prim in inner.GetPseudoRoot().GetChildren():
        Sdf.CopySpec(inner.GetRootLayer(), prim.GetPath(), layer, f"/World{prim.GetPath()}")
    for prim in stage.Traverse():
        for link in prim.GetAuthoredRelationships():
            link.SetTargets([one if one.HasPrefix("/World") else f"/World{one}" for one in link.GetTargets()])
    (finding,) = checked(stage, 60)
    assert finding.proposal and all(opinion.prim.startswith("/World/") for opinion in finding.proposal)
    apply_repair(stage, finding.proposal)
    assert checked(stage, 60) == []


def test_a_stage_that_is_too_large_to_watch_gets_a_warning(monkeypatch):
    monkeypatch.setattr(examination, "MOST_WATCHED", 3)
    result = check(with_fault("effort_too_low")[0], device="cpu")
    assert [one.id for one in serious(result.findings)] == ["diagnosis-cut-short"]
    assert result.to_dict()["coverage"] | {"skipped": 0} == {"watched": 0, "of": 4, "under": "", "skipped": 0}
    assert "over 3 bodies" in str(result.coverage)


def test_an_arm_that_holds_still_and_sinks_at_full_reach_is_not_called_clean():
    workshop.arm(shop := Shop())
    shop.drive("/arm/shoulder", 30, 2, 14, target=-85)
    shop.drive("/arm/elbow", 8, 0.3, 30)
    shop.set("/arm/shoulder", "state:angular:physics:position", -85.0, "PhysicsJointStateAPI:angular")
    (finding,) = checked(shop.stage, 60)
    assert (finding.prim, finding.column) == ("/arm/shoulder", f"{DRIVE}maxForce")
    assert "its servos were moved" in finding.message
