"""Playing a host's stage: its edits go in, and poses come back onto it. No call waits long for the engine."""

import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Executor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
from pxr import Usd

from ..api.simulation import Simulation
from ..contract.scene import real_device
from ..contract.view import StageView
from ..model import names
from ..model.changeset import Quantity
from ..model.command_log import CommandLog
from ..model.contact import EngineContact
from ..model.control import Orders
from ..model.edits import Edit, Route
from ..model.finding import Severity
from ..model.options import Device
from ..model.readback import DeviceState, LogLine, Poses
from ..simulation.coroutines import Coroutine, blocking_call
from ..simulation.diagnosis import Diagnosis
from ..simulation.pipeline import FRAME, Pipeline
from ..workers.interpreter import Worker
from .clock import Clock
from .job import Activity, Job
from .log_player import LogPlayer
from .nonblocking_reads import BusyError, NonBlockingReads
from .played_run import PlayedRun, RecordedRun
from .pose_layer import PoseLayer

_SECONDS_BETWEEN_LOGS, _SECONDS_BETWEEN_CONTACTS = 0.25, 0.1
_SECONDS_TO_CLOSE = 0.08
_MOST_LINES = 200
MOST_BODIES_WITH_CONTACTS = 2000  # reports slow every step, and cannot be turned on later

OnLog = Callable[[LogLine], None]


