"""The extension in the real Kit kernel."""

import os
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
import stages

from omni.ovstage_physics import __version__


@pytest.fixture
def in_kit(tmp_path):
    try:
        metadata.version("omniverse-kit")
    except metadata.PackageNotFoundError:
        stages.unavailable("omniverse-kit is not installed; it needs Python 3.12")
    if os.environ.get("OMNI_KIT_ACCEPT_EULA", "").lower() not in ("yes", "y", "1"):
        stages.unavailable("set OMNI_KIT_ACCEPT_EULA=yes if you accept Kit's licence")
    (extensions := tmp_path / "exts").mkdir()
    (extensions / "omni.ovstage_physics").symlink_to(stages.PROJECT)
    can_unshare = subprocess.run("unshare --net true", shell=True, capture_output=True).returncode == 0

    def run(script, *arguments):
        command = [sys.executable, stages.PROJECT / "tests/kit" / script, tmp_path / "home", extensions, *arguments]
        offline = ["unshare", "--net"] if can_unshare else []
        result = subprocess.run(
            [*offline, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300
        )
        assert result.returncode == 0, result.stdout[-4000:]
        return result.stdout

    return run


def test_the_extension_enables_disables_and_enables_again(in_kit):
    output = in_kit("cycle_extension.py", stages.EXAMPLE)
    assert [line for line in output.splitlines() if "[Error]" in line] == []
    for event in (f"ovstage-physics {__version__} started", "stdout]: simulated 6 bodies", "ovstage-physics stopped"):
        assert output.count(event) == 3


def test_the_extension_and_the_package_have_one_version():
    assert tomllib.loads((stages.PROJECT / "config/extension.toml").read_text())["package"]["version"] == __version__
