"""Which rows go to the engine, on plain rows."""

import math

from hand_written import chain, cube, joint, prim, rows_of

from omni.ovstage_physics import Route
from omni.ovstage_physics.model.rows import Field, Layout, Row
from omni.ovstage_physics.plan.admission import Admission


def as_populated(row):
    """Population keeps authored values in fields, and only those are searched for faults."""
    own = {name: cell for name, cell in row.cells().items() if not name.startswith("usd-")}
    fields = [Field(name, cell.type, cell.origin) for name, cell in own.items()]
    return Row(Layout(row.cells(), fields), tuple(cell.value for cell in own.values()))


def admitting(prims):
    wanted = rows_of({path: as_populated(row) for path, row in prims.items()})
    return wanted, Admission(wanted, wanted.__contains__, lambda row, column: None)


def ball(radius):
    return prim("Sphere", "PhysicsRigidBodyAPI PhysicsCollisionAPI", {"radius": radius})


def test_a_sound_stage_is_stored_as_it_is():
    wanted, admission = admitting(chain())
    assert admission.stored is admission.accepted and dict(admission.stored) == dict(wanted)


def test_an_invalid_edit_waits_until_it_is_valid_and_is_refused_once():
    wanted, admission = admitting({"/it": ball(1)})
    wanted.put("/it", ball(-1))
    changes, (refusal,) = admission.admit(["/it"], retry=True)
    assert not changes and refusal.route is Route.HELD and admission.stored["/it"].get("radius") == 1
    assert admission.admit([], retry=True) == ({}, []) and "/it" in admission.held
    wanted.put("/it", ball(2))
    changes, refusals = admission.admit(["/it"], retry=True)
    assert changes["/it"].columns == ("radius",) and not refusals and not admission.held


def test_a_shape_that_is_harmful_from_the_start_is_kept_out_and_its_body_stays():
    _, admission = admitting({"/it": ball(math.nan)})
    assert "PhysicsCollisionAPI" in admission.accepted["/it"].schemas
    assert admission.stored["/it"].schemas == {"PhysicsRigidBodyAPI"}


def test_a_joint_is_left_out_until_its_body_exists():
    wanted, admission = admitting(chain(cd=joint("/c", "/d")))
    assert "/cd" not in admission.stored
    wanted.put("/d", cube())
    assert set(admission.admit(["/d"], retry=True)[0]) == {"/d", "/cd"}
