"""The xformOps through which a pose is shown.

A manipulator reads the composed ops, and writes them to the user's layer. So a body keeps the ops that it has: only
its own translation and rotation are overridden, and those after them, such as `:unitsResolve`, are divided out.
"""

from typing import Any, NamedTuple

import numpy as np
from pxr import Sdf, Usd, UsdGeom

from ..model.cells import Array
from ..model.transforms import IDENTITY, euler_xyz_of, is_usable, quaternion_of

ORDER, MATRIX = "xformOpOrder", "xformOp:transform"
_TRANSLATE, _ORIENT, _EULER = "xformOp:translate", "xformOp:orient", "xformOp:rotate"
_ROTATIONS = {_ORIENT, *(_EULER + axes for axes in ("XYZ", "YZX", "ZXY", "XZY", "ZYX", "YXZ"))}
_USUAL_TYPES = {_TRANSLATE: "double3", _ORIENT: "quatd", MATRIX: "matrix4d"}

Op = tuple[str, str]  # its name and its value type


class Form(NamedTuple):
    """A local transform is the ops that are kept, then those that are written, then a translation by `offset`."""

    written: tuple[Op, ...]
    order: list[str] | None  # None where the authored one lists all that is written
    kept: Array = IDENTITY
    offset: Array = np.zeros(3)  # of other leading translations, such as a pivot

    @property
    def attributes(self) -> list[str]:
        return [*(name for name, _ in self.written), *([ORDER] if self.order else [])]


# For a pose that the body's own ops cannot express, as under a parent that is stretched.
WITH_SHEAR = "xformOp:transform:ovphysx"


def form_of(prim: Usd.Prim, time: float, local: Array, *, is_shear_free: bool) -> Form:
    """The form for a body whose local transform is now `local`."""
    ops = UsdGeom.Xformable(prim).GetOrderedXformOps()
    order = [str(op.GetOpName()) for op in ops]
    matrices = [np.array(op.GetOpTransform(time)) for op in ops]
    types = _USUAL_TYPES | {name: str(op.GetTypeName()) for name, op in zip(order, ops, strict=True)}
    if order[:1] == [MATRIX] and is_usable(kept := _product(matrices[1:])):
        return Form(((MATRIX, types[MATRIX]),), None, kept)
    count = next((index for index, name in enumerate(order) if _TRANSLATE not in name), len(order))
    leading, rest = order[:count], order[count:]
    rotation = rest.pop(0) if rest and rest[0] in _ROTATIONS else _ORIENT
    kept = _product(matrices[len(order) - len(rest) :])
    if not is_shear_free or not _differ_by_a_turn(local, kept) or {_TRANSLATE, rotation} & {*rest}:
        return Form(((_TRANSLATE, types[_TRANSLATE]), (WITH_SHEAR, "matrix4d")), [_TRANSLATE, WITH_SHEAR])
    offset = _product([matrix for name, matrix in zip(leading, matrices, strict=False) if name != _TRANSLATE])[3, :3]
    needed = [*([] if _TRANSLATE in leading else [_TRANSLATE]), *leading, rotation, *rest]
    written = ((_TRANSLATE, types[_TRANSLATE]), (rotation, types[rotation]))
    return Form(written, None if needed == order else needed, kept, offset)


class OpValues(dict[Op, list[Any]]):
    """Each op's value for some transforms. Worked out in bulk, and only for the ops in use."""

    def __init__(self, matrices: Array) -> None:
        self._matrices = matrices

    def __missing__(self, op: Op) -> list[Any]:
        name, value_type = op
        array_class = Sdf.ValueTypeNames.Find(f"{value_type}[]").type.pythonClass
        return self.setdefault(op, list(array_class.FromNumpy(np.ascontiguousarray(self._numbers(name)))))

    def _numbers(self, name: str) -> Array:
        if name == MATRIX:
            return self._matrices
        if name == WITH_SHEAR:
            return np.concatenate([self._matrices[:, :3], np.tile(IDENTITY[3], (len(self._matrices), 1, 1))], axis=1)
        if name == _TRANSLATE:
            return self._matrices[:, 3, :3]
        if name == _ORIENT:
            return quaternion_of(self._matrices)
        # Any order of axes is XYZ with the axes renamed. A renaming that mirrors them reverses the angles.
        axes = ["XYZ".index(axis) for axis in name.removeprefix(_EULER)]
        sign = 1 if (axes[1] - axes[0]) % 3 == 1 else -1
        degrees: Array = sign * euler_xyz_of(self._matrices[:, axes][:, :, axes])[:, np.argsort(axes)]
        return degrees


def _product(matrices: list[Array]) -> Array:
    """The transform of ops in the order that USD lists them: the last applies first."""
    product: Array = IDENTITY
    for matrix in matrices:
        product = matrix @ product
    return product


def _differ_by_a_turn(local: Array, kept: Array) -> bool:
    if not is_usable(kept):
        return False
    turn = np.linalg.solve(kept[:3, :3], local[:3, :3])
    return bool(np.abs(turn @ turn.T - IDENTITY[:3, :3]).max() < 1e-4 and np.linalg.det(turn) > 0)
