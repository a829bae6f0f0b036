"""Showing simulated poses on a stage, from a layer of their own."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from pxr import Sdf, Usd, Vt

from ..lint.contexts import HiddenPose
from ..model.cells import Array
from ..model.readback import InstancerPoses, Poses
from ..model.rows import Row, Rows
from ..model.transforms import local_matrix
from .authored_stage import AuthoredStage
from .local_poses import Placer, instancer_arrays
from .op_forms import ORDER, Form, Op, OpValues, form_of
from .pose_edits import PoseEdits
from .session_sublayer import SessionSublayer

POSES_TAG = "ovphysx-poses"
_TYPES = Sdf.ValueTypeNames
_KINEMATIC = "physics:kinematicEnabled"


class PoseLayer:
    """An anonymous sublayer of the session layer, there only from `show` to `withdraw`."""

    def __init__(self, host: Usd.Stage) -> None:
        self._sublayer = SessionSublayer(host, POSES_TAG)
        self.layer = self._sublayer.layer
        self.authored = AuthoredStage(host, self.layer.identifier)
        self.edits = PoseEdits(host, self.authored.stage, self.layer)
        self.hidden: dict[str, HiddenPose] = {}
        self._host, self._session = host, host.GetSessionLayer()
        self._is_shown = False
        self._placer: Placer | None = None
        self._dynamic: set[str] = set()  # the bodies that are, or have been since Play
        self._start(Placer({}, ()), Rows())

    def forget(self) -> None:
        """Call when bodies, their scales or their parents have changed."""
        self._placer = None

    def show(self, poses: Poses, rows: Rows, time_code: float) -> None:
        """Writes the bodies that have moved."""
        self.edits.time_code = time_code
        if not self._is_shown:
            self._is_shown = True
            with self.edits.our_change():
                self._sublayer.attach(0)
        placer = self._placer
        is_new = placer is None or placer.paths != poses.paths or self.edits.is_layer_reshaped
        if placer is None or is_new:
            self._placer = placer = Placer(rows, poses.paths)
            self._start(placer, rows)
        stale = self._take_touched(rows)
        matrices = placer.local_matrices(poses)
        has_moved = (np.abs(matrices - self._shown) > 1e-6 + 2e-7 * np.abs(matrices)).any(axis=(1, 2))
        moved = np.flatnonzero(has_moved & self._is_free & np.isfinite(matrices).all(axis=(1, 2)))
        self._shown[moved] = matrices[moved]
        # Nothing may read a stage inside the block, so what new bodies need is gathered before it.
        forms = self._forms(placer, [index for index in moved.tolist() if index not in self._ops], time_code)
        values = OpValues(self._divisors[moved] @ matrices[moved] - self._offsets[moved])
        if poses.instancers:
            self._note_hidden({path: ["positions", "orientationsf"] for path in poses.instancers})
        with self.edits.our_change():
            if is_new:
                self.layer.rootPrims.clear()
            for prim in filter(None, map(self.layer.GetPrimAtPath, stale)):
                prim.properties.clear()
            for position, index in enumerate(moved.tolist()):
                if index in forms:
                    self._ops[index] = self._declare(placer.paths[index], forms[index], resets=placer.resets[index])
                for op, spec in self._ops[index]:
                    spec.default = values[op][position]
            for path, instancer in poses.instancers.items():
                self._show_instancer(path, rows[path], instancer)

    def withdraw(self) -> None:
        """Leaves the session layer as it was."""
        if not self._is_shown:
            return
        with self.edits.our_change():
            self._sublayer.detach()
        self.layer.Clear()
        self._is_shown, self._placer = False, None
        for notes in (self.hidden, self._dynamic, self.edits.placed, self.edits.touched):
            notes.clear()

    def close(self) -> None:
        self.withdraw()
        self.edits.close()
        self.authored.close()

    def _start(self, placer: Placer, rows: Rows) -> None:
        """Begins with no body shown."""
        paths = placer.paths
        self._indices = {path: index for index, path in enumerate(paths)}
        self._ops: dict[int, list[tuple[Op, Sdf.AttributeSpec]]] = {}  # for each body that is shown, its ops' specs
        self._instancers: dict[str, bytes] = {}
        self._shown: Array = np.reshape([local_matrix(rows.get(path)) for path in paths], (-1, 4, 4))
        self._divisors, self._offsets = np.zeros((2, len(paths), 4, 4))
        # A kinematic body goes where the stage puts it, so the stage shows it by itself, at any time of its animation.
        self._dynamic.update(path for path in paths if path not in rows or not rows[path].get(_KINEMATIC))
        self._is_free = placer.is_carried | np.array([path in self._dynamic for path in paths], bool)
        self.hidden.clear()
        self.edits.is_layer_reshaped = False

    def _take_touched(self, rows: Rows) -> list[str]:
        """The prims whose ops the user may have changed. Each is shown anew, if it is not where the stage has it."""
        touched = {path for top in self.edits.touched for path in rows.tree.under(top)}
        self.edits.touched.clear()
        for path in touched:
            self.hidden.pop(path, None)
            self._instancers.pop(path, None)
            if (index := self._indices.get(path)) is not None:
                self._ops.pop(index, None)
                self._shown[index] = local_matrix(rows[path])
        return sorted(touched)

    def _forms(self, placer: Placer, indices: list[int], time_code: float) -> dict[int, Form]:
        forms = {}
        for index in indices:
            prim = self.authored.stage.GetPrimAtPath(placer.paths[index])
            forms[index] = form = form_of(prim, time_code, self._shown[index], is_shear_free=placer.shear_free[index])
            self._divisors[index], self._offsets[index, 3, :3] = np.linalg.inv(form.kept), form.offset
            if prim.IsInstanceProxy():
                self.hidden[placer.paths[index]] = HiddenPose()
        if forms:
            self._note_hidden({placer.paths[index]: form.attributes for index, form in forms.items()})
        return forms

    def _note_hidden(self, attributes: dict[str, Iterable[str]]) -> None:
        stack = self._host.GetLayerStack()
        for layer in stack[: stack.index(self.layer)] if self.layer in stack else ():
            shown = "the session layer" if layer == self._session else layer.identifier
            for path in filter(layer.GetPrimAtPath, attributes):
                for name in attributes[path]:
                    spec = layer.GetAttributeAtPath(f"{path}.{name}")
                    if spec and (spec.HasInfo("default") or spec.HasInfo("timeSamples")):
                        self.hidden.setdefault(path, HiddenPose(name, shown))

    def _declare(self, path: str, form: Form, *, resets: bool) -> list[tuple[Op, Sdf.AttributeSpec]]:
        prim = Sdf.CreatePrimInLayer(self.layer, path)
        if form.order:
            order = Sdf.AttributeSpec(prim, ORDER, _TYPES.TokenArray, Sdf.VariabilityUniform)
            order.default = ["!resetXformStack!", *form.order] if resets else form.order
        return [(op, Sdf.AttributeSpec(prim, op[0], _TYPES.Find(op[1]))) for op in form.written]

    def _show_instancer(self, path: str, row: Row, poses: InstancerPoses) -> None:
        state = poses.positions.tobytes() + poses.orientations.tobytes()
        if self._instancers.get(path) != state:
            self._instancers[path] = state
            prim = Sdf.CreatePrimInLayer(self.layer, path)
            for name, value_type, value in instancer_values(row, poses):
                (prim.attributes.get(name) or Sdf.AttributeSpec(prim, name, value_type)).default = value


def instancer_values(row: Row, poses: InstancerPoses) -> Iterator[tuple[str, Sdf.ValueTypeName, Any]]:
    """The name, type and value of each attribute that places a point instancer's instances."""
    positions, orientations = instancer_arrays(row, poses)
    yield "positions", _TYPES.Point3fArray, Vt.Vec3fArray.FromNumpy(positions)
    yield "orientationsf", _TYPES.QuatfArray, Vt.QuatfArray.FromNumpy(orientations)
    # For older viewers.
    yield "orientations", _TYPES.QuathArray, Vt.QuathArray.FromNumpy(orientations.astype(np.float16))
