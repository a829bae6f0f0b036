"""The extension in the real Kit kernel."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import stages
from headless_ui import require, ui_environment
from playing import upright_arm

from omni.ovstage_physics import __version__

pytestmark = [pytest.mark.engine, pytest.mark.kit, pytest.mark.slow]


@pytest.fixture
def in_kit(tmp_path):
    require("omniverse-kit", "it needs Python 3.12")
    if os.environ.get("OMNI_KIT_ACCEPT_EULA", "").lower() not in ("yes", "y", "1"):
        stages.unavailable("set OMNI_KIT_ACCEPT_EULA=yes if you accept Kit's licence")
    (extensions := tmp_path / "exts").mkdir()
    (extensions / "omni.ovstage_physics").symlink_to(stages.PROJECT)
    can_unshare = subprocess.run("unshare --net true", shell=True, capture_output=True).returncode == 0

    def run(script, *arguments, env=None):
        command = [sys.executable, stages.PROJECT / "tests/kit" / script, tmp_path / "home", extensions, *arguments]
        offline = ["unshare", "--net"] if can_unshare else []
        result = subprocess.run(
            [*offline, *command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=400,
            env=env,
            cwd=tmp_path,
        )
        errors = [line for line in result.stdout.splitlines() if "[error]" in line.lower()]  # Kit's, and omni.ui's
        assert (result.returncode, errors) == (0, []), result.stdout[-4000:]
        return result.stdout

    return run


def test_the_extension_enables_disables_and_enables_again(in_kit):
    output = in_kit("cycle_extension.py", stages.EXAMPLE)
    for event in (f"ovstage-physics {__version__} started", "stdout]: simulated 6 bodies", "ovstage-physics stopped"):
        assert output.count(event) == 3


@pytest.fixture
def physics_extensions():
    """Kit's real omni.physics. Its wheel is unpacked without its dependencies, which are all of Isaac Sim."""
    folder = Path(sys.prefix, "isaacsim-extscache-physics")
    if not (folder / "isaacsim/extscache").is_dir():
        stages.unavailable("omni.physics is not unpacked; `./launch test` does that")
    return folder / "isaacsim/extscache"


def test_a_whole_session_leaves_no_trace(in_kit, physics_extensions, tmp_path):
    other = stages.OVPHYSX / "samples/data/CartPole.usda"
    output = in_kit("play_session.py", physics_extensions, stages.EXAMPLE, other, env=ui_environment(tmp_path))
    assert "the session ended well" in output


def test_the_toggle_is_safe_at_any_moment_and_cooking_does_not_fail(in_kit, physics_extensions, tmp_path):
    output = in_kit("toggle_any_time.py", physics_extensions, stages.EXAMPLE, env=ui_environment(tmp_path))
    assert "the stage was safe throughout" in output
    assert any("[Warning]" in line and "ovphysx: " in line and "/apart" in line for line in output.splitlines())


@pytest.mark.parametrize("release", ["6", "5"])
def test_a_body_falls_for_one_second_in_one_second_of_the_timeline(in_kit, tmp_path, release):
    file = tmp_path / "ball.usda"
    file.write_text(stages.usda(f'def Sphere "ball" ({stages.SOLID}) {{ {stages.placed((0, 0, 100))} }}'))
    assert in_kit("timeline_rates.py", file, release, env=ui_environment(tmp_path)).count("fell 4.9 m") == 5


def test_the_validator_has_our_rule_for_as_long_as_the_extension_is_on(in_kit, tmp_path):
    require("usd-validation-nvidia", "install the extra validator")
    assert "it found joint-limit-one-sided" in in_kit(
        "validator_session.py", stages.FAULTY, env=ui_environment(tmp_path)
    )


def test_on_windows_it_says_at_once_that_it_needs_linux(in_kit, tmp_path):
    assert "the window says: ovstage-physics needs Linux" in in_kit("on_windows.py", env=ui_environment(tmp_path))


def test_clicks_and_typing_drive_the_panel(in_kit, tmp_path):
    output = in_kit("click_panel.py", stages.FAULTY, env=ui_environment(tmp_path))
    assert "every click did its job" in output and "patience is 'long'" in output


def test_why_try_a_log_and_a_comparison(in_kit, tmp_path):
    if not (omni_physx := Path(sys.prefix, "ovphysx")).is_dir():
        stages.unavailable("omni.physx is not unpacked; `./launch test` does that")
    hinge, joint = stages.SHARED / "cases/hinge_will_not_move.usda", "/World/Arm/shoulder"
    if not hinge.exists():  # our own example has the same fault
        hinge, joint = stages.FAULTY, "/World/arm/elbow"
    environment = ui_environment(tmp_path) | {"OVSTAGE_PHYSICS_HOME": str(tmp_path / "cache"), "PIP_NO_INDEX": "1"}
    files = (upright_arm(tmp_path), stages.PROJECT / "data/examples/pick.usda", hinge, omni_physx)
    assert f"the divergence is on {joint}" in in_kit("explain_session.py", *files, env=environment)


def test_the_extension_and_the_package_have_one_version():
    assert tomllib.loads((stages.PROJECT / "config/extension.toml").read_text())["package"]["version"] == __version__
