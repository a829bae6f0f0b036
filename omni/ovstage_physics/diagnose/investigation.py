"""The experiments of `check`, from start to end."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import numpy as np
from pxr import Usd

from ..lint.failures import failure
from ..lint.folding import gravest_first
from ..lint.rule import Hit, Reads
from ..model.errors import EngineError, OvstagePhysicsError
from ..model.finding import INCOMPLETE, Finding
from ..model.options import Device
from ..model.paths import ROOT
from ..model.repair import Repair
from ..rollout.lab import Lab
from ..rollout.setups import setups_of
from ..rules import RULES
from ..simulation.pipeline import Pipeline
from ..usd.fixes import apply_repair
from ..usd.private_stage import private_stage
from ..workers.interpreter import Worker
from .casebook import Casebook
from .families import families_of
from .inquiry import Inquiry
from .search import Reading
from .side_effects import harm_of


def investigate(
    pipeline: Pipeline,
    standing: Sequence[Finding],
    selected: Collection[str],
    budget: int,
    isolated: bool | Worker,
    within: str = ROOT,
    on_run: Callable[[], object] = lambda: None,
) -> list[Finding]:
    """The standing findings, with what the experiments add. The pipeline has had its trial run, on a private stage."""
    searches = any(RULES[id].reads is Reads.SYMPTOM for id in selected)
    if not searches and not any(finding.repair for finding in standing):
        return list(standing)
    stage, evidence = pipeline.stage, pipeline.diagnosis.evidence()
    evidence.prefetch(None)
    families = families_of(evidence, pipeline.engine.poses(), within)
    if not families.counterparts:
        return list(standing)
    casebook = Casebook(standing, families)
    if count := families.left_out:
        casebook.add_shortfall(f"The stage is large, so {count:,} of its bodies and robots were not watched.")
    with ExitStack() as exits, np.errstate(all="ignore"):  # a run may overflow
        if families.set_aside or not pipeline.follower.has_contacts or pipeline.device is Device.GPU:
            # A GPU's contacts name no colliders, and its runs do not repeat.
            worker = isolated or pipeline.device is Device.GPU
            pipeline.close()
            apply_repair(stage, families.set_aside)
            pipeline = exits.enter_context(
                closing(Pipeline.load(stage, Device.CPU, pipeline.mode, worker, contacts=True))
            )
        inquiry = Inquiry(
            Lab(pipeline, on_run), families.counterparts, casebook, budget if searches else None, families.set_aside
        )
        evidence = pipeline.diagnosis.evidence()
        evidence.prefetch(None)
        try:
            for setup in list(setups_of(evidence)):
                inquiry.study(setup)
        except EngineError as error:  # the stage as authored ran, so what is known of it stands
            message = f"An experiment ended the engine, and no more were run. {str(error).splitlines()[0]}"
            casebook.add_gap(RULES[INCOMPLETE].finding(Hit(message)))
        except OvstagePhysicsError:
            raise
        except Exception as error:
            casebook.add_gap(failure("The experiments", error))
    file = stage.GetRootLayer().realPath or None
    return gravest_first(
        replace(finding, file=file) for finding in casebook.findings if finding.id in (*selected, INCOMPLETE)
    )


@contextmanager
def change_trials(stage: Usd.Stage, mode: str, isolated: bool | Worker) -> Iterator[Callable[[Repair], str | None]]:
    """Gives what says of any change to the stage what it makes worse. The stage itself is not edited."""
    loaded = Pipeline.load(private_stage(stage), Device.CPU, mode, isolated, contacts=True)
    with closing(loaded) as pipeline, np.errstate(all="ignore"):
        evidence, lab, watched = (
            pipeline.diagnosis.evidence(),
            Lab(pipeline, lambda: None),
            pipeline.engine.poses().paths,
        )
        evidence.prefetch(None)
        readings = {}
        for setup in list(setups_of(evidence)):
            lab.change(setup.fixtures)
            readings[setup] = Reading.of(lab.run(), watched)
            lab.back_to(0)

        def harm(repair: Repair) -> str | None:
            harms = (harm_of((*one.fixtures, *repair), lab, watched, before, one) for one, before in readings.items())
            return next(filter(None, harms), None)

        yield harm
