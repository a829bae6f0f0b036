"""A `Channel` for values in device memory, through ovphysx's own wrapper and Warp."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import ovphysx
from ovphysx.types import SimObjectType

from ...model.cells import Array
from . import tensors
from .channel import Filling, Group, PathsOf, Prims, commit


class DeviceChannel:
    def __init__(self, physx: ovphysx.PhysX, kind: SimObjectType, selection: Sequence[int] | None) -> None:
        self._physx, self._kind, self._selection = physx, kind, selection

    def close(self) -> None:
        """The wrapper keeps no query."""

    def read(self, attributes: tuple[str, ...], paths_of: PathsOf) -> list[Group]:
        with self.reading(attributes) as groups:
            return [
                Group(
                    group.attribute,
                    paths_of(group.attribute, index, prims_of(group)),
                    _copy(group),
                    _sizes(group, group.is_array),
                )
                for index, group in enumerate(groups)
            ]

    def write(self, attribute: str, paths_of: PathsOf, filling: Filling) -> None:
        with self._physx.write_sync(self._kind, attribute, prim_paths=self._selection) as session:
            for index, group in enumerate(group for group in session.groups if group.tensors):
                blank, sizes = np.zeros_like(_copy(group)), _sizes(group, len(group.tensors) > 1)
                if (values := filling(Group(0, paths_of(0, index, prims_of(group)), blank, sizes))) is not None:
                    ends = np.cumsum([tensor.size for tensor in group.tensors])
                    for tensor, part in zip(group.tensors, np.split(values.reshape(-1), ends[:-1]), strict=True):
                        tensors.fill(tensor, part)
                    commit(session.commit_sync, group)

    @contextmanager
    def reading(self, attributes: Sequence[str]) -> Iterator[list[Any]]:
        """The wrapper's groups. No view of their memory may outlive the context."""
        with tensors.without_advice():
            result = self._physx.read_sync(self._kind, attributes, prim_paths=self._selection)
        with result:
            yield [group for group in result.groups if group.tensors]


def prims_of(group: Any) -> Prims:
    return group.prim_list, group.prim_offset, group.prim_count


def _copy(group: Any) -> Array:
    return np.concatenate(
        [tensor.numpy().reshape(len(tensor), -1) for tensor in group.tensors if len(tensor)] or [np.empty((0, 1))]
    )


def _sizes(group: Any, is_array: bool) -> list[int] | None:
    return [len(tensor) for tensor in group.tensors] if is_array else None
