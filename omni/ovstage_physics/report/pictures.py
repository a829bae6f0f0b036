"""An Illustration as the data of a page. All its arrays are in one compressed block."""

import base64
import math
import zlib
from typing import Any

import numpy as np

from ..drawing import geometry
from ..drawing.replay import Curve, Replay
from ..drawing.spotlight import Spotlight
from ..model.cells import Array
from ..model.drawing import Mesh
from ..model.units import Units

Span = tuple[int, int]  # where an array starts in the block, and its length, in numbers of four bytes


class Pictures:
    """Gathers what the spotlights need. What several share is stored once."""

    def __init__(self) -> None:
        self._spans: dict[bytes, Span] = {}
        self._length = 0
        self._meshes: dict[Mesh, int] = {geometry.ARROW: 0}
        self._replays: dict[Replay, int] = {}

    def spotlight(self, spotlight: Spotlight) -> dict[str, Any]:
        replays = [self._replays.setdefault(replay, len(self._replays)) for replay in spotlight.replays]
        return spotlight._asdict() | {"replays": replays, "camera": spotlight.camera._asdict()}

    def array(self, values: Array | None, dtype: str = "<f4") -> Span | None:
        if values is None:
            return None
        with np.errstate(over="ignore"):
            content = np.asarray(values).astype(dtype).tobytes()
        if content not in self._spans:
            self._spans[content] = (self._length, len(content) // 4)
            self._length += len(content) // 4
        return self._spans[content]

    def content(self) -> dict[str, Any]:
        """Call it last."""
        replays = list(map(self._replay, self._replays))
        forms = [
            [self.array(mesh.points), self.array(mesh.triangles, "<u4"), self.array(mesh.lines, "<u4")]
            for mesh in self._meshes
        ]
        block = base64.b64encode(zlib.compress(b"".join(self._spans))).decode()
        return {"replays": replays, "figures": forms, "block": block}

    def _replay(self, replay: Replay) -> dict[str, Any]:
        drawing = replay.drawing
        places = {path: index for index, path in enumerate(drawing.bodies)}
        instances = [
            [layer, prim, places.get(body, -1), self._meshes.setdefault(mesh, len(self._meshes)), is_transparent]
            for layer, prim, body, mesh, _, is_transparent, _ in drawing.instances
        ]
        return {
            "title": replay.title,
            "leftOut": drawing.left_out,
            "lengthUnit": drawing.units.length_name,
            "bodies": list(drawing.bodies),
            "pieces": instances,
            "frames": self.array(np.array([instance.frame for instance in drawing.instances])),
            "values": drawing.values,
            "times": self.array(replay.times),
            "poses": self.array(replay.poses),
            "arrows": list(map(self.array, replay.arrows)),
            "curves": [self._curve(curve, drawing.units) for curve in replay.curves],
        }

    def _curve(self, curve: Curve, units: Units) -> dict[str, Any]:
        is_angular = curve.axis != "linear"
        return {
            "joint": curve.joint,
            "name": curve.joint if curve.axis in ("angular", "linear") else f"{curve.joint} {curve.axis}",
            "unit": "degrees" if is_angular else units.length_name,
            "effortUnit": units.spelled("torque" if is_angular else "force"),
            "positions": self.array(curve.positions),
            "targets": self.array(curve.targets),
            "efforts": self.array(curve.efforts),
            "limits": [limit for limit in curve.limits if abs(limit) < 1e9],
            "caps": [-curve.cap, curve.cap] if math.isfinite(curve.cap) and curve.cap < 1e30 else [],
        }
