"""An edit that something stronger hides says what does."""

import pytest
import stage_editor
from pxr import Sdf, Usd

from omni.ovstage_physics import Route

pytestmark = pytest.mark.engine


@pytest.fixture
def editor(tmp_path):
    """Its edits go to the root layer, below `editor.above`."""
    e = stage_editor.build(stage_editor.props, stage_editor.variants)
    e.above = Sdf.Layer.CreateNew(str(tmp_path / "above.usda"))
    e.stage.GetSessionLayer().subLayerPaths.append(e.above.identifier)
    return e


def reasons(simulation):
    return {edit.columns[0]: edit.reason for edit in simulation.sync().edits if edit.route is Route.IGNORED}


def choose(e, variant):
    e.stage.GetPrimAtPath("/toy").GetVariantSet("size").SetVariantSelection(variant)


@pytest.mark.parametrize(
    ("column", "edit", "strong", "weak"),
    [
        ("physics:mass", lambda e, value: e.set("/free", mass=value), 3, 9),
        ("radius", lambda e, value: e.set("/free", radius=value), 0.3, 0.9),
        ("xformOp:translate", lambda e, value: e.set("/group", at=(value, 0, 0)), 3, 9),
        ("physics:filteredPairs", lambda e, value: e.set("/ghost", filteredPairs=value), "/cup", "/box"),
        ("active", lambda e, value: e.stage.GetPrimAtPath("/box").SetActive(value), True, False),
        ("variant size", choose, "small", "large"),
    ],
)
def test_a_stronger_layer(simulate, editor, column, edit, strong, weak):
    simulation = simulate(editor.stage)
    for _ in range(2):  # the second time it changes nothing, and yet is not hidden
        with Usd.EditContext(editor.stage, editor.above):
            edit(editor, strong)
        assert reasons(simulation) == {}
    edit(editor, weak)
    ((said_of, reason),) = reasons(simulation).items()
    assert said_of == column and f"in {editor.above.identifier} hides it" in reason
    edit(editor, strong)
    assert reasons(simulation) == {}


def test_an_edit_that_passes_by_the_edit_target(simulate, editor):
    editor.stage.SetEditTarget(editor.above)
    editor.set("/free", mass=3)
    simulation = simulate(editor.stage)
    editor.stage.GetRootLayer().GetAttributeAtPath("/free.physics:mass").default = 9
    assert "above.usda" in reasons(simulation)["physics:mass"]


def test_an_opinion_outside_the_variant_that_is_edited(simulate, editor):
    editor.set("/toy", radius=0.3)
    simulation = simulate(editor.stage)
    with editor.stage.GetPrimAtPath("/toy").GetVariantSet("size").GetVariantEditContext():
        editor.set("/toy", radius=0.9)
    assert "at /toy.radius" in reasons(simulation)["radius"]


def test_time_samples(simulate, editor):
    simulation, mass = simulate(editor.stage), editor.stage.GetAttributeAtPath("/free.physics:mass")
    mass.Set(4, 0)
    assert reasons(simulation) == {}
    mass.Set(9)
    assert f"time samples in {editor.stage.GetRootLayer().identifier}" in reasons(simulation)["physics:mass"]
    with Usd.EditContext(editor.stage, editor.above):
        mass.Set(7)
    assert reasons(simulation) == {} and simulation.columns("/free")["physics:mass"] == 7
    mass.Set(5, 0)
    assert "above.usda" in reasons(simulation)["physics:mass"]


def test_an_op_that_the_order_leaves_out(simulate, editor):
    simulation = simulate(editor.stage)
    editor.stage.GetPrimAtPath("/box").CreateAttribute("xformOp:rotateZ", Sdf.ValueTypeNames.Float).Set(30)
    assert "xformOpOrder" in reasons(simulation)["xformOp:rotateZ"]
