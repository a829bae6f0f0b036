"""Routes and the scope of a rebuild, on plain rows. The edit matrix measures them on the engine."""

import pytest
from hand_written import chain, cube, joint, prim, rows_of

from omni.ovstage_physics import Route
from omni.ovstage_physics.model.changeset import Quantity
from omni.ovstage_physics.model.row_diff import compare
from omni.ovstage_physics.plan import planner
from omni.ovstage_physics.plan.read_back import Caution

ROOT = "PhysicsArticulationRootAPI"
LIMITS = {"physics:lowerLimit": -9, "physics:upperLimit": 9}


def planned(before, edits, **options):
    changes = {path: compare(path, before.get(path), row) for path, row in edits.items()}
    return planner.plan(rows_of(before | edits), changes, {}, **options)


def weighing(mass):
    return cube(apis="PhysicsMassAPI", columns={"physics:mass": mass})


@pytest.mark.parametrize(
    ("old", "new", "route"),
    [
        (weighing(1), weighing(2), Route.UPDATE),
        (cube(apis="PhysicsMassAPI"), weighing(2), Route.BODY),
        (cube(), cube((0, 0, 1)), Route.UPDATE),
        (cube(), cube(columns={"size": 2}), Route.BODY),
        (
            prim("Cube", "PhysicsCollisionAPI", {"size": 1}),
            prim("Cube", "PhysicsCollisionAPI", {"size": 2}),
            Route.COLLIDER,
        ),
        (None, cube(), Route.UPDATE),
        (prim("PhysicsScene"), prim("PhysicsScene", "PhysxSceneAPI"), Route.REATTACH),
    ],
)
def test_an_edit_takes_the_cheapest_route_that_works(old, new, route):
    changes, report = planned({"/it": old}, {"/it": new})
    assert [edit.route for edit in report.edits] == [route]
    assert changes.reattach == (route is Route.REATTACH)


def test_a_limit_changes_in_place_only_while_it_stays_finite():
    def route(upper):
        edit = joint("/b", "/c", LIMITS | {"physics:upperLimit": upper})
        return planned(chain(ROOT, bc=joint("/b", "/c", LIMITS)), {"/bc": edit}).report.edits[0].route

    assert (route(20), route(float("inf"))) == (Route.UPDATE, Route.ARTICULATION)


def test_an_articulation_is_rebuilt_whole_in_two_steps_and_a_bystander_is_left_alone():
    changes, report = planned(chain(ROOT, bystander=cube()), {"/c": cube((2, 0, 0), columns={"size": 2})})
    assert set(report.rebuilt) == set(changes.carry.paths) == set(chain())
    deleting, writing = changes.ordinals
    assert set(deleting.deleted_rows) == {path for group in writing.groups for path in group.paths} == set(chain())


def test_a_loop_or_a_large_scope_needs_a_reattach(monkeypatch):
    edit = {"/c": cube((2, 0, 0), columns={"size": 2})}
    assert "loop" in planned(chain(ROOT, ca=joint("/c", "/a")), edit).report.edits[0].reason
    monkeypatch.setattr(planner, "MOST_ROWS_REBUILT", 3)
    assert planned(chain(ROOT), edit).changes.reattach


def test_what_the_user_sets_is_not_carried_over_and_on_a_gpu_must_read_back():
    changes, _ = planned({"/it": cube()}, {"/it": cube((0, 0, 1))}, caution=Caution.DIRECT_GPU)
    assert set(changes.carry.user_set) == {("/it", Quantity.POSITION), ("/it", Quantity.ORIENTATION)}
    assert [(each.quantity, each.value) for each in changes.expectations] == [(Quantity.POSITION, [0, 0, 1])]
