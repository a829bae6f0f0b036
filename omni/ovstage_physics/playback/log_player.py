"""Playing a log of commands on a host's stage."""

from functools import partial
from pathlib import Path

from ..contract.view import StageView
from ..lint.wording import listed
from ..model.command_log import CommandLog
from ..model.errors import InputError
from ..model.paths import name_of
from ..rollout.drivers import LogDriver
from ..rollout.log_file import LogTable
from ..rollout.logs import loaded_log, opened
from ..simulation.coroutines import Coroutine, blocking_call
from ..simulation.pipeline import Pipeline


class LogPlayer:
    """Sends the log from time zero after each reset. A log that cannot be used is a `problem`, and never an error."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.file: Path | None = None
        self.log: CommandLog | None = None  # that is being sent
        self.problem = ""
        self.remarks: list[str] = []  # on the parts of the file that are not sent
        self._pipeline = pipeline
        self._robots_revision = -1

    def start(self, corrected: CommandLog | None) -> Coroutine[None]:
        """Call after a reset. `corrected` takes the place of the file, which is otherwise read again."""
        self.log, self.problem, self.remarks = (
            corrected,
            "",
            ["It has the corrections being tried."] if corrected else [],
        )
        if self.file and not corrected:
            try:
                yield from blocking_call(partial(self._read, self.file), f"Reading {self.file.name}")
            except InputError as error:
                self.problem = str(error)
        if self.log:
            self._pipeline.driver = LogDriver(self.log, StageView(self._pipeline.stored_rows))
            self._robots_revision = -1

    def follow_edits(self) -> Coroutine[None]:
        """Ends the log if an edit has taken one of its joints out of the articulations."""
        pipeline = self._pipeline
        if not self.log or self._robots_revision == pipeline.robots.revision:
            return
        axes = yield from blocking_call(partial(pipeline.robots.axes, pipeline.engine), "Listing joints")
        self._robots_revision = pipeline.robots.revision
        if lost := {channel.axis for channel in self.log.commands} - set(axes):
            joints = listed(sorted({name_of(axis.joint) for axis in lost}))
            self.problem = f"{self.log.name} was stopped, since no articulation has {joints} any more."
            self.log = pipeline.driver = None

    def _read(self, file: Path) -> None:
        table = opened(file)
        assert isinstance(table, LogTable)
        self.log, unused, undelivered = loaded_log(table, self._pipeline)
        if undelivered:
            self.remarks.append(f"No commands reach {listed(map(name_of, undelivered))}: in no articulation.")
        if unused:
            self.remarks.append(f"These columns are not used: {listed(unused)}.")
