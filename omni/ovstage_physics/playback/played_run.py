"""The run that a host has shown since Play, as a scenario that can be diagnosed on a copy of the stage."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pxr import Usd

from ..diagnose.replay import Replay
from ..lint.wording import number
from ..model.command_log import CommandLog
from ..model.readback import Poses
from ..model.scenario import Scenario
from ..model.units import Units
from ..simulation.history import History
from ..simulation.pipeline import FRAME

_MOST_DRIFT = 1.5 * FRAME  # a timeline whose rate is not the frames' is off by up to one frame at any time


class Segment(NamedTuple):
    """A part of the run in which the timeline kept pace with it. It lasts until the next one starts."""

    start: float  # seconds of the run
    offset: float  # the timeline's seconds, less the run's


class RecordedRun(NamedTuple):
    """Plain data, which another thread may use while the host plays on."""

    replay: Replay
    animated: tuple[str, ...]  # the prims
    segments: tuple[Segment, ...]  # with the replay's start as time zero
    remark: str  # on what the replay leaves out
    end: Poses | None  # those that were shown as the replay ends, if it is as long as the run

    def retime(self, copy: Usd.Stage) -> None:
        """Rewrites the animation of a flattened copy as it was played: with the timeline's loops, scrubs and lag."""
        if len(self.segments) < 2:
            return
        prims = filter(None, map(copy.GetPrimAtPath, self.animated))
        attributes = [attribute for prim in prims for attribute in prim.GetAuthoredAttributes()]
        rate, layer = copy.GetTimeCodesPerSecond(), copy.GetRootLayer()
        # All are read before any is written, since instances share their prototype's samples.
        retimed = {
            attribute.GetPropertyStack(0.0)[0].path: _played(
                attribute, self.segments, self.replay.scenario.seconds, rate
            )
            for attribute in attributes
            if attribute.GetNumTimeSamples()
        }
        for path, samples in retimed.items():
            layer.GetAttributeAtPath(path).ClearInfo("timeSamples")
            for time_code, value in samples.items():
                layer.SetTimeSample(path, time_code, value)


class PlayedRun:
    """What a pipeline's history lacks to repeat a host's run: the timeline's course, and the log that was played."""

    def __init__(self, history: History, log: CommandLog | None = None) -> None:
        self.history = history
        self.log = log  # None once anything else has sent a command
        self._shown: tuple[float, Poses] | None = None
        self._segments: list[Segment] = []
        self._first_teleport: float | None = None

    def note_timeline(self, timeline: float) -> None:
        """Call before stepping, with the seconds of the timeline at which the steps start."""
        offset = timeline - self.history.seconds
        if not self._segments or abs(offset - self._segments[-1].offset) > _MOST_DRIFT:
            self._segments.append(Segment(self.history.seconds, offset))

    def note_poses(self, poses: Poses) -> None:
        self._shown = self.history.seconds, poses

    def note_teleport(self) -> None:
        """Call when a jump of the timeline has moved prims. A replay would sweep them there through all between."""
        if self.history.seconds > self.history.start and (self._first_teleport or 0) <= self.history.start:
            self._first_teleport = self.history.seconds

    def recorded(self, units: Units, animated: Collection[str]) -> RecordedRun:
        history, start = self.history, self.history.start
        # The log itself has its file, its headers, and the values that the engine had to clip.
        log = self.log if self.log and not start and not history.has_edited_drives else history.log(units)
        until, end = self._shown if self._shown and self._shown[0] > start else (history.seconds, None)
        seconds, remark = until - start, ""
        if self._first_teleport and self._first_teleport > start:
            seconds, end = self._first_teleport - start, None
            remark = (
                f"The timeline jumped at {number(self._first_teleport)} s and moved bodies, so the rest is not judged."
            )
        first = max((index for index, segment in enumerate(self._segments) if segment.start <= start), default=0)
        segments = tuple(
            Segment(max(segment.start - start, 0.0), segment.offset + start)
            for segment in (self._segments[first:] if animated else ())
            if segment.start - start < seconds
        )
        # Without a log, the diagnosis reads the commands from the animation, and so can find a cause in it.
        commands = None if animated and not (log.channels or log.events) else replace(log, seconds=seconds)
        stage_seconds = None if not segments else segments[0].offset if len(segments) == 1 else 0.0
        replay = Replay(Scenario(seconds, commands, stage_seconds=stage_seconds), start, tuple(history.edited))
        return RecordedRun(replay, tuple(animated), segments, remark, end)


def _played(attribute: Usd.Attribute, segments: Sequence[Segment], seconds: float, rate: float) -> dict[float, object]:
    """The attribute's time samples, by time codes of the run."""
    authored, samples = np.array(attribute.GetTimeSamples()) / rate, {}
    for (start, offset), end in zip(segments, [*(segment.start for segment in segments[1:]), seconds], strict=True):
        within = authored[(authored > start + offset) & (authored < end + offset)] - offset
        for time in (start + 1e-6 * bool(start), *within.tolist(), end):
            if (value := attribute.Get(round((time + offset) * rate, 6))) is not None:
                samples[round(time * rate, 9)] = value
    return samples
