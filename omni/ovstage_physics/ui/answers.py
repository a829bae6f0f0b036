"""The latest "Why?" and the latest comparison. All of a host's panels share them, whatever is selected."""

from collections.abc import Callable

from ..model.finding import Finding
from ..playback.controller import Controller
from ..report.short_paths import ShortPaths
from .answer import Answer, StageCopy
from .physx_comparison import comparison, download_offer
from .task import Task
from .why import scope_of, why


class Request:
    """One of the panel's buttons that takes long, with its latest answer."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._task: Task[Answer] | None = None
        self._edit_count = 0
        self.paths = ShortPaths()  # of the stage that was asked about

    @property
    def is_running(self) -> bool:
        return bool(self._task and self._task.is_running)

    @property
    def status(self) -> str:
        return self._task.status if self._task else ""

    @property
    def answer(self) -> Answer | None:
        return self._task.result if self._task else None

    @property
    def findings(self) -> tuple[Finding, ...]:
        return answer.findings if (answer := self.answer) else ()

    @property
    def is_outdated(self) -> bool:
        """Whether the stage has been edited since it was copied."""
        return self._edit_count != self._controller.edit_count

    def start(self, activity: str, work: Callable[[Task[Answer]], Answer]) -> None:
        self.clear()
        self.paths = ShortPaths(simulation.rows if (simulation := self._controller.simulation) else ())
        self._task, self._edit_count = Task(activity, work), self._controller.edit_count

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def clear(self) -> None:
        self.cancel()
        self._task = None

    def close(self) -> None:
        if self._task:
            self._task.close()


class Answers:
    """They are dropped when the controller is turned off, or given another stage."""

    def __init__(self, controller: Controller) -> None:
        self.why, self.comparison = Request(controller), Request(controller)
        self.offer = ""  # of a download, while it waits for the user's consent
        self._controller = controller
        controller.on_leave.append(self._clear)

    def findings(self) -> list[Finding]:
        return [*self.why.findings, *self.comparison.findings]

    def ask_why(self) -> None:
        controller = self._controller
        if (playback := controller.playback) is None:
            return
        copy, run, options = StageCopy.of(playback.simulation.stage), playback.recorded_run(), controller.options
        scope = scope_of(playback.simulation.rows, next(iter(controller.selection), None))
        self.why.start(
            "Replaying the run" if run else "Running the stage as authored",
            lambda task: why(copy, run, scope, options.mode, options.worker(), task.count_run),
        )

    def compare(self, *, may_download: bool = False) -> None:
        """Where omni.physx is not installed, it only makes the offer, unless the user has just agreed to that."""
        playback, options, offer = self._controller.playback, self._controller.options, download_offer()
        self.offer = "" if may_download else offer
        if playback is None or self.offer:
            return
        copy, log = StageCopy.of(playback.simulation.stage), playback.player.log
        log = None if log and log.events else log  # omni.physx is sent no writes of state
        self.comparison.start("Comparing", lambda task: comparison(copy, log, options, task, may_download=bool(offer)))

    def close(self) -> None:
        self._controller.on_leave.remove(self._clear)
        self.why.close()
        self.comparison.close()

    def _clear(self) -> None:
        self.offer = ""
        self.why.clear()
        self.comparison.clear()
