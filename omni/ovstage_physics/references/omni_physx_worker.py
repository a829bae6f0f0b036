"""Runs one file on omni.physx, in a process that has ovphysx 0.4.13 in place of ours. It speaks the stage's units."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ..model.cells import Array
from ..workers.messages import receive, send

_OF_A_BODY = ("RIGID_BODY_MASS", "RIGID_BODY_COM_POSE", "RIGID_BODY_INERTIA")
_OF_AN_AXIS = ("LIMIT", "STIFFNESS", "DAMPING", "MAX_FORCE", "MAX_VELOCITY", "ARMATURE", "FRICTION_PROPERTIES")


def main(replies: int, scratch: str) -> None:
    from ovphysx import PhysX

    with os.fdopen(replies, "wb") as pipe:
        send(pipe, _Run(PhysX(device="cpu"), receive(sys.stdin.buffer)).result())
    os._exit(0)  # its plug-ins take seconds to unload


class _Run:
    def __init__(self, physx: Any, request: dict[str, Any]) -> None:
        self._physx, self._request = physx, request
        physx.add_usd(request["file"])
        physx.wait_all()
        self._poses = self._bound("RIGID_BODY_POSE", request["bodies"])
        self._bodies: list[str] = list(self._poses.prim_paths) if self._poses else []
        # Each robot by a path under which it was built, and the column of each of its axes that we know.
        self._robots: dict[str, dict[int, int]] = {}
        for paths, axes in request["robots"]:
            found = ((path, self._bound("ARTICULATION_DOF_POSITION", [path])) for path in paths)
            if robot := next((entry for entry in found if entry[1]), None):
                self._robots[robot[0]] = dict(_columns(robot[1].dof_names, axes))

    def result(self) -> dict[str, Any]:
        of_bodies = {name: _read(self._bound(name, self._bodies)) for name in _OF_A_BODY if self._bodies}
        of_axes: dict[int, dict[str, Any]] = {}
        for path, columns in self._robots.items():
            for name in _OF_AN_AXIS:
                values = _read(self._bound(f"ARTICULATION_DOF_{name}", [path]))[0]
                for column, index in columns.items():
                    of_axes.setdefault(index, {})[name] = values[column].tolist()
        if self._request["nudge"]:
            self._nudge(*self._request["nudge"])
        return {"bodies": self._bodies, "of_bodies": of_bodies, "of_axes": of_axes, "poses": np.array(self._steps())}

    def _steps(self) -> list[Array]:
        request, poses = self._request, [_read(self._poses)]
        targets = [
            (binding := self._bound(f"ARTICULATION_DOF_{name}", [path]), _read(binding), columns, values)
            for name, values in request["commands"].items()
            for path, columns in self._robots.items()
        ]
        for step, row in enumerate(request["rows"].tolist()):
            for binding, held, columns, values in targets:
                new = values[row, list(columns.values())]
                held[0, list(columns)] = np.where(np.isnan(new), held[0, list(columns)], new)
                binding.write(held)
            self._physx.step_sync(request["dt"], step * request["dt"])
            if (step + 1) % request["stride"] == 0:
                poses.append(_read(self._poses))
        return poses

    def _nudge(self, of_axes: list[float], length: float, loose: list[str]) -> None:
        random = np.random.default_rng(1)
        for path, columns in self._robots.items():
            positions = _read(binding := self._bound("ARTICULATION_DOF_POSITION", [path]))
            for column, index in columns.items():
                positions[0, column] += random.uniform(-1, 1) * of_axes[index]
            binding.write(positions)
        if binding := self._bound("RIGID_BODY_POSE", loose):
            poses = _read(binding)
            poses[:, :3] += random.uniform(-length, length, (len(poses), 3))
            binding.write(poses)

    def _bound(self, name: str, paths: list[str]) -> Any:
        """None where it has built nothing of that kind."""
        from ovphysx.types import TensorType

        with suppress(RuntimeError, ValueError):
            return self._physx.create_tensor_binding(
                prim_paths=paths, tensor_type=getattr(TensorType, name), raise_if_empty=True
            )
        return None


def _columns(names: list[str], axes: list[tuple[str, int]]) -> Iterator[tuple[int, int]]:
    """By name. It adds to a name that comes twice, and then both engines' order counts."""
    counts = Counter(name for name, _ in axes)
    for column, (name, index) in enumerate(axes):
        if counts[name] == 1 and name in names:
            yield names.index(name), index
        elif len(names) == len(axes) and names[column].startswith(name.partition("_rot")[0]):
            yield column, index


def _read(binding: Any) -> Array:
    values = np.zeros(binding.shape if binding else (0, 7), np.float32)
    if values.size:
        binding.read(values)
    return values
