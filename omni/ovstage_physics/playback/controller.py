"""The state machine behind the on/off switch and the timeline, for Kit and for the standalone window."""

import importlib.util
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from pxr import Usd

from ..api.simulation import Simulation
from ..model.errors import EngineError, OvstagePhysicsError
from ..model.scenario import Change
from ..populate.schemas import look_for_schemas_in
from ..simulation.coroutines import Coroutine, blocking_call
from ..workers.install import Installation, locate, packages_folder
from ..workers.interpreter import Worker
from .job import Activity, Job
from .nonblocking_reads import BusyError
from .playback import OnLog, Playback
from .tried_fixes import TriedFixes


class State(StrEnum):
    OFF = "Off"
    NO_STAGE = "No stage"
    NEEDS_PACKAGES = "Not installed"
    INSTALLING = "Installing"
    LOADING = "Loading"
    STOPPED = "Stopped"
    PLAYING = "Playing"
    PAUSED = "Paused"
    CANCELLED = "Cancelled"
    FAILED = "Failed"


@dataclass(frozen=True, slots=True)
class Options:
    device: str = "auto"
    mode: str = "resolved"
    isolated: bool = False
    python: str | None = None  # an interpreter that the user named. It implies a worker
    host_python: str | None = None  # the host's own, where sys.executable is not a Python
    patience: float = 10.0

    def worker(self) -> Worker:
        installed = packages_folder()
        packages = str(installed) if installed.is_dir() and not self.python else None
        return Worker(self.python or self.host_python, packages, self.patience)


class _MissingPackagesError(EngineError):
    pass


def problem_of(error: Exception) -> str:
    """An error in words for a panel, which has no place for a traceback."""
    is_ours = isinstance(error, OvstagePhysicsError)
    return str(error) if is_ours else f"Internal error in ovstage-physics: {type(error).__name__}: {error}"


