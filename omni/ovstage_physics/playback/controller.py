"""What the toggle and the timeline do, whichever host they are in."""

import importlib.util
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

from pxr import Usd

from ..model.errors import EngineError, OvstagePhysicsError
from ..populate.schemas import look_for_schemas_in
from ..simulation.pipeline import Slices
from ..simulation.simulation import Simulation
from ..workers.install import Installation, Packages, locate, packages_folder
from ..workers.interpreter import Worker
from .loader import Loader
from .playback import Playback


class State(StrEnum):
    OFF = "Off"
    NO_STAGE = "No stage"
    NEEDS_PACKAGES = "Not installed"
    INSTALLING = "Installing"
    LOADING = "Loading"
    STOPPED = "Stopped"
    PLAYING = "Playing"
    PAUSED = "Paused"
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


class Controller:
    """The state of the toggle. The host reports what happens, and calls `frame` once in each of its frames."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.enabled = False
        self.stage: Usd.Stage | None = None
        self.selection: Sequence[str] = ()
        self.playback: Playback | None = None
        self.installation: Installation | None = None
        self.problem = ""
        self.revision = 0  # goes up when what a panel shows below its header may have changed
        self._transport = State.STOPPED
        self._trouble: State | None = None
        self._loader: Loader[Playback] | None = None

    @property
    def state(self) -> State:
        if not self.enabled or self.stage is None:
            return State.NO_STAGE if self.enabled else State.OFF
        if self._loader:
            return State.INSTALLING if self.installation else State.LOADING
        return self._trouble or self._transport

    @property
    def simulation(self) -> Simulation | None:
        return self.playback.simulation if self.playback else None

    def set_enabled(self, enabled: bool) -> None:
        if enabled != self.enabled:
            self.enabled = enabled
            self.restart()

    def set_stage(self, stage: Usd.Stage | None) -> None:
        self.stage, self.selection = stage, ()
        self.restart()

    def set_options(self, options: Options) -> None:
        if options != self.options:
            self.options = options
            self.restart()

    def set_selection(self, paths: Sequence[str]) -> None:
        self.selection = tuple(paths)
        self.revision += 1

    def play(self) -> None:
        self._transport = State.PLAYING

    def pause(self) -> None:
        self._transport = State.PAUSED
        self.revision += 1

    def stop(self) -> None:
        self._transport = State.STOPPED
        self.revision += 1
        with self.guarded():
            if self.playback:
                self.playback.stop()

    def restart(self) -> None:
        self._release()
        if self.enabled and self.stage is not None:
            self._loader = Loader(self._load(install=False))

    def install(self) -> None:
        """Installs the engine, only ever at the user's request: it downloads."""
        self._release()
        self._loader = Loader(self._load(install=True))

    def frame(self, seconds: float) -> None:
        with self.guarded():
            if self._loader and (playback := self._loader.advance()):
                self.playback, self._loader = playback, None
                self.revision += 1
            elif self.playback and self.playback.frame(seconds if self._transport is State.PLAYING else 0.0):
                self.revision += 1

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turns an error into a state.

        Whatever goes wrong in here, the host lives, the stage is as it was, and the panel says why.
        """
        try:
            yield
        except Exception as error:
            self._release()
            self._trouble = State.NEEDS_PACKAGES if isinstance(error, _MissingPackagesError) else State.FAILED
            is_ours = isinstance(error, OvstagePhysicsError)
            self.problem = str(error) if is_ours else f"A fault in ovstage-physics: {type(error).__name__}: {error}"

    def _release(self) -> None:
        loader, playback, installation = self._loader, self.playback, self.installation
        self._loader = self.playback = self.installation = self._trouble = None
        self.problem = ""
        self.revision += 1
        if installation:
            installation.cancel()
        if loader:
            loader.abandon()
        if playback:
            playback.close()

    def _load(self, *, install: bool) -> Slices[Playback]:
        options = self.options
        if install:
            self.installation = Installation(options.host_python, packages_folder())
            yield self.installation.run
            self.installation = None
        worker: Worker | bool = False
        if options.isolated or options.python or importlib.util.find_spec("ovphysx") is None:
            worker = chosen = options.worker()
            found: list[Packages] = []
            yield lambda: found.append(locate(chosen))
            if found[0].missing:
                raise _MissingPackagesError(f"{options.python or 'This Python'} lacks {', '.join(found[0].missing)}.")
            look_for_schemas_in(found[0].folders)
        return (yield from Playback.in_slices(self.stage, options.device, options.mode, worker))
