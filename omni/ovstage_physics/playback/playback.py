"""Playing a host's stage: its edits go in, and poses come back onto it."""

import time
from contextlib import ExitStack

from pxr import Usd

from ..model import names
from ..model.edits import Edit, Route, SyncReport
from ..simulation.pipeline import FRAME, Pipeline, Slices
from ..simulation.simulation import Simulation
from ..workers.interpreter import Worker
from .authored_stage import AuthoredStage
from .pose_layer import PoseLayer

_MOST_STEPS_IN_A_FRAME = 4  # a stage that is too heavy runs slowly, where catching up would freeze the host


class Playback:
    def __init__(self, pipeline: Pipeline, authored: AuthoredStage, poses: PoseLayer) -> None:
        self.simulation = Simulation(pipeline)
        self._pipeline = pipeline
        self.step_seconds = self.sync_seconds = 0.0  # of the last frame that had any
        self._authored, self._poses = authored, poses
        self._owed = 0.0
        self._has_played = False

    @classmethod
    def in_slices(cls, stage: Usd.Stage, device: str, mode: str, isolated: bool | Worker) -> Slices["Playback"]:
        poses = PoseLayer(stage)
        authored = AuthoredStage(stage, poses.layer.identifier)
        with ExitStack() as on_failure:
            on_failure.callback(authored.close)
            pipeline = yield from Pipeline.load_in_slices(authored.stage, device, mode, isolated)
            on_failure.callback(pipeline.close)
            yield pipeline.engine.poses  # the first read loads Warp, which would stall the first frame
            on_failure.pop_all()
        return cls(pipeline, authored, poses)

    def frame(self, seconds: float) -> SyncReport:
        """Takes in the frame's edits as one sync, and lets that much time pass. Zero holds."""
        started = time.perf_counter()
        self._authored.mirror()
        report = self.simulation.sync()
        synced = time.perf_counter()
        if report:
            self.sync_seconds = synced - started
        self._owed = min(self._owed + seconds, _MOST_STEPS_IN_A_FRAME * FRAME)
        steps = int(self._owed / FRAME + 0.25)  # so that jitter in a 60 Hz host does not skip and double steps
        if steps:
            self._owed -= steps * FRAME
            self.simulation.step(steps)
            self.step_seconds, self._has_played = (time.perf_counter() - synced) / steps, True
        played = self._pipeline.played_edits if steps else ()
        if any(map(self._changes_frames, (*report.edits, *played))):
            self._poses.forget()
        if self._has_played and (steps or report):
            self._poses.show(self.simulation.poses(), self.simulation.rows, self._authored.stage)
        return report

    def stop(self) -> None:
        self._poses.withdraw()
        if self._has_played:
            self._has_played, self._owed = False, 0.0
            self.simulation.reset()

    def close(self) -> None:
        self._poses.withdraw()
        self._authored.close()
        self.simulation.close()

    def _changes_frames(self, edit: Edit) -> bool:
        if edit.route is not Route.UPDATE or not edit.columns:
            return edit.took_effect
        return names.XFORM in edit.columns and not self.simulation.rows.has_schema(edit.path, names.RIGID_BODY)
