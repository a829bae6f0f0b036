import struct
import subprocess
import sys
from pathlib import Path

import pytest
import stages
from commands import command
from headless_ui import ui_environment

pytestmark = [pytest.mark.engine, pytest.mark.slow]


@pytest.mark.parametrize("size", [(1100, 800), (330, 900)])
def test_a_screenshot_shows_the_selected_prim(tmp_path, size):
    def picture(name, *options):
        arguments = ("--screenshot", tmp_path / name, "--size", "{}x{}".format(*size), *options)
        assert command("view", stages.FAULTY, *arguments, env=environment).returncode == 0
        return (tmp_path / name).read_bytes()

    environment = ui_environment(tmp_path)
    selected = picture("selected.png", "--select", "/World/arm/elbow")
    assert selected[1:4] == b"PNG" and struct.unpack(">II", selected[16:24]) == size
    assert selected != picture("plain.png")


def test_a_screenshot_replaces_an_earlier_one(tmp_path):
    environment, picture = ui_environment(tmp_path), tmp_path / "new/panel.png"
    for size in ((400, 300), (500, 300)):
        arguments = ("--screenshot", picture, "--size", "{}x{}".format(*size))
        assert command("view", stages.FAULTY, *arguments, env=environment).returncode == 0
        assert struct.unpack(">II", picture.read_bytes()[16:24]) == size


def test_without_a_display_it_says_why_and_points_to_inspect(tmp_path):
    environment = {name: value for name, value in ui_environment(tmp_path).items() if "DISPLAY" not in name}
    result = command("view", stages.EXAMPLE, env=environment)
    assert result.returncode == 2 and "no display" in result.stderr and "inspect" in result.stderr


def test_the_3d_pane_orbits_and_picks(tmp_path):
    script = [sys.executable, Path(__file__).with_name("drive_view.py"), stages.FAULTY]
    done = subprocess.run(script, env=ui_environment(tmp_path), cwd=tmp_path, capture_output=True, text=True)
    assert "the pane orbits and picks" in done.stdout, done.stderr
