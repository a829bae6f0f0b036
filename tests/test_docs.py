"""The manual's examples run, its links lead somewhere, and the public names stay."""

import re
import subprocess
import sys

import pytest
import stages

import omni.ovstage_physics as package

PAGES = [stages.PROJECT / "README.md", *sorted((stages.PROJECT / "docs").glob("*.md"))]


def test_the_python_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (stages.PROJECT / "docs/python.md").read_text(), re.DOTALL)
    result = subprocess.run([sys.executable, "-c", example], cwd=stages.PROJECT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "rebuild-collider" in result.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_public_names():
    names = """DeviceError Edit EditWarning EngineError Finding InputError Inspection OvstagePhysicsError Route
    Simulation SyncReport Worker inspect_ovstage open_stage"""
    assert [getattr(package, name).__name__ for name in package.__all__] == names.split()
    members = """arrays bodies built close columns device findings inspect ordinal ovstage physx poses reset step sync
    take_log"""
    assert set(members.split()) <= set(dir(package.Simulation))
