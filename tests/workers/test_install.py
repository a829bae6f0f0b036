"""Installing the engine's packages for a host that lacks them."""

import subprocess
import sys
import zipfile

import pytest

from omni.ovstage_physics import EngineError
from omni.ovstage_physics.workers import install


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with zipfile.ZipFile(wheel := tmp_path / "tiny-1-py3-none-any.whl", "w") as content:
        content.writestr("tiny.py", "")
        content.writestr("tiny-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1\n")
        content.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        content.writestr("tiny-1.dist-info/RECORD", "")
    return wheel


@pytest.mark.slow
def test_a_python_without_pip_can_install(tmp_path, wheel):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    install.Installation(str(tmp_path / "bare/bin/python"), tmp_path / "engine", [str(wheel)]).run()
    assert (tmp_path / "engine/tiny.py").exists()


def test_an_install_is_whole_or_not_there(tmp_path, wheel):
    with pytest.raises(EngineError, match="pip could not install"):
        install.Installation(
            None, tmp_path / "home/engine", [str(wheel), str(tmp_path / "gone-1-py3-none-any.whl")]
        ).run()
    assert not list(tmp_path.glob("home/*"))
    (installation := install.Installation(None, tmp_path / "home/engine", [str(wheel)])).run()
    assert installation.progress == 1 and (tmp_path / "home/engine/tiny.py").exists()
