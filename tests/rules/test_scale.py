"""Parts whose size, weight or place does not fit the rest."""

import pytest
from pxr import Sdf
from rule_cases import Fault, InUsd, Tried

pytestmark = pytest.mark.engine


def referenced(meters, scale=1):
    def edit(e):
        part = Sdf.Layer.CreateAnonymous("part.usda")
        part.ImportFromString(PART.replace("UNIT", str(meters)))
        LAYERS.append(part)
        e.add("/part", "Xform", at=(0, 90, 30 * scale), scale=(scale,) * 3).GetReferences().AddReference(
            part.identifier
        )

    return edit


def drawn(**values):
    return lambda e: e.add("/crate/visual", "Cube", **values)


LAYERS = []  # an anonymous layer lives only while it is held
PART = """#usda 1.0
(defaultPrim = "part"; metersPerUnit = UNIT)
def Xform "part" { def Cube "shape" (apiSchemas = ["PhysicsCollisionAPI"]) { double size = 60\n}\n}
"""

CASES = [
    Tried("density-absurd", ["mass_in_grams"]),
    Tried("wheel-across-its-axle", ["wrong_joint_axis"]),
    InUsd(
        "collider-off-visual",
        faulty=[Fault("/crate", drawn(size=0.4, at=(0.5, 0, 0))), Fault("/crate", drawn(size=0.4, at=(0, 0, 0.3)))],
        healthy={"a visual that fits": drawn(size=0.38), "a larger visual": drawn(size=2)},
    ),
    InUsd(
        "reference-units-differ",
        faulty=[Fault("/part", referenced(0.001))],
        healthy={"one that is scaled": referenced(0.001, 0.001), "the same unit": referenced(1)},
    ),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
