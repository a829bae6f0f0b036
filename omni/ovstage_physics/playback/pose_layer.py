"""Showing simulated poses on a stage, from a layer that is nobody's but ours."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from pxr import Sdf, Usd, Vt

from ..model.cells import Array
from ..model.readback import InstancerPoses, Poses
from ..model.rows import Row, Rows
from ..model.transforms import euler_xyz_of, local_matrix, quaternion_of, signed_scale
from .local_poses import Placer, instancer_arrays

_TYPES = Sdf.ValueTypeNames
_TRANSLATE, _ORIENT, _EULER, _SCALE, _MATRIX = (
    f"xformOp:{op}" for op in ("translate", "orient", "rotateXYZ", "scale", "transform")
)
_USUAL_TYPES = {
    _TRANSLATE: _TYPES.Double3,
    _ORIENT: _TYPES.Quatd,
    _EULER: _TYPES.Double3,
    _SCALE: _TYPES.Double3,
    _MATRIX: _TYPES.Matrix4d,
}


_Op = tuple[str, str]  # an xformOp's name and value type


class PoseLayer:
    """An anonymous sublayer of the session layer, there only from `show` to `withdraw`.

    A pose overrides the body's own kind of xformOps. A manipulator that drags the body then authors the
    very attributes that the simulation reads, underneath this layer.
    """

    def __init__(self, host: Usd.Stage) -> None:
        self.layer = Sdf.Layer.CreateAnonymous("ovphysx-poses")
        self._session = host.GetSessionLayer()
        self._session_fields: set[str] | None = None  # what it had before we were in it
        self._placer: Placer | None = None
        self._shown: Array = np.empty((0, 4, 4))
        self._ops: dict[int, list[tuple[_Op, Sdf.AttributeSpec]]] = {}  # for each body that was shown, its ops' specs
        self._instancers: dict[str, bytes] = {}

    def forget(self) -> None:
        """Call when bodies, their scales or their parents have changed."""
        self._placer = None

    def show(self, poses: Poses, rows: Rows, authored: Usd.Stage) -> None:
        """Writes the bodies that have moved. `authored` is the stage without this layer."""
        if self._session_fields is None:
            self._session_fields = set(self._session.pseudoRoot.ListInfoKeys())
            self._session.subLayerPaths.insert(0, self.layer.identifier)
        is_new = self._placer is None or self._placer.paths != poses.paths
        if self._placer is None or is_new:
            self._placer, self._ops, self._instancers = Placer(rows, poses.paths), {}, {}
            self._shown = np.reshape([local_matrix(rows.get(path)) for path in poses.paths], (-1, 4, 4))
        matrices = self._placer.local_matrices(poses)
        # A NaN compares as unmoved, and so never reaches the stage.
        moved = np.flatnonzero((np.abs(matrices - self._shown) > 1e-6 + 2e-7 * np.abs(matrices)).any(axis=(1, 2)))
        moved = moved[np.isfinite(matrices[moved]).all(axis=(1, 2))]
        self._shown[moved] = matrices = matrices[moved]
        scales = signed_scale(matrices)
        turns = matrices[:, :3, :3] / scales[..., None]
        values = _OpValues(matrices, turns)
        # Nothing may read a stage inside the block, so what new bodies need is gathered before it.
        forms = {index: self._form(self._placer, index, authored) for index in moved.tolist() if index not in self._ops}
        with Sdf.ChangeBlock():
            if is_new:
                self.layer.rootPrims.clear()
            for position, index in enumerate(moved.tolist()):
                if index in forms:
                    self._ops[index] = self._declare(self._placer, index, forms[index], scales[position])
                for op, spec in self._ops[index]:
                    spec.default = values[op][position]
            for path, instancer in poses.instancers.items():
                self._show_instancer(path, rows[path], instancer)

    def withdraw(self) -> None:
        """Leaves the session layer as it was."""
        if self._session_fields is None:
            return
        with Sdf.ChangeBlock():
            if self.layer.identifier in self._session.subLayerPaths:
                self._session.subLayerPaths.remove(self.layer.identifier)
            if not self._session.subLayerPaths:
                for key in {"subLayers", "subLayerOffsets"} - self._session_fields:
                    self._session.pseudoRoot.ClearInfo(key)
        self.layer.Clear()
        self._session_fields = self._placer = None

    @staticmethod
    def _form(placer: Placer, index: int, authored: Usd.Stage) -> dict[str, Any]:
        """The ops to write, and the value type that each has in the user's layers."""
        prim = authored.GetPrimAtPath(placer.paths[index])
        order = list(prim.GetAttribute("xformOpOrder").Get() or ()) if prim.HasAttribute("xformOpOrder") else []
        names = [_TRANSLATE, _EULER if _EULER in order else _ORIENT, _SCALE]
        if _MATRIX in order or not placer.shear_free[index]:
            names = [_MATRIX]
        return {name: prim.GetAttribute(name).GetTypeName() if name in order else _USUAL_TYPES[name] for name in names}

    def _declare(
        self, placer: Placer, index: int, form: dict[str, Any], scale: Array
    ) -> list[tuple[_Op, Sdf.AttributeSpec]]:
        prim = Sdf.CreatePrimInLayer(self.layer, placer.paths[index])
        order = Sdf.AttributeSpec(prim, "xformOpOrder", _TYPES.TokenArray, Sdf.VariabilityUniform)
        order.default = ["!resetXformStack!", *form] if placer.resets[index] else list(form)
        specs = {name: Sdf.AttributeSpec(prim, name, usd_type) for name, usd_type in form.items()}
        if constant := specs.pop(_SCALE, None):
            constant.default = form[_SCALE].type.pythonClass(*scale.tolist())
        return [((name, str(form[name])), spec) for name, spec in specs.items()]

    def _show_instancer(self, path: str, row: Row, poses: InstancerPoses) -> None:
        state = poses.positions.tobytes() + poses.orientations.tobytes()
        if self._instancers.get(path) != state:
            self._instancers[path] = state
            prim = Sdf.CreatePrimInLayer(self.layer, path)
            for name, value_type, value in instancer_values(row, poses):
                (prim.attributes.get(name) or Sdf.AttributeSpec(prim, name, value_type)).default = value


class _OpValues(dict[_Op, list[Any]]):
    """Each op's value for every moved body. Worked out in bulk, and only for the ops in use."""

    def __init__(self, matrices: Array, turns: Array) -> None:
        self._numbers: dict[str, Callable[[], Array]] = {
            _TRANSLATE: lambda: matrices[:, 3, :3],
            _ORIENT: lambda: quaternion_of(turns),
            _EULER: lambda: euler_xyz_of(turns),
            _MATRIX: lambda: matrices,
        }

    def __missing__(self, op: _Op) -> list[Any]:
        array_class = _TYPES.Find(f"{op[1]}[]").type.pythonClass
        return self.setdefault(op, list(array_class.FromNumpy(np.ascontiguousarray(self._numbers[op[0]]()))))


def instancer_values(row: Row, poses: InstancerPoses) -> Iterator[tuple[str, Sdf.ValueTypeName, Any]]:
    """The name, type and value of each attribute that places a point instancer's instances."""
    positions, orientations = instancer_arrays(row, poses)
    yield "positions", _TYPES.Point3fArray, Vt.Vec3fArray.FromNumpy(positions)
    yield "orientationsf", _TYPES.QuatfArray, Vt.QuatfArray.FromNumpy(orientations)
    # For older viewers.
    yield "orientations", _TYPES.QuathArray, Vt.QuathArray.FromNumpy(orientations.astype(np.float16))
