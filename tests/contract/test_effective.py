"""What the contract says is effective, against what the real engine holds."""

import mmap

import pytest
import stages
from faults import ELBOW, SHOULDER, TYPES, edited, raw

from omni.ovstage_physics.contract.components import is_never_read
from omni.ovstage_physics.contract.derived import derive
from omni.ovstage_physics.contract.effective import effective
from omni.ovstage_physics.contract.held_values import agrees, held_values
from omni.ovstage_physics.contract.view import StageView
from omni.ovstage_physics.lint.inspector import NOT_TAKEN
from omni.ovstage_physics.populate.kinds import kind_for

pytestmark = [pytest.mark.usefixtures("running_engine"), pytest.mark.engine]

OF_MATERIALS = {
    "staticFriction": "static_friction",
    "dynamicFriction": "dynamic_friction",
    "restitution": "restitution",
}
OF_SHAPES = {"physxCollision:contactOffset": "contact_offset", "physxCollision:restOffset": "rest_offset"}
OFFSETS = "PhysxCollisionAPI"


def comparisons(simulation):
    """Each prim and column that can be read back, and whether the contract has its value right."""
    stage, engine = StageView(simulation.rows), simulation._pipeline.engine
    built = engine.inventory()
    for path in list(built)[:200]:
        prim, values = stage.prim(path), engine.values(path)
        for column, held in held_values(prim, values).items():
            if is_stated(prim, column):
                yield path, column, agrees(effective(prim, column), held)
        shapes = stage.graph.parts(path) if "static_friction" in values else ()
        for shape in (
            stage.prim(part) for part in shapes if part in built and built[part].kind & built[part].kind.SHAPE
        ):
            wanted = {key: effective(shape, column) for column, key in OF_SHAPES.items() if is_stated(shape, column)}
            if (material := derive(shape).get("material")) in stage.rows:
                wanted |= {
                    key: effective(stage.prim(material), f"physics:{name}") for name, key in OF_MATERIALS.items()
                }
            yield from (
                (shape.path, key, any(agrees(value, held) for held in values[key])) for key, value in wanted.items()
            )


def is_stated(prim, column):
    """Some values only say that the engine is to work them out."""
    value, described = effective(prim, column), prim.slot(column).column
    return value is not None and not (described.when_unset and value == described.default)


@pytest.mark.slow
@pytest.mark.parametrize("file", stages.corpus())
def test_on_real_assets(simulate, file):
    simulation = simulate(stages.located(file))
    compared = list(comparisons(simulation))
    assert [(path, column) for path, column, is_right in compared if not is_right] == []
    assert compared or not simulation.bodies()


def newton(path, *apis, **values):
    def edit(e):
        e.set(path, *apis)
        for name, value in values.items():
            raw(e, path, f"newton:{name}", TYPES.Float, value)

    return edit


def sets(path, *apis, **values):
    return lambda e: e.set(path, *apis, **values)


@pytest.mark.parametrize(
    ("edit", "path", "column", "value"),
    [
        (sets(ELBOW, lowerLimit=-10), ELBOW, "physics:lowerLimit", 0),
        (sets(ELBOW, upperLimit=50), ELBOW, "physics:upperLimit", 0),
        (sets(ELBOW, lowerLimit=30, upperLimit=-30), ELBOW, "physics:lowerLimit", 0),
        (sets(ELBOW, lowerLimit=-3.4e38, upperLimit=50), ELBOW, "physics:upperLimit", 50),
        (newton(ELBOW, damping=5), ELBOW, "physxJointAxis:angular:viscousFrictionCoefficient", 5),
        (newton(ELBOW, friction=2), ELBOW, "physxJointAxis:angular:dynamicFrictionEffort", 2),
        (newton("/box", contactMargin=0.01, contactGap=0.03), "/box", "physxCollision:contactOffset", 0.04),
        (newton("/box", OFFSETS, contactMargin=0.01), "/box", "physxCollision:restOffset", 0.01),
        (
            sets("/box", OFFSETS, physxCollision__contactOffset=0.01, physxCollision__restOffset=0.05),
            "/box",
            "physxCollision:restOffset",
            0,
        ),
        (sets("/rough", staticFriction=-1), "/rough", "physics:staticFriction", 0.5),
        (sets("/box", scale=(2, 3, 4), centerOfMass=(0.1, 0.1, 0.1)), "/box", "physics:centerOfMass", [0.1] * 3),
    ],
)
def test_on_values_that_are_not_taken_as_they_stand(simulate, edit, path, column, value):
    simulation = simulate(edited(edit))
    assert all(is_right for *_, is_right in comparisons(simulation))
    found = simulation.inspect(path).columns[column]
    assert found.effective == pytest.approx(value) and found.surprise != NOT_TAKEN


def test_the_engine_has_the_last_word_where_the_contract_knows_of_no_refusal(simulate):
    efforts = {
        f"physxJointAxis__angular__{kind}FrictionEffort": value for kind, value in (("static", 1), ("dynamic", 2))
    }
    simulation = simulate(edited(sets(SHOULDER, "PhysxJointAxisAPI:angular", drive__maxForce=-1, **efforts)))
    columns = simulation.inspect(SHOULDER).columns
    for name in ("drive:angular:physics:maxForce", "physxJointAxis:angular:staticFrictionEffort"):
        assert (columns[name].effective, columns[name].surprise) == (0, NOT_TAKEN)


def test_a_mass_that_the_engine_takes_at_its_next_step_is_not_called_refused(simulate):
    simulation = simulate(stage := edited(lambda e: None))
    simulation.step()
    stage.GetAttributeAtPath("/box.physics:mass").Set(9)
    found = simulation.inspect("/box")
    assert found.columns["physics:mass"].effective == 9 and found.engine["mass_follows_at_next_step"]
    simulation.step()
    assert simulation.inspect("/box").engine["mass"] == 9


def test_newton_s_inertia_is_not_called_effective(simulate):
    def edit(e):
        e.set("/box", "NewtonMassAPI", diagonalInertia=(1, 1, 1))
        raw(e, "/box", "newton:inertia", TYPES.DoubleArray, [0.01, 0.01, 0.01, 0, 0, 0])

    found = simulate(edited(edit)).inspect("/box")
    column = found.columns["newton:inertia"]
    assert column.effective is None and "no effect" in column.surprise and found.engine["inertia"][0] == 1


def test_the_attributes_of_newton_s_that_count_as_read_are_those_that_the_engine_names():
    apis = [
        f"Newton{name}API"
        for name in "Scene Joint Mimic Mass Collision MeshCollision Material ArticulationRoot".split()
    ]
    declared = [name for name in kind_for("", tuple(apis)).properties if name.startswith("newton:")]
    with next(stages.OVPHYSX.rglob("libovphysx.so")).open("rb") as file:
        library = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    named = {name for name in declared if library.find(f"{name}\0".encode()) >= 0}
    assert len(declared) > len(named) > 10 and named == {name for name in declared if not is_never_read(name)}
