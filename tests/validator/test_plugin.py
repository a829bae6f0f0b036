"""Our rule in the real usd-validation-nvidia."""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import stages
from pxr import Usd

pytestmark = [pytest.mark.engine, pytest.mark.slow]


@pytest.fixture(autouse=True)
def validator():
    if not find_spec("usd_validation_nvidia"):
        stages.unavailable("usd-validation-nvidia is not installed")


@pytest.fixture
def copy(tmp_path):
    shutil.copy(stages.EXAMPLE, tmp_path)
    return shutil.copy(stages.FAULTY, tmp_path)


def validate(*arguments):
    line = [Path(sys.executable).with_name("nvidia_usd_validate"), "--category", "OvstagePhysics", *arguments]
    done = subprocess.run(line, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_the_command_reports_our_findings_and_applies_a_fix_to_a_copy(copy):
    assert "locks the joint" in (said := validate("--fix", copy)) and "PhysicsMassAPI is not applied" in said
    stage = Usd.Stage.Open(copy)
    assert stage.GetPrimAtPath("/World/crates/top").HasAPI("PhysicsMassAPI")


def test_unsaved_edits_count_and_the_settings_hold(tmp_path, copy):
    import usd_validation_nvidia as validation

    from omni.ovstage_physics.validator.plugin import OvstagePhysicsChecker

    (tmp_path / "ovstage-physics.toml").write_text('steps = 0\nignore = ["attribute-without-api"]')
    stage = Usd.Stage.Open(copy)
    stage.GetAttributeAtPath("/World/arm/shoulder.physics:upperLimit").Set(float("inf"))
    engine = validation.ValidationEngine(init_rules=False)
    engine.enable_rule(OvstagePhysicsChecker)
    issues = [one for one in engine.validate(stage).issues() if one.severity is not validation.IssueSeverity.INFO]
    one_sided = [str(one.at.path) for one in issues if one.code == "joint-limit-one-sided"]
    assert sorted(one_sided) == ["/World/arm/elbow", "/World/arm/shoulder"]
    assert "attribute-without-api" not in {one.code for one in issues}


def test_loading_it_loads_neither_the_rules_nor_the_engine():
    script = "import sys, omni.ovstage_physics.validator.plugin as it; it.plugin.on_startup(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"ovphysx", "ovstage", "omni.ovstage_physics.rules"}.isdisjoint(loaded)
