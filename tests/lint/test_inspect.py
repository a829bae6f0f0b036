"""`inspect` and `explain` on USD stages, from Python and from the command line."""

import io
import json
import math

import pytest
import stages
from commands import command, document
from pxr import Sdf, Usd
from rich.console import Console

from omni.ovstage_physics import InputError
from omni.ovstage_physics.lint import ledger
from omni.ovstage_physics.model import names
from omni.ovstage_physics.report.terminal.inspection import inspection

pytestmark = pytest.mark.engine

PRIMS = f"""
def Cube "box" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxJointAPI"]) {{
    float physics:mass = 0.5
    float physxJoint:armature = 2
    string mjc:group = "[bold]\\x1b[2J"
    vector3f physics:angularVelocity = (180, 0, 0)
}}
def Xform "plain" (apiSchemas = ["PhysicsMassAPI"]) {{ float physics:mass = 3\n}}
def Xform "off" (active = false) {{ def Cube "below" ({stages.SOLID}) {{}}\n}}
"""


def shown(found, everything=False):
    console = Console(file=io.StringIO(), width=200)
    for part in inspection(found, everything):
        console.print(part)
    return console.file.getvalue()


def test_each_source_of_a_column(simulate):
    found = simulate(PRIMS).inspect("/box").to_dict()
    columns = found["columns"]
    expected = {
        "present": True,
        "value": 2,
        "source": "fallback",
        "raw_fallback": 2,
        "parser_default": 1,
        "effective": 2,
        "diverges": True,
    }
    assert columns["size"].items() >= expected.items()
    assert (columns["physics:mass"]["source"], columns["physics:mass"]["inert"]) == (
        "authored",
        "PhysicsMassAPI is not applied",
    )
    assert found["engine"]["mass"] == pytest.approx(8000)
    assert columns["physxRigidBody:sleepThreshold"]["source"] == "producer"
    assert columns["physics:simulationOwner"]["source"] == "absent"
    assert [columns["physxJoint:armature"][key] for key in ("present", "source", "value")] == [False, "dropped", 2]
    assert columns["physics:angularVelocity"]["radians"] == pytest.approx([math.pi, 0, 0])
    assert found["dropped_schemas"] == ["PhysxJointAPI"]


def test_the_terminal_leads_with_surprises_and_folds_the_rest(simulate):
    found = simulate(PRIMS).inspect("/box")
    brief, full = shown(found), shown(found, everything=True)
    assert brief.index("physics:mass = 0.5 kg") < brief.index("Engine") < brief.index("Derived")
    assert "180, 0, 0] deg/s ([3.14159, 0, 0] rad/s)" in brief
    assert "physics:startsAsleep" not in brief and "physics:startsAsleep" in full
    assert r"[bold]\x1b[2J" in brief


def test_the_strongest_layer_is_named(simulate):
    simulation = simulate(stages.EXAMPLE)
    stage = simulation.stage
    with Usd.EditContext(stage, stage.GetSessionLayer()):
        stage.GetAttributeAtPath("/World/arm/upper.physics:mass").Set(4)
    columns = simulation.inspect("/World/arm/upper").columns
    assert (columns["physics:mass"].value, columns["physics:mass"].layer) == (4, stage.GetSessionLayer().identifier)
    assert columns["radius"].layer == columns["omni:xform"].layer == stage.GetRootLayer().identifier


def test_an_instanced_collider_has_its_prototypes_geometry(simulate):
    simulation = simulate(stages.EXAMPLE, mode="authored")
    path = "/World/crates/top/shape/box"
    found = simulation.inspect(path)
    assert found.columns["size"].value == simulation.stage.GetPrimAtPath(path).GetAttribute("size").Get()
    assert (found.derived["body"], found.engine["built"], found.findings) == ("/World/crates/top", True, ())


def test_prims_without_a_row_say_why(simulate):
    simulation = simulate(PRIMS)
    plain = simulation.inspect("/plain")
    assert "PhysicsMassAPI only adds" in plain.no_row and plain.columns["physics:mass"].source == "dropped"
    assert "inactive" in simulation.inspect("/off").no_row
    assert "/off is inactive" in simulation.inspect("/off/below").no_row


