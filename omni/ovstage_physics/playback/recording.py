"""A run as a time-sampled layer over its input, which plays in any USD viewer."""

from typing import Any

from pxr import Gf, Sdf

from ..api.simulation import Simulation
from ..files.writer import Destination
from ..usd.overlay import layer_kind, save_over
from .local_poses import Placer
from .pose_layer import instancer_values

FORMAT_VERSION = 1
_POSE_OP = "xformOp:transform:ovphysx"
_STAGE_METADATA = ("upAxis", "metersPerUnit", "kilogramsPerUnit", "defaultPrim")
_MARK = "ovstagePhysicsRecording"
RECORDING = layer_kind("recording", _MARK)


class Recording:
    """One time code for each step. Call `capture` before the first step and after each, then `save`."""

    def __init__(self, simulation: Simulation, destination: Destination, dt: float) -> None:
        self._simulation = simulation
        self._destination = destination
        self._placer: Placer | None = None
        self._ordinal = 0
        stage = simulation.stage
        self._layer = layer = Sdf.Layer.CreateAnonymous()
        layer.TransferContent(stage.GetSessionLayer())  # the variants that were selected for this run
        for key in filter(stage.HasAuthoredMetadata, _STAGE_METADATA):  # USD reads these from the root layer only
            layer.pseudoRoot.SetInfo(key, stage.GetMetadata(key))
        layer.customLayerData = {_MARK: FORMAT_VERSION}
        layer.timeCodesPerSecond = layer.framesPerSecond = rate = round(1 / dt, 6)
        self._rate, self._start = rate, simulation.time
        layer.startTimeCode = self._time_code = stage.GetStartTimeCode() / stage.GetTimeCodesPerSecond() * rate

    def capture(self) -> None:
        poses, seconds = self._simulation.poses(), self._simulation.time - self._start
        self._time_code = self._layer.startTimeCode + round(seconds * self._rate, 3)  # a frame may end short of 1/60 s
        with Sdf.ChangeBlock():
            if self._placer is None or self._placer.paths != poses.paths or self._ordinal != self._simulation.ordinal:
                self._ordinal = self._simulation.ordinal
                self._placer = Placer(self._simulation.rows, poses.paths)
                for path, resets in zip(poses.paths, self._placer.resets, strict=True):
                    order = self._attribute(path, "xformOpOrder", Sdf.ValueTypeNames.TokenArray, Sdf.VariabilityUniform)
                    order.default = ["!resetXformStack!", _POSE_OP] if resets else [_POSE_OP]
            for path, matrix in zip(poses.paths, self._placer.local_matrices(poses), strict=True):
                self._sample(path, _POSE_OP, Sdf.ValueTypeNames.Matrix4d, Gf.Matrix4d(matrix))
            for path, instancer in poses.instancers.items():
                for name, value_type, value in instancer_values(self._simulation.rows[path], instancer):
                    self._sample(path, name, value_type, value)
        self._layer.endTimeCode = self._time_code

    def save(self) -> None:
        save_over(self._layer, self._simulation.stage, self._destination)

    def _sample(self, path: str, name: str, value_type: Sdf.ValueTypeName, value: Any) -> None:
        self._layer.SetTimeSample(self._attribute(path, name, value_type).path, self._time_code, value)

    def _attribute(
        self, path: str, name: str, value_type: Sdf.ValueTypeName, variability: Sdf.Variability = Sdf.VariabilityVarying
    ) -> Sdf.AttributeSpec:
        if attribute := self._layer.GetAttributeAtPath(f"{path}.{name}"):
            return attribute
        return Sdf.AttributeSpec(Sdf.CreatePrimInLayer(self._layer, path), name, value_type, variability)
