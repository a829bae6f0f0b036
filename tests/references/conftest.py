import sys
from pathlib import Path

import pytest
import stages

from omni.ovstage_physics.references.omni_physx import packages_folder


@pytest.fixture
def omni_physx(monkeypatch, tmp_path):
    """Its name, with the copy that `./launch test` unpacks in the place where --install would put one."""
    if not (unpacked := Path(sys.prefix, "ovphysx")).is_dir():
        stages.unavailable("omni.physx is not unpacked; `./launch test` does that")
    monkeypatch.setenv("OVSTAGE_PHYSICS_HOME", str(tmp_path))
    packages_folder().symlink_to(unpacked)
    return "omni.physx"