class Playback:
    def __init__(self, pipeline: Pipeline, poses: PoseLayer, thread: Executor, on_log: OnLog) -> None:
        self.simulation = Simulation(pipeline)  # its calls wait for the engine. Make none while there is `activity`
        self.step_seconds = self.sync_seconds = 0.0  # of the last frame that had any
        self.log: deque[LogLine] = deque(maxlen=_MOST_LINES)  # each line once, the oldest first
        self.poses: Poses | None = None  # those that are shown
        self.contacts: list[EngineContact] = []  # of a moment ago, while `wants_contacts` is set
        self.wants_contacts = False
        self.player = LogPlayer(pipeline)
        self._run = self._last_run = PlayedRun(pipeline.history)  # the last one that took a step
        self._corrected: CommandLog | None = None  # commands that are played in place of the player's file
        self._on_log = on_log
        self.revision = 0  # goes up when findings, inspections or the log may have changed
        self._pipeline, self._poses, self._thread = pipeline, poses, thread
        self._reads = NonBlockingReads(pipeline.engine, thread)
        pipeline.diagnosis = Diagnosis(pipeline.synchroniser, self._reads, poses.hidden)
        self._clock = Clock()
        self._job: Job[None] | None = None
        self._device = DeviceState(Device.CPU, False, "", {})
        self._next_log = self._next_contacts = 0.0
        self._has_played = self._is_reset_due = self._is_show_due = self._is_commanded = False

    @classmethod
    def in_slices(
        cls, stage: Usd.Stage, device: str, mode: str, isolated: bool | Worker, thread: Executor, on_log: OnLog
    ) -> Coroutine["Playback"]:
        with ExitStack() as unless_loaded:
            poses = unless_loaded.enter_context(closing(PoseLayer(stage)))
            pipeline = yield from Pipeline.load_coroutine(
                poses.authored.stage, device, mode, isolated, contacts=MOST_BODIES_WITH_CONTACTS
            )
            unless_loaded.callback(pipeline.close)
            playback = cls(pipeline, poses, thread, on_log)
            yield from playback._read_poses()  # on a GPU the first read loads Warp
            yield from playback._read_log()
            unless_loaded.pop_all()
        return playback

    @property
    def activity(self) -> Activity | None:
        """The work that the last frame did not finish."""
        return self._job.activity if self._job else None

    @property
    def device(self) -> Device:
        return real_device(self._device.device, self._pipeline.stored_rows)

    @property
    def edit_count(self) -> int:
        """Goes up with each sync that has edits of the user's."""
        return self._pipeline.revision

    def recorded_run(self) -> RecordedRun | None:
        """The run since Play. After Stop it is the last one, until the stage is edited."""
        if not self._last_run.history.seconds:
            return None
        pipeline = self._pipeline
        return self._last_run.recorded(StageView(pipeline.stored_rows).units, pipeline.synchroniser.population.animated)

    def load_log(self, file: Path | None) -> None:
        """Returns to time zero. That log of commands is sent from there, and again after each Stop."""
        self.player.file = file
        self._rewind()

    def correct_commands(self, corrected: CommandLog | None) -> None:
        """As `load_log`, for commands that take the place of the file's. None goes back to the file."""
        if corrected is not self._corrected:
            self._corrected = corrected
            self._rewind()

    def frame(self, seconds: float, timeline: float | None = None) -> None:
        """Takes in the edits as one sync, and simulates that many seconds, which may be zero.

        `timeline` is the host's time in seconds, at which animation is read. While the engine is at work the edits
        gather, so a drag arrives at the rate that the engine can take, and ends on its last value.
        """
        rate = self._pipeline.stage.GetTimeCodesPerSecond()
        self._clock.tick(seconds, timeline, 1 / rate if timeline is not None and rate > 0 else 0.0)
        self._job = self._job or Job(self._work(), self._thread)
        if self._job.advance():
            self._job = None

    @contextmanager
    def diagnosis(self) -> Iterator[Diagnosis]:
        """The findings and inspections. Where they would have to wait for the engine, BusyError is raised."""
        if self._job or self._pipeline.pending:  # the stage, the rows and the engine would not agree
            raise BusyError
        with self._reads.without_blocking():
            yield self._pipeline.diagnosis
        self._reads.forget()

    def try_target(self, joint: str, axes: Sequence[str], index: int, target: float) -> None:
        """Commands one of a joint's axes, in USD's units, until Stop. The stage stays as it is."""
        values = np.where(np.arange(len(axes)) == index, target, np.nan)
        self._pipeline.commands.set_some(Quantity.TARGET_POSITION, (joint,) * len(axes), tuple(axes), values)
        self._is_commanded, self._run.log = True, None

    def stop(self) -> None:
        self._poses.withdraw()
        self.poses, self.contacts = None, []
        self._clock.stop()
        self._is_reset_due, self._has_played = self._is_reset_due or self._has_played or self._is_commanded, False
        self._is_commanded = False

    def close(self) -> None:
        self._poses.close()
        engine = self._pipeline.engine
        if self._job or self._reads.is_waiting:  # it may hang. An idle worker leaves when asked, and keeps its meshes
            engine.abort()
        if self._job:
            self._job.abandon()
        self._pipeline.stop_following()
        # An engine in this process is to be gone before anyone starts the next, unless it is deep in some work.
        seconds = _SECONDS_TO_CLOSE if engine.is_isolated or self._job else None
        with suppress(RuntimeError):  # Python is exiting, and takes no more work for its threads
            wait([self._thread.submit(self._pipeline.close)], seconds)

    def _rewind(self) -> None:
        self.stop()
        self._is_reset_due = True

    def _work(self) -> Coroutine[None]:
        pipeline, clock, revision = self._pipeline, self._clock, self._pipeline.revision
        self._poses.authored.mirror()
        if self._is_reset_due:
            self._is_reset_due = False
            yield from pipeline.reset_coroutine(clock.timeline)
            yield from self.player.start(self._corrected)
            self._run = PlayedRun(pipeline.history, self.player.log)
            self._invalidate()
        yield from self._take_in_edits()
        yield from self.player.follow_edits()
        if self._run.log is not self.player.log:
            self._run.log = None
        steps, timeline = clock.take_steps(), clock.timeline
        if timeline is not None and clock.take_jump():
            self._note_changes(jumped := (yield from pipeline.seek(timeline - steps * FRAME)))
            if any(names.XFORM in edit.columns for edit in jumped):
                self._run.note_teleport()
        if steps and not self._is_reset_due:
            self._has_played, started = True, time.perf_counter()
            self._last_run = self._run
            if timeline is not None:
                pipeline.align(timeline - steps * FRAME)
                self._run.note_timeline(timeline - steps * FRAME)
            yield from pipeline.step_coroutine(steps)
            self.step_seconds = (time.perf_counter() - started) / steps
            self._note_changes(pipeline.played_edits)
            self._is_show_due = True
        elif commands := pipeline.commands.take_unsent():  # so that the panel shows them while it is paused
            yield from blocking_call(
                partial(pipeline.send, Orders(commands)), "Commanding a joint", pipeline.engine.abort
            )
        if pipeline.revision != revision:
            self._last_run = self._run  # one that has been stopped is not of this stage any more
            self._invalidate()
        if self._has_played and (self._is_show_due or self._poses.edits.touched):
            yield from self._show()
        if time.monotonic() > self._next_log:
            yield from self._read_log()

    def _take_in_edits(self) -> Coroutine[None]:
        pipeline, typed, started = self._pipeline, self._poses.edits, time.perf_counter()
        has_typed = bool(typed.placed or typed.ignored)
        report = yield from pipeline.sync_coroutine()
        if typed.placed:
            placed, typed.placed = typed.placed, {}
            report = report.followed_by((yield from pipeline.place(placed)))
            pipeline.history.edited |= dict.fromkeys(placed)
        pipeline.recent_edits.extend(typed.ignored)
        typed.ignored.clear()
        self._note_changes(report.edits)
        if report:
            self.sync_seconds = time.perf_counter() - started
        if has_typed:
            self._invalidate()

    def _show(self) -> Coroutine[None]:
        poses, hidden = (yield from self._read_poses()), dict(self._poses.hidden)
        contacts = yield from self._read_contacts()
        if self._has_played and not self._pipeline.pending.resynced:  # meanwhile, Stop or a deletion may have come
            self._poses.show(poses, self._pipeline.stored_rows, self._pipeline.synchroniser.population.time)
            self.poses, self.contacts, self._is_show_due = poses, contacts, False
            self._run.note_poses(poses)
            self.revision += hidden != self._poses.hidden

    def _read_poses(self) -> Coroutine[Poses]:
        engine = self._pipeline.engine
        return (yield from blocking_call(engine.poses, "Reading poses", engine.abort))

    def _read_contacts(self) -> Coroutine[list[EngineContact]]:
        if not self.wants_contacts or time.monotonic() < self._next_contacts:
            return self.contacts
        engine, self._next_contacts = self._pipeline.engine, time.monotonic() + _SECONDS_BETWEEN_CONTACTS
        return (yield from blocking_call(partial(engine.engine_contacts, None), "Reading contacts", engine.abort))

    def _read_log(self) -> Coroutine[None]:
        engine = self._pipeline.engine
        read = blocking_call(lambda: (engine.take_log(), engine.device_state()), "Waiting for the engine", engine.abort)
        lines, device = yield from read
        self._next_log = time.monotonic() + _SECONDS_BETWEEN_LOGS
        if device.fallback != self._device.fallback:
            lines.append(LogLine(Severity.WARNING, f"The GPU is not used: {device.fallback}."))
        self.revision += device != self._device
        self._device = device
        for line in dict.fromkeys(lines):
            if line not in self.log:
                self.log.append(line)
                self._on_log(line)
                self.revision += 1

    def _invalidate(self) -> None:
        self._reads.forget()
        self._next_log = 0.0
        self.revision += 1

    def _note_changes(self, edits: Collection[Edit]) -> None:
        self._is_show_due |= bool(edits)
        if any(map(self._changes_frames, edits)):
            self._poses.forget()

    def _changes_frames(self, edit: Edit) -> bool:
        if edit.route is not Route.UPDATE or not edit.columns:
            return edit.took_effect
        return names.XFORM in edit.columns and not self._pipeline.stored_rows.has_schema(edit.path, names.RIGID_BODY)
