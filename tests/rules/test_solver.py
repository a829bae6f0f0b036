"""The solver's settings: each rule with its fault, and without."""

import pytest
from hand_written import cell, scene
from rule_cases import ByHand

from omni.ovstage_physics.model.cells import ColumnType

pytestmark = pytest.mark.engine

RATE = "physxScene:timeStepsPerSecond"
CASES = [
    ByHand("bounce-threshold-unscaled", lambda v: scene({"physxScene:bounceThreshold": v}), faulty=0, healthy=20),
    ByHand(
        "newton-rate-ignored",
        lambda v: scene(
            {"physxScene:timeStepsPerSecond": v, "newton:timeStepsPerSecond": cell(ColumnType("int32"), 240)}
        ),
        faulty=60,
        healthy=240,
    ),
    ByHand(
        "step-rate-differs", lambda v: scene({RATE: v}) | {"/other": scene({RATE: 200})["/it"]}, faulty=100, healthy=200
    ),
    ByHand(
        "max-bias-ignored",
        lambda v: scene({"physxScene:maxBiasCoefficient": 10, "physxScene:solverType": v}),
        faulty="TGS",
        healthy="PGS",
    ),
    ByHand(
        "iteration-bounds",
        lambda v: scene({"physxScene:minPositionIterationCount": 8, "physxScene:maxPositionIterationCount": v}),
        faulty=4,
        healthy=8,
    ),
    ByHand(
        "external-forces-need-tgs",
        lambda v: scene({"physxScene:enableExternalForcesEveryIteration": True, "physxScene:solverType": v}),
        faulty="PGS",
        healthy="TGS",
    ),
    ByHand("gpu-partitions-reset", lambda v: scene({"physxScene:gpuMaxNumPartitions": v}), faulty=12, healthy=16),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_rule_finds_its_fault_and_nothing_else(case, snapshot):
    case.verify(snapshot)
