"""Which names are meant for physics, and what units are called."""

import pytest

from omni.ovstage_physics.lint.wording import quantity
from omni.ovstage_physics.model.names import is_physics_name, is_physics_property
from omni.ovstage_physics.model.units import Units


@pytest.mark.parametrize(
    "name", ["physics:mass", "PhysXRigidBody:x", "drive:angular:x", "PhysxSceneAPI", "material:binding:physics"]
)
def test_a_physics_name(name):
    assert is_physics_name(name)


@pytest.mark.parametrize("name", ["physicsNotes", "driver:name", "Mesh", "material:binding", "mjc:armature"])
def test_another_name(name):
    assert not is_physics_name(name)
    assert is_physics_property(name, with_mujoco=True) == name.startswith("mjc:")


@pytest.mark.parametrize(("meters", "name"), [(1, "m"), (0.01, "cm"), (0.0254, "in"), (0.5, "(0.5 m)")])
def test_a_finding_and_a_column_call_a_unit_the_same(meters, name):
    assert (quantity(2, "length", Units(meters)), Units(meters).named("length")) == (f"2 {name}", name)
