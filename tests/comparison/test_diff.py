"""`diff`: what is no change, and what each physical edit is called."""

import json
import os
import random
import shutil
import subprocess
import sys
from contextlib import closing

import pytest
import stages
from commands import command
from pxr import Sdf, Usd
from stage_editor import BODY, COLLIDER, MASS, Editor

from omni.ovstage_physics import Change, DiffResult, diff, open_stage
from omni.ovstage_physics.comparison.diff import Side, changes_between
from omni.ovstage_physics.report.diff_text import diff_markdown
from omni.ovstage_physics.simulation.pipeline import Pipeline

pytestmark = pytest.mark.engine

ARM, TOP = "/World/arm", "/World/crates/top"
ELBOW, FORE = f"{ARM}/elbow", f"{ARM}/fore"
CRATES = [f"/World/crates/{name}" for name in ("bottom", "middle", "top")]
STIFFNESS, INERTIA = "drive:angular:physics:stiffness", "physics:diagonalInertia"


def changes(old, new):
    def side(stage):
        with closing(Pipeline.load(stage, "cpu", "resolved", False)) as pipeline:
            return Side.of(pipeline)

    return changes_between(side(old), side(new))[0]


def copy_of(stage):
    layer = Sdf.Layer.CreateAnonymous()
    layer.TransferContent(stage.Flatten())
    return Usd.Stage.Open(layer)


def example(edit=lambda e: None):
    editor = Editor(Usd.Stage.Open(Sdf.Layer.OpenAsAnonymous(str(stages.EXAMPLE))))
    edit(editor)
    return editor.stage


def reordered(e):
    e.stage.GetPrimAtPath(ARM).SetChildrenReorder(["elbow", "fore", "shoulder", "base"])


def uninstanced(e):
    for crate in CRATES:
        e.stage.GetPrimAtPath(f"{crate}/shape").SetInstanceable(False)


def in_other_ops(e):
    e.set("/World/crates", at=(0, 0, 0))
    for level, crate in enumerate(CRATES):
        e.set(crate, at=(0.55, 0.55, 0.1 + 0.2 * level))


NO_CHANGES = {
    "reordered": reordered,
    "uninstanced": uninstanced,
    "moved to the children": in_other_ops,
    "an authored default": lambda e: e.set(FORE, rigidBodyEnabled=True, collisionEnabled=True, velocity=(0, 0, 0)),
    "an API with its defaults": lambda e: e.set(FORE, "PhysxRigidBodyAPI", "PhysxCollisionAPI"),
    "gravity written out": lambda e: e.set("/World/scene", gravityDirection=(0, 0, -1), gravityMagnitude=9.81),
    "a density that the mass overrides": lambda e: e.set(FORE, density=5),
    "a visual": lambda e: e.add(f"{FORE}/paint", "Sphere"),
    "a material that nothing has": lambda e: e.add("/World/ice", "Material", "PhysicsMaterialAPI", staticFriction=0),
}
EDITS = {
    "mass": (lambda e: e.set(FORE, mass=3), {(FORE, "physics:mass"), (FORE, INERTIA)}),
    "inertia": (lambda e: e.set(TOP, diagonalInertia=(0.01, 0.01, 0.01)), {(TOP, INERTIA)}),
    "gain": (lambda e: e.set(ELBOW, drive__stiffness=1), {(ELBOW, STIFFNESS)}),
    "limit": (lambda e: e.set(ELBOW, lowerLimit=-20), {(ELBOW, "physics:lowerLimit")}),
    "axis": (lambda e: e.set(ELBOW, axis="Y"), {(ELBOW, "physics:axis")}),
    "frame": (lambda e: e.set(ELBOW, localPos0=(0.3, 0, 0)), {(ELBOW, "physics:localPos0"), (FORE, "position")}),
    "friction": (lambda e: e.set("/World/rubber", staticFriction=1.5), {("/World/rubber", "physics:staticFriction")}),
    "radius": (lambda e: e.set(FORE, radius=0.06), {(FORE, "radius"), (FORE, INERTIA)}),
    "place": (lambda e: e.set(TOP, at=(1, 0, 0.5)), {(TOP, "position")}),
    "gravity": (lambda e: e.set("/World/scene", gravityMagnitude=1.6), {("/World/scene", "gravity")}),
    "added": (lambda e: e.add("/World/ball", "Sphere", BODY, COLLIDER, MASS, at=(5, 0, 1)), {("/World/ball", "added")}),
    "removed": (lambda e: e.remove(TOP), {(TOP, "removed"), (f"{TOP}/shape/box", "removed")}),
    "a link renamed": (lambda e: e.rename(FORE, f"{ARM}/hand"), {(f"{ARM}/hand", "renamed")}),
    "a robot renamed": (lambda e: e.rename(ARM, "/World/robot"), {("/World/robot", "renamed")}),
}


