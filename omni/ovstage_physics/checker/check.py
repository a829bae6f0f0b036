"""Checking an asset: its findings, SimReady's verdicts, a trial run, the engine's log, and experiments."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, SupportsFloat, SupportsIndex

from pxr import Usd

from ..api.controllers import UsersController, controller_of
from ..api.isaac_lab import Configured, control_rate_in
from ..diagnose.delivery import Source
from ..diagnose.examination import Examination, Phase
from ..lint.contexts import Intent
from ..lint.folding import gravest_first
from ..model.check_config import CheckConfig
from ..model.check_result import CheckResult
from ..model.errors import InputError
from ..model.options import BUDGET, CONTROL_RATE, Edition, RobotTest
from ..model.paths import ROOT
from ..model.scenario import Scenario
from ..rollout.log_file import MOST_SECONDS
from ..rollout.logs import LogSource, opened
from ..rules import RULES
from ..simulation.pipeline import Pipeline, StageOrPath, stage_of
from ..workers.interpreter import Worker
from .required_tests import required_tests


def check(
    stage_or_path: StageOrPath,
    steps: int = 60,
    static: bool = False,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    *,
    commands: LogSource | Sequence[LogSource] | None = None,
    controller: UsersController | None = None,
    seconds: float | None = None,
    control_rate: float | None = None,
    isaaclab: str | os.PathLike[str] | None = None,
    budget: int = BUDGET,
    within: str = ROOT,
    simready: str = Edition.FIRST.value,
    require: str | Iterable[str] = (),
    device: str = "auto",
    mode: str = "resolved",
    isolated: bool | Worker = False,
    on_phase: Callable[[Phase], object] = lambda phase: None,
    on_run: Callable[[], object] = lambda: None,
) -> CheckResult:
    """Checks a `Usd.Stage` or a file, as the command `check` does. It never edits the stage.

    steps: the length of the trial run. 0 leaves it out, and the experiments too.
    static: the asset is meant not to move. There are no experiments.
    select, ignore: ids of findings, prefixes such as "RB", or patterns such as "trial-*".
    commands: a CSV log or a Trace, or a list of them. The stage is diagnosed under each, for as long as it lasts.
    controller: is given a Simulation anew for each run, and returns a function of the time that sends the commands.
    seconds, control_rate: how long the controller runs, and how often that function is called in a second.
        That is 50, or what the configuration's decimation gives.
    isaaclab: the params/env.yaml of a training run, which then overrides the stage.
    budget: the most steps that experiments may take. A run counts for 180 at most.
        With 0, symptoms are reported without their causes.
    within: only the robots and bodies at this prim are watched for symptoms.
    simready: the edition of SimReady's rules, "asset-requirements" or "2026.10".
    require: the robot tests that must pass, of "hold", "step", "range" and "floor".
    device, mode, isolated: as for `Simulation`.
    on_phase, on_run: are called as each phase starts, and each run of the experiments.
    """
    for name, count in (("steps", steps), ("budget", budget)):
        if not isinstance(count, SupportsIndex) or count < 0:
            raise InputError(f"{name} is a whole number, 0 or more, and not {count!r}. Write check(stage, {name}=60).")
    selected, edition = RULES.selection(select or (), ignore or ()), Edition(simready)
    if selected and all(RULES[id].only_in not in (None, edition) for id in selected):
        other = RULES[min(selected)].only_in
        raise InputError(
            f"{min(selected)} belongs to the edition {other} of SimReady's rules. Pass --simready {other}."
        )
    required = [RobotTest(test) for test in ([require] if isinstance(require, str) else require)]
    sources = sources_of(commands, controller, seconds, control_rate, isaaclab)
    configured = Configured.of(stage_of(stage_or_path), isaaclab)
    given = configured.stage
    result = Examination(
        sources=sources,
        steps=int(steps),
        static=static,
        selected=selected,
        edition=edition,
        intent=Intent.STATIC_ASSET if static else Intent.MOVING_ASSET,
        budget=int(budget),
        within=within,
        device=device,
        mode=mode,
        isolated=isolated,
        more_findings=configured.slips,
        on_phase=on_phase,
        on_run=on_run,
    ).of(given)
    if required and result.built.articulations:
        load = partial(Pipeline.load, device=device, mode=mode, isolated=isolated, contacts=True)
        failures = required_tests(given, load, required, RULES.selection((), ignore or ()))
        result = replace(result, findings=gravest_first([*result.findings, *failures]))
    return replace(result, findings=configured.located(result.findings))


def configured_check(
    stage: Usd.Stage,
    config: CheckConfig,
    isolated: bool | Worker,
    on_phase: Callable[[Phase], object] = lambda phase: None,
    **more: Any,
) -> CheckResult:
    """As `check`, without ignored and accepted findings. `more` has the arguments that no settings can give."""
    result = check(
        stage,
        config.steps,
        config.static,
        config.select,
        config.ignore,
        budget=config.budget,
        simready=config.simready,
        require=config.require,
        device=config.device,
        mode=config.mode,
        isolated=isolated,
        on_phase=on_phase,
        commands=None if more.get("controller") else config.commands,
        isaaclab=config.isaaclab or None,
        **more,
    )
    return replace(result, findings=config.standing(result.findings))


def sources_of(
    commands: LogSource | Sequence[LogSource] | None,
    controller: UsersController | None = None,
    seconds: float | None = None,
    control_rate: float | None = None,
    isaaclab: str | os.PathLike[str] | None = None,
) -> list[Source]:
    """The logs or the controller to run under. Logs are read here, so that a bad one fails before the stage loads."""
    logs: list[Any] = list(commands) if isinstance(commands, list | tuple) else [] if commands is None else [commands]
    if controller is None:
        if seconds is not None:
            raise InputError(
                "seconds is how long a controller runs, and there is none. A log lasts as long as its rows."
            )
        return list(map(opened, logs))
    if logs:
        raise InputError("A log and a controller would both send the commands. Give one of them.")
    if control_rate is None:
        control_rate = control_rate_in(isaaclab) or CONTROL_RATE
    for name, value, most in (("seconds", seconds, MOST_SECONDS), ("control_rate", control_rate, 1e5)):
        if not isinstance(value, SupportsFloat) or not 0 < float(value) <= most:
            raise InputError(
                f"A controller needs {name} above 0 and up to {most:g}, and not {value!r}. Write {name}=10."
            )
    return [Scenario(float(seconds or 0), controller_of(controller, float(control_rate)))]
