"""All that `check` reports for a stage: its findings, SimReady's verdicts, a trial run and the engine's log."""

from dataclasses import replace

from ..diagnose.ledger import fold
from ..diagnose.registry import RULES
from ..diagnose.rule import is_verdict
from ..diagnose.subject import Evidence
from ..model.finding import Finding, Severity
from ..rules.simready import verdicts_on_intent
from ..simulation.simulation import FRAME, Simulation
from .log_causes import with_log
from .trial import Trial

# These already say why a body has nothing to land on.
_SHAPELESS = ("collider-without-geometry", "shape-not-built", "body-without-collider", "body-default-mass")


def check_simulation(simulation: Simulation, *, static: bool = False, steps: int = 60) -> list[Finding]:
    """For a simulation that has just been made. It is left `steps` steps on, with its log taken."""
    found = [
        replace(each, severity=RULES[each.id].severity) if is_verdict(each) else each for each in simulation.findings()
    ]
    found += verdicts_on_intent(simulation._population.rows, static)
    if steps:
        evidence = simulation._diagnosis.evidence()
        trial = Trial(evidence, simulation.poses(), FRAME)
        for _ in range(steps):
            simulation.step()
            trial.observe(simulation.poses())
        found += trial.findings(_shapeless_bodies(evidence, found))
    found = with_log(found, simulation.take_log(), simulation.rows)
    file = simulation.stage.GetRootLayer().realPath or None
    return fold(replace(each, file=file) for each in found)


def _shapeless_bodies(evidence: Evidence, found: list[Finding]) -> set[str]:
    paths = (
        path for each in found if each.id in _SHAPELESS and each.severity is not Severity.INFO for path in each.prims
    )
    return {body.path for path in paths if (body := evidence.prim(path).body)}