@pytest.mark.parametrize("name", NO_CHANGES)
def test_another_way_to_write_it_is_no_change(name):
    assert changes(example(), example(NO_CHANGES[name])) == []


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_named_with_what_follows_from_it_and_nothing_else(name):
    edit, expected = EDITS[name]
    assert {change[:2] for change in changes(example(), example(edit))} == expected


def test_the_largest_change_is_first_and_has_its_unit():
    def edit(e):
        e.set(ELBOW, lowerLimit=-119, drive__stiffness=0.5)

    assert changes(example(), example(edit)) == [
        (ELBOW, STIFFNESS, 3, 0.5, "N*m/deg"),
        (ELBOW, "physics:lowerLimit", -120, -119, "deg"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["anymal_c", "shadow_hand", "humanoid", "fourbar", "tendons", "vehicle_wizard"])
def test_a_real_asset_equals_its_flattened_copy_until_one_value_is_edited(name):
    stage = open_stage(stages.shared_asset(name))
    copy = copy_of(stage)
    assert changes(stage, copy) == []
    masses = [prim.GetAttribute("physics:mass") for prim in copy.Traverse() if prim.HasAPI(MASS)]
    if weighed := [mass for mass in masses if mass.Get() and mass.GetPrim().HasAPI(BODY)]:
        mass = random.Random(name).choice(weighed)
        mass.Set(2 * mass.Get())
        found = {change[:2] for change in changes(stage, copy)}
        assert found - {(str(mass.GetPrimPath()), INERTIA)} == {(str(mass.GetPrimPath()), "physics:mass")}


def test_findings_tests_and_motion_follow_a_renamed_robot():
    def edit(e):
        e.set(f"{ARM}/shoulder", drive__maxForce=0.001)
        e.rename(ARM, "/World/robot")

    result = diff(example(), example(edit), device="cpu")
    (robot,) = result.robots
    assert robot.path == "/World/robot" and robot.distance > 0.5
    assert [outcome.partition(":")[0] for outcome in robot.tests["range"]] == ["pass", "fail"]
    assert [one.prim for one in result.new_findings if one.severity != "info"] == ["/World/robot/shoulder"]
    assert result.gone_findings == [] and json.dumps(result.to_dict(), allow_nan=False)


def test_a_changed_finding_is_never_called_no_change():
    result = diff(example(), example(lambda e: e.set(FORE, physics__mas=3.0)), device="cpu")
    assert not result.changes and result.new_findings
    assert next(diff_markdown(result, False)) == "**The engine is given the same values, but the findings differ.**"


def test_markdown_keeps_a_value_as_text():
    result = DiffResult([Change("/a_b", "physics:axis", "X", "<b>|@team [x](http://y)")], [], [], [], "m")
    row = list(diff_markdown(result, False))[-1]
    assert row == r"| /a\_b | physics:axis | X → \<b\>\|@<!-- -->team \[x\](http:<!-- -->//y) |"


@pytest.mark.slow
def test_the_command_serves_as_git_s_difftool(tmp_path):
    def git(*arguments):
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
        return subprocess.run(["git", *identity, *arguments], cwd=tmp_path, capture_output=True, text=True).stdout

    shutil.copy(stages.EXAMPLE, tmp_path / "arm.usda")
    git("init"), git("add", "."), git("commit", "-m", "An arm")
    open_stage(stages.FAULTY).Export(str(tmp_path / "arm.usda"))
    git("config", "difftool.physics.cmd", f'{sys.executable} -m omni.ovstage_physics diff "$LOCAL" "$REMOTE"')
    shown = git("difftool", "--tool", "physics", "--no-prompt", "--", "*.usd*")
    assert "0.5 → 8 kg" in shown and "joint-limit-one-sided" in shown


@pytest.mark.slow
def test_exit_statuses(tmp_path):
    example().Export(str(binary := tmp_path / "arm.usdc"))
    same, added = command("diff", stages.EXAMPLE, binary), command("diff", os.devnull, binary, "--json")
    assert (same.returncode, same.stdout) == (0, "No physical change.\n")
    assert added.returncode == 1 and "added" in {change["what"] for change in json.loads(added.stdout)["changes"]}
    torn = command("diff", shutil.copy(stages.FAULTY, tmp_path), os.devnull)
    assert "is compared without" in torn.stderr and stages.EXAMPLE.name in torn.stderr
    missing = command("diff", binary, tmp_path / "gone.usda")
    assert missing.returncode == 2 and "gone.usda does not exist" in missing.stderr
