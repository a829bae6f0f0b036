"""An Illustration as the data of a page. All its arrays are in one compressed block."""

import base64
import zlib
from typing import Any

import numpy as np

from ..drawing import geometry
from ..drawing.plots import Plot
from ..drawing.replay import Replay
from ..drawing.spotlight import Spotlight
from ..model.cells import Array
from ..model.drawing import Mesh
from .short_paths import ShortPaths

Span = tuple[int, int]  # where an array starts in the block, and its length, in numbers of four bytes


class Pictures:
    """Gathers what the spotlights need. What several share is stored once."""

    def __init__(self, paths: ShortPaths) -> None:
        self._paths = paths
        self._spans: dict[bytes, Span] = {}
        self._length = 0
        self._meshes: dict[Mesh, int] = {geometry.ARROW: 0}
        self._replays: dict[Replay, int] = {}

    def spotlight(self, spotlight: Spotlight) -> dict[str, Any]:
        return spotlight._asdict() | {
            "replays": [self._replays.setdefault(replay, len(self._replays)) for replay in spotlight.replays],
            "camera": spotlight.camera._asdict(),
            "plots": [list(map(self._plot, plots)) for plots in spotlight.plots],
        }

    def array(self, values: Array, dtype: str = "<f4") -> Span:
        with np.errstate(over="ignore"):
            content = np.asarray(values).astype(dtype).tobytes()
        if content not in self._spans:
            self._spans[content] = (self._length, len(content) // 4)
            self._length += len(content) // 4
        return self._spans[content]

    def content(self) -> dict[str, Any]:
        """Call it last."""
        replays = list(map(self._replay, self._replays))
        meshes = [
            [self.array(mesh.points), self.array(mesh.triangles, "<u4"), self.array(mesh.lines, "<u4")]
            for mesh in self._meshes
        ]
        prims = {prim for replay in replays for prim in (*replay["bodies"], *(own[1] for own in replay["instances"]))}
        block = base64.b64encode(zlib.compress(b"".join(self._spans))).decode()
        names = {prim: self._paths.of(prim) for prim in sorted(prims)}
        return {"replays": replays, "meshes": meshes, "names": names, "block": block}

    def _replay(self, replay: Replay) -> dict[str, Any]:
        drawing = replay.drawing
        places = {path: index for index, path in enumerate(drawing.bodies)}
        instances = [
            [layer, prim, places.get(body, -1), self._meshes.setdefault(mesh, len(self._meshes)), is_transparent]
            for layer, prim, body, mesh, _, is_transparent, _ in drawing.instances
        ]
        axes = [
            {
                "joint": joint,
                "axis": "" if axis in ("angular", "linear") else axis,
                "plots": list(map(self._plot, plots)),
            }
            for (joint, axis), plots in replay.plots.items()
        ]
        return {
            "title": replay.title,
            "leftOut": [*drawing.left_out, *[f"the plots of {replay.unplotted:,} axes"] * bool(replay.unplotted)],
            "lengthUnit": drawing.units.length_name,
            "metres": drawing.units.meters_per_unit,
            "bodies": list(drawing.bodies),
            "instances": instances,
            "frames": self.array(np.array([instance.frame for instance in drawing.instances])),
            "values": drawing.values,
            "times": self.array(replay.times),
            "poses": self.array(replay.poses),
            "ghost": None if replay.ghost is None else self.array(replay.ghost),
            "arrows": list(map(self.array, replay.arrows)),
            "axes": axes,
        }

    def _plot(self, plot: Plot) -> dict[str, Any]:
        lines = [
            line._asdict() | {"times": self.array(line.times), "values": self.array(line.values)} for line in plot.lines
        ]
        return plot._asdict() | {"lines": lines, "least_span": float(np.nan_to_num(plot.least_span))}
