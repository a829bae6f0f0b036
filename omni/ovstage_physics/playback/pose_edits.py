"""Detecting a user's edits to the transforms of simulated bodies.

Kit aims a typed value at whichever layer of the session has the attribute, which for a moving body is ours. The
simulation does not read that layer, so such a value is passed on from here.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from pxr import Gf, Sdf, Tf, Usd, UsdGeom

from ..model.cells import Array
from ..model.edits import Edit, Route
from .op_forms import ORDER, WITH_SHEAR

_OF_AN_INSTANCER = "while it plays, that array shows the simulated instances. Stop, and edit it then"


class PoseEdits:
    """Listens to the host's stage. It runs inside the user's own edits, so it only records them."""

    def __init__(self, host: Usd.Stage, authored: Usd.Stage, layer: Sdf.Layer) -> None:
        self.time_code = 0.0
        self.placed: dict[str, Array] = {}  # the world transform that the user gave each body
        self.ignored: list[Edit] = []
        self.touched: set[str] = set()  # at and below these prims, the ops may be other than they were
        self.is_layer_reshaped = False  # a command that deletes or renames a prim does so in every layer
        self._authored, self._layer = authored, layer
        self._is_ours = False
        self._last_change = threading.local()  # another thread may be editing a copy of the stage
        self._listeners = [
            Tf.Notice.RegisterGlobally(Sdf.Notice.LayersDidChange, self._on_layers_change),  # USD sends it first
            Tf.Notice.Register(Usd.Notice.ObjectsChanged, self._on_change, host),
        ]

    @contextmanager
    def our_change(self) -> Iterator[None]:
        self._is_ours = True
        try:
            with Sdf.ChangeBlock():
                yield
        finally:
            self._is_ours = False

    def close(self) -> None:
        for listener in self._listeners:
            listener.Revoke()

    @property
    def _has_layer_changed(self) -> bool:
        return getattr(self._last_change, "is_of_layer", False)

    def _on_layers_change(self, notice: Sdf.Notice.LayersDidChange, _sender: object) -> None:
        self._last_change.is_of_layer = not self._is_ours and self._layer in notice.GetLayers()

    def _on_change(self, notice: Usd.Notice.ObjectsChanged, host: Usd.Stage) -> None:
        if self._is_ours or self._layer.empty:
            return
        for path in notice.GetResyncedPaths():
            self.is_layer_reshaped |= self._has_layer_changed
            if path.IsAbsoluteRootOrPrimPath():
                self.touched.add(path.pathString)
            else:
                self._note_property(host, path)
        for path in notice.GetChangedInfoOnlyPaths():
            self._note_property(host, path)

    def _note_property(self, host: Usd.Stage, path: Sdf.Path) -> None:
        is_shown = path.IsPrimPropertyPath() and bool(self._layer.GetAttributeAtPath(path))
        is_op = path.IsPrimPropertyPath() and path.name.startswith("xformOp")
        prim = host.GetPrimAtPath(path.GetPrimPath()) if is_shown or is_op else None
        if not prim:
            return
        self.touched.add(body := prim.GetPath().pathString)
        if is_shown and self._has_layer_changed and is_op:
            self.placed[body] = np.array(UsdGeom.Xformable(prim).ComputeLocalToWorldTransform(self.time_code))
        elif is_shown and self._has_layer_changed:
            self.ignored.append(Edit(body, (path.name,), Route.IGNORED, _OF_AN_INSTANCER))
        elif is_shown and path.name == WITH_SHEAR and (local := self._unlisted_matrix(path)):
            self.placed[body] = np.array(local * UsdGeom.Xformable(prim).ComputeParentToWorldTransform(self.time_code))

    def _unlisted_matrix(self, path: Sdf.Path) -> "Gf.Matrix4d | None":
        """A body that is shown with shear is dragged through our matrix op, which its own order does not list."""
        prim = self._authored.GetPrimAtPath(path.GetPrimPath())
        if not prim or not prim.HasAttribute(WITH_SHEAR) or WITH_SHEAR in (prim.GetAttribute(ORDER).Get() or ()):
            return None
        return prim.GetAttribute(WITH_SHEAR).Get(self.time_code)
