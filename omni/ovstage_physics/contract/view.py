"""One row as the parser sees it."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from ..model import names
from ..model.cells import Cell, Origin
from ..model.joint_graph import JointGraph
from ..model.options import Edition
from ..model.paths import ROOT, lineage
from ..model.release import RELEASE
from ..model.rows import Layout, Row, Rows
from ..model.transforms import signed_scale, world_matrix
from ..model.units import Units
from . import components
from .components import Slot
from .joint_columns import INSTANCES_READ
from .scene_columns import STAGE_UNITS, WORLD_MATRIX

UNTYPED = "__ovstage_population_untyped__"
_UNIT_SLOTS = {column.name: Slot(STAGE_UNITS, column) for column in STAGE_UNITS.columns}
_NO_ROW = Row.of({})


class StageView:
    """The rows, and what else the parser's reading of them depends on."""

    edition = Edition.FIRST  # of SimReady's rules, by which it is judged

    def __init__(self, rows: Rows, version: str = RELEASE, *, on_gpu: bool = False, by_hand: bool = False) -> None:
        self.rows = rows
        self.graph = JointGraph(rows)
        self.version = ".".join(version.split(".")[:2])  # of ovphysx
        self.on_gpu = on_gpu
        self.by_hand = by_hand  # no producer wrote the rows
        self.known: dict[Layout, dict[tuple[str, bool], Any]] = {}  # what all rows of a layout read as
        root = self.prim(ROOT)
        lengths = (root.written(names.METERS_PER_UNIT), root.written(names.KILOGRAMS_PER_UNIT))
        meters, kilograms = (value if value and 0 < value < math.inf else 1.0 for value in lengths)
        self.units = Units(meters, kilograms, "Y" if root.written(names.UP_AXIS) == "Y" else "Z")

    @cached_property
    def has_groups(self) -> bool:
        return bool(self.rows.of_type(names.COLLISION_GROUP))

    def prim(self, path: str) -> "PrimView":
        return PrimView(self, path)


class PrimView:
    def __init__(self, stage: StageView, path: str) -> None:
        self.stage = stage
        self.path = path
        self.row = stage.rows.get(path) or _NO_ROW
        self.schemas = self.row.schemas
        self.type_name = "" if self.row.type_name == UNTYPED else self.row.type_name
        # An instance's geometry, and its true type, are in the prototype's row.
        self.geometry = self.row
        for target in self.row.targets(names.PROTO_PATH):
            source = stage.rows.get(target)
            if source and source.type_name in names.SHAPE_TYPES:
                self.geometry, self.type_name = source, source.type_name
        self._own: dict[tuple[str, bool], Any] = {}
        self._known = stage.known.setdefault(self.row.layout, {}) if self.geometry is self.row else self._own

    @cached_property
    def units(self) -> Units:
        return self.stage.units

    def slots(self) -> dict[str, Slot]:
        return _UNIT_SLOTS if self.path == ROOT else components.slots(self.type_name, self.schemas)

    def slot(self, name: str) -> Slot | None:
        return _UNIT_SLOTS.get(name) or components.slot(name, self.type_name, self.schemas)

    def cell(self, name: str) -> Cell | None:
        cell = self.row.cell(name)
        if cell is None and self.geometry is not self.row and ":" not in name:
            return self.geometry.cell(name)
        return cell

    def written(self, name: str) -> Any:
        """The cell's value. None if it is absent, or of a type that the parser cannot read."""
        memory, key = self._own if name in self.row.layout.positions else self._known, (name, False)
        return memory[key] if key in memory else memory.setdefault(key, self._written(name))

    def _written(self, name: str) -> Any:
        cell, slot = self.cell(name), self.slot(name)
        if cell is None or (slot and not slot.column.accepts(cell.type)):
            return None
        value = cell.plain()
        if slot and cell.type.is_array and not slot.column.type.is_array:  # the parser takes the first element
            return (value[: cell.type.lanes] if cell.type.lanes > 1 else value[0]) if value else None
        return value

    def number(self, name: str) -> float | None:
        """The value of a column outside the contract, if it is a number."""
        value = self.written(name)
        return value if isinstance(value, int | float) else None

    def is_absent(self, name: str) -> bool:
        return self.written(name) is None

    def is_authored(self, name: str) -> bool:
        cell = self.cell(name)
        return cell is not None and cell.origin is Origin.AUTHORED and not self.is_absent(name)

    def parsed(self, name: str) -> Any:
        """The column by itself: its default if it is absent or inert. `effective` adds what others do to it."""
        memory, key = self._own if name in self.row.layout.positions else self._known, (name, True)
        return memory[key] if key in memory else memory.setdefault(key, self._parsed(name))

    def _parsed(self, name: str) -> Any:
        slot = self.slot(name)
        if slot is None:
            return self.written(name)
        return slot.column.parse(None if slot.inert else self.written(name), self.units)

    def instances(self, api: str) -> list[str]:
        """The instances of the API that are applied, and that this joint type reads."""
        read = INSTANCES_READ.get(self.type_name, {}).get(api, ())
        return [instance for instance in read if f"{api}:{instance}" in self.schemas]

    def first_target(self, name: str) -> str | None:
        return next(iter(self.row.targets(name)), None)

    @cached_property
    def is_dynamic(self) -> bool:
        """Whether this prim is itself a dynamic rigid body."""
        is_body = names.RIGID_BODY in self.schemas and self.parsed("physics:rigidBodyEnabled")
        return bool(is_body and not self.parsed("physics:kinematicEnabled"))

    @cached_property
    def body(self) -> "PrimView | None":
        """The nearest rigid body at or above the prim."""
        path = self.stage.graph.body_of(self.path)
        return self.stage.prim(path) if path else None

    @cached_property
    def world_scale(self) -> list[float]:
        """The scale in world space. Where a row has a world matrix of its own, the parser trusts that."""
        written = {path: self.stage.prim(path).written(WORLD_MATRIX) for path in lineage(self.path)}
        trusted = {path: np.reshape(matrix, (4, 4)) for path, matrix in written.items() if matrix}
        scale: list[float] = signed_scale(world_matrix(self.stage.rows, self.path, trusted)).tolist()
        return scale
