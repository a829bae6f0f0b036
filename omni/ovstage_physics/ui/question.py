"""The panel's "Why?": experiments on a copy of the stage, away from the host's thread."""

import threading
import time

from pxr import Sdf, Usd

from ..checker.check import gated_check
from ..checker.gates import gate_at
from ..model.errors import OvstagePhysicsError
from ..model.finding import Finding, Severity
from ..model.options import Device, Mode
from ..model.paths import is_under
from ..workers.interpreter import Worker

_SECONDS_TO_END = 3


class _CancelledError(OvstagePhysicsError):
    pass


class Questions:
    """The latest question. A host has one of these for all its panels, which come and go with the selection."""

    def __init__(self) -> None:
        self.latest: Question | None = None

    @property
    def findings(self) -> list[Finding]:
        return self.latest.findings if self.latest else []

    def close(self) -> None:
        if self.latest:
            self.latest.close()


class Question:
    """Why the robot or the body at a prim moves as it does. The engine runs in a worker."""

    def __init__(self, stage: Usd.Stage, prim: str, mode: str, worker: Worker) -> None:
        self.prim = prim
        self.findings: list[Finding] = []
        self._problem = ""
        self._since, self._cancelled = time.monotonic(), threading.Event()
        copy = stage.Flatten(addSourceFileComment=False)  # now, since the user may edit the stage at any time
        self._thread = threading.Thread(
            target=self._answer, args=(copy, stage.GetRootLayer().realPath, mode, worker), daemon=True
        )
        self._thread.start()

    @property
    def is_open(self) -> bool:
        return self._thread.is_alive()

    @property
    def status(self) -> str:
        if self._cancelled.is_set():
            return "Cancelled."
        if self.is_open:
            return f"Running experiments on {self.prim}: {time.monotonic() - self._since:.0f} s"
        if self._problem or self.findings:
            return self._problem or f"What the experiments found for {self.prim}, as it was then:"
        return f"A run of the stage as authored shows nothing wrong with a body at {self.prim}."

    def cancel(self) -> None:
        """It ends after the experiment that is under way."""
        self._cancelled.set()

    def close(self) -> None:
        self.cancel()
        self._thread.join(_SECONDS_TO_END)

    def _answer(self, copy: Sdf.Layer, file: str, mode: str, worker: Worker) -> None:
        try:
            gate = gate_at(file)
            gate = gate._replace(
                ignore=(*gate.ignore, "RB"), device=Device.CPU, mode=Mode(mode), static=False, require=()
            )
            result = gated_check(
                Usd.Stage.Open(copy),
                gate._replace(steps=gate.steps or 60),
                worker,
                within=self.prim,
                on_run=self._go_on,
            )
            self.findings = list(filter(self._is_an_answer, result.findings))
        except _CancelledError:
            pass
        except Exception as error:  # on this thread nobody else would see it
            is_ours = isinstance(error, OvstagePhysicsError)
            self._problem = str(error) if is_ours else f"A fault in ovstage-physics: {type(error).__name__}: {error}"

    def _go_on(self) -> None:
        if self._cancelled.is_set():
            raise _CancelledError

    def _is_an_answer(self, finding: Finding) -> bool:
        is_near = any(is_under(path, self.prim) or is_under(self.prim, path) for path in finding.prims)
        return bool(finding.experiment) or (is_near and finding.severity is not Severity.INFO)