@pytest.mark.parametrize("path", ["/bxo", "box", "/World/box", "/box.size", "/box/"])
def test_an_unknown_path_gets_the_nearest(simulate, path):
    with pytest.raises(InputError, match="nearest: /box"):
        simulate(PRIMS).inspect(path)


def test_a_family_outside_the_contract_says_so(simulate):
    found = simulate('def Capsule "it" (apiSchemas = ["PhysxCharacterControllerAPI"]) {}').inspect("/it")
    column = found.columns["physxCharacterController:stepOffset"]
    assert (column.parser_default, column.note) == (None, "no parser default is recorded")
    assert column.raw_fallback == column.value == 0.5


def test_an_edit_rechecks_only_what_it_touched(simulate, monkeypatch):
    simulation = simulate(
        "\n".join(f'def Cube "c{index}" ({stages.SOLID}) {{}}' for index in range(5)), mode="authored"
    )
    assert {len(finding.prims) for finding in simulation.findings()} == {5}
    checked, recheck = [], ledger.Ledger._recheck
    monkeypatch.setattr(
        ledger.Ledger, "_recheck", lambda self, prim, rules: checked.append(prim.path) or recheck(self, prim, rules)
    )
    simulation.stage.GetPrimAtPath("/c1").CreateAttribute("size", Sdf.ValueTypeNames.Double).Set(1)
    simulation.stage.RemovePrim("/c2")
    found = {finding.id: finding.prims for finding in simulation.findings()}
    assert found["cube-size-absent"] == ("/c0", "/c3", "/c4")
    assert sorted(checked) == ["/", "/c1", "/c2"]


@pytest.mark.parametrize("robot", ["example", "anymal_c", "shadow_hand", "humanoid", "robotiq_2f85"])
def test_real_robots_trip_no_recorded_rule_and_every_kind_of_row_can_be_shown(simulate, robot):
    file = stages.EXAMPLE
    if robot != "example":
        file = stages.shared("assets") / json.loads(stages.shared("assets/index.json").read_text())[robot]["entry"]
    simulation = simulate(file)
    assert [finding for finding in simulation.findings() if finding.recorded and finding.severity != "info"] == []
    for table in simulation.rows.tables():
        found = simulation.inspect(table.paths[0])
        assert found.path in shown(found)
        json.dumps(found.to_dict(), allow_nan=False)
        if found.type in names.JOINT_TYPES and found.engine["built"]:
            assert found.derived["in_articulation"] == (found.engine["built_as"] == ["articulation joint"])


def test_the_command_prints_json_and_exits_1_on_an_error(tmp_path):
    file = tmp_path / "scene.usda"
    file.write_text(stages.usda('def PhysicsScene "s" { float physics:gravityMagnitude = -inf\n}'))
    found = document("inspect", file, "/s", "--device", "cpu", status=1)
    assert found.keys() >= {"path", "type", "schemas", "columns", "derived", "engine", "findings"}
    gravity = found["columns"]["physics:gravityMagnitude"]
    assert (gravity["raw_fallback"], gravity["effective"]) == ("-inf", pytest.approx(9.81))
    assert "kept from the engine" in gravity["surprise"]
    assert [(each["id"], each["file"]) for each in found["findings"]] == [("gravity-unresolved", str(file))]


def test_the_command_names_the_file_and_the_nearest_prim():
    result = command("inspect", stages.EXAMPLE, "/World/elbow", "--device", "cpu")
    assert result.returncode == 2
    assert stages.EXAMPLE.name in result.stderr and "/World/arm/elbow" in result.stderr


def test_explain():
    assert "Write size" in command("explain", "cube-size-absent").stdout
    assert document("explain", "joint-frame-default-flipped")["can_affect_a_stage"] is False
    misspelt = command("explain", "cube-size")
    assert misspelt.returncode == 2 and "cube-size-absent" in misspelt.stderr