class Controller:
    """The state of the toggle. The host reports what happens, and calls `frame` once in each of its frames."""

    def __init__(self, options: Options, on_log: OnLog = lambda line: None) -> None:
        self.options = options
        self.enabled = False
        self.stage: Usd.Stage | None = None
        self.selection: Sequence[str] = ()
        self.playback: Playback | None = None
        self.installation: Installation | None = None
        self.problem = ""
        self.on_leave: list[Callable[[], None]] = []  # called when it is turned off, or given another stage
        self._tried: TriedFixes | None = None
        self._on_log = on_log
        self._revision = self._earlier_edits = 0
        self._transport = State.STOPPED
        self._failure: State | None = None
        self._loading: Job[Playback] | None = None
        self._thread = ThreadPoolExecutor(1, "ovstage-physics")  # one, so that an engine closes before the next starts

    @property
    def state(self) -> State:
        if not self.enabled or self.stage is None:
            return State.NO_STAGE if self.enabled else State.OFF
        if self._loading:
            return State.INSTALLING if self.installation else State.LOADING
        return self._failure or self._transport

    @property
    def simulation(self) -> Simulation | None:
        return self.playback.simulation if self.playback else None

    @property
    def revision(self) -> tuple[int, int]:
        """Changes when what a panel shows below its header may have."""
        return self._revision, self.playback.revision if self.playback else 0

    @property
    def activity(self) -> Activity | None:
        """The work that has outlasted a frame."""
        work = self._loading or self.playback
        return work.activity if work else None

    @property
    def edit_count(self) -> int:
        """Goes up with each sync that has edits of the user's, whichever engine took them."""
        return self._earlier_edits + (self.playback.edit_count if self.playback else 0)

    @property
    def tried_fixes(self) -> tuple[Change, ...]:
        """They last through Stop and Restart, until it is turned off or given another stage."""
        return self._tried.fixes if self._tried else ()

    def try_fix(self, fix: Change) -> None:
        """Writes a fix to a sublayer of the session layer. One with corrected commands plays those from the start."""
        self._tried = self._tried or TriedFixes(self.stage)
        self._tried.add(fix)
        self._follow_fixes()

    def take_back(self, fix: Change) -> None:
        if self._tried and fix in self._tried.fixes:
            self._tried.remove(fix)
            self._follow_fixes()

    def load_log(self, file: Path | None) -> None:
        """Plays that log from time zero, or none. Corrections of the earlier commands are taken back."""
        for fix in (fix for fix in self.tried_fixes if fix.log):
            self.take_back(fix)
        if self.playback:
            self.playback.load_log(file)

    def set_enabled(self, enabled: bool) -> None:
        if enabled != self.enabled:
            self.enabled = enabled
            self._leave()
            self.restart()

    def set_stage(self, stage: Usd.Stage | None) -> None:
        self._leave()
        self.stage, self.selection = stage, ()
        self.restart()

    def set_options(self, options: Options) -> None:
        if options != self.options:
            self.options = options
            self.restart()

    def set_selection(self, paths: Sequence[str]) -> None:
        self.selection = tuple(paths)
        self._revision += 1

    def play(self) -> None:
        self._transport = State.PLAYING

    def pause(self) -> None:
        self._transport = State.PAUSED
        self._revision += 1

    def stop(self) -> None:
        self._transport = State.STOPPED
        self._revision += 1
        with self.guarded():
            if self.playback:
                self.playback.stop()

    def restart(self) -> None:
        self._release()
        if self.enabled and self.stage is not None:
            self._loading = Job(self._load(install=False), self._thread)

    def install(self) -> None:
        """Installs the engine, only ever at the user's request: it downloads."""
        self._release()
        self._loading = Job(self._load(install=True), self._thread)

    def cancel(self) -> None:
        """Gives up the work that the user is waiting for, and the engine with it."""
        if activity := self.activity:
            self._release()
            self._failure, self.problem = State.CANCELLED, f"Cancelled: {activity.what}. Your stage is untouched."

    def frame(self, seconds: float, timeline: float | None = None) -> None:
        """`timeline` is the time at which the host shows the stage's animation, in seconds."""
        with self.guarded():
            if self._loading and self._loading.advance():
                self.playback, self._loading = self._loading.result, None
                self._follow_fixes()
            elif self.playback:
                self.playback.frame(seconds if self._transport is State.PLAYING else 0.0, timeline)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turns an error into a state.

        Whatever goes wrong in here, the host lives, the stage is as it was, and the panel says why.
        """
        try:
            yield
        except BusyError:
            raise
        except Exception as error:
            self._release()
            self._failure = State.NEEDS_PACKAGES if isinstance(error, _MissingPackagesError) else State.FAILED
            self.problem = problem_of(error)

    def _follow_fixes(self) -> None:
        self._revision += 1
        if self.playback and self._tried:
            self.playback.correct_commands(self._tried.commands)

    def _leave(self) -> None:
        self._release()
        if self._tried:
            self._tried.clear()
        self._tried = None
        for listener in self.on_leave:
            listener()

    def _release(self) -> None:
        loading, playback, self._earlier_edits = self._loading, self.playback, self.edit_count
        self._loading = self.playback = self.installation = self._failure = None
        self.problem = ""
        self._revision += 1
        if loading:
            loading.abandon()
        if playback:
            playback.close()

    def _load(self, *, install: bool) -> Coroutine[Playback]:
        options = self.options
        if install:
            self.installation = Installation(options.host_python, packages_folder())
            yield from blocking_call(self.installation.run, "Installing the engine", self.installation.cancel)
            self.installation = None
        worker: Worker | bool = False
        if options.isolated or options.python or importlib.util.find_spec("ovphysx") is None:
            worker = options.worker()
            found = yield from blocking_call(partial(locate, worker), "Looking for the engine")
            if found.missing:
                raise _MissingPackagesError(f"{options.python or 'This Python'} lacks {', '.join(found.missing)}.")
            look_for_schemas_in(found.folders)
        loading = Playback.in_slices(self.stage, options.device, options.mode, worker, self._thread, self._on_log)
        return (yield from loading)
