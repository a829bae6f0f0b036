"""In each composition of the contract, writing our parser defaults simulates as leaving the columns out does."""

import re

import published_contract
import pytest
from hand_written import cell, prim, rows_of, running

from omni.ovstage_physics.contract.effective import effective
from omni.ovstage_physics.contract.view import StageView
from omni.ovstage_physics.model.rows import Row

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]


def composition(name):
    """Path to (type, APIs, relationships), as the contract lists them."""
    page = published_contract.text(f"composition-{name}")
    if listed := published_contract.table(page, 6):
        return {
            row[0]: (row[1], re.findall(r"\w+API(?::\w+)?", row[2]), re.findall(r"(\S+) -> ([\w/]+)", row[4]))
            for row in listed
        }
    apis = re.findall(r"\w+API", " ".join(re.findall(r"APIs:\*\*(.*)", page)))
    return {"/World/Prim": (re.search(r"Type:\*\* (\w+)", page)[1], apis, [])}


def bare(name, meters_per_unit):
    """No column but relationships, and what it takes for things to happen: a spin, a floor and a falling ball."""
    prims = {"/World": prim("Xform")}
    for index, (path, (type_name, apis, links)) in enumerate(composition(name).items()):
        columns = {column: [target] for column, target in links}
        if "PhysicsRigidBodyAPI" in apis and index == 1:
            columns["physics:angularVelocity"] = (40, 25, 10)
        is_placed = "PhysicsCollisionAPI" in apis
        prims[path] = prim(type_name, " ".join(apis), columns, at=(1.5 * index, 0, 0) if is_placed else None)
    extras = {
        "/floor": prim("Plane", "PhysicsCollisionAPI", at=(0, 0, -1.3)),
        "/ball": prim(
            "Cube",
            "PhysicsRigidBodyAPI PhysicsCollisionAPI",
            {"size": 0.4, "physics:velocity": (1, 0.5, -3), "physics:angularVelocity": (0, 90, 30)},
            at=(0.1, 0.1, 1.4),
        ),
    }
    return rows_of(prims | extras, meters_per_unit=meters_per_unit), list(prims)


def with_defaults(rows, paths):
    filled, stage = rows.copy(), StageView(rows)
    for view in map(stage.prim, paths):
        defaults = {name: (slot.column.type, effective(view, name)) for name, slot in view.slots().items()}
        cells = {name: cell(*default) for name, default in defaults.items() if default[1] is not None}
        filled.put(view.path, Row.of(cells | view.row.cells()))
    return filled


def outcome(rows, paths):
    with running(rows) as run:
        return run.step(50).bodies(), [run.values(path) for path in paths]


def test_the_contract_has_twenty_compositions():
    assert len(published_contract.COMPOSITIONS) == 20


@pytest.mark.parametrize("name", published_contract.COMPOSITIONS)
def test_written_defaults_simulate_as_absent_columns(name):
    rows, paths = bare(name, meters_per_unit=0.25)  # not 1, so that the scaled defaults are put to the test
    filled = with_defaults(rows, paths)
    assert sum(len(filled[path].cells()) - len(rows[path].cells()) for path in paths) >= 5
    assert outcome(filled, paths) == outcome(rows, paths)


@pytest.mark.parametrize(
    ("name", "path", "column", "wrong"),
    [
        ("rigid_body_cube", "/World/Prim", "physxRigidBody:angularDamping", 0.06),
        ("material_bound_cube", "/World/Mat", "physics:restitution", 0.1),
        ("revolute_joint_pair", "/World/Joint", "physics:upperLimit", 20),
        ("physics_scene", "/World/Prim", "physxScene:solverType", "PGS"),
    ],
)
def test_a_wrong_default_would_be_noticed(name, path, column, wrong):
    rows, paths = bare(name, 1)
    filled = with_defaults(rows, paths)
    filled.put(path, Row.of(filled[path].cells() | {column: cell(filled[path].cell(column).type, wrong)}))
    assert outcome(filled, paths) != outcome(rows, paths)
