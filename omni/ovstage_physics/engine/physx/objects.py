"""Reading from, and writing to, the objects that PhysX has built."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cache, partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import ovphysx
from ovphysx.types import SimObjectType

from ...model.cells import Array
from ...model.readback import BodyArrays, Built, InstancerPoses, Poses
from .channel import Channel, Filling, Group, Prims
from .host_memory import DeviceMemoryError

if TYPE_CHECKING:
    import ovstage

    from .device_channel import DeviceChannel

Selection = tuple[str, ...] | None  # None for every object of a kind
Values = dict[str, dict[str, Array]]

BODY_KINDS = (SimObjectType.RIGID_BODY, SimObjectType.ARTICULATION_LINK)
_POSE = ("position", "orientation")
_LANES = {"position": 3, "orientation": 4, "linearVelocity": 3, "angularVelocity": 3}
_MOST_KEPT = 4096


class Objects:
    """It keeps its queries, so call `close` before the stage is detached."""

    def __init__(
        self, physx: ovphysx.PhysX, dictionary: "ovstage.PathDictionary", path_of: Callable[[int], str] | None = None
    ) -> None:
        self._physx = physx
        self._dictionary = dictionary
        self.name_of = cache(dictionary.token_to_string)
        self.path_of = path_of or cache(dictionary.path_to_string)
        self.id_of = cache(dictionary.intern_path)
        self._kept: dict[tuple[SimObjectType, Selection], _Kept] = {}
        self._empty_reads: set[tuple[SimObjectType, tuple[str, ...]]] = set()
        self.is_on_device = False  # a read has found values in device memory

    @property
    def keeps_too_much(self) -> bool:
        """A caller that selects other prims at every step would pile up queries. `forget` drops them."""
        return len(self._kept) > _MOST_KEPT

    def forget(self) -> None:
        """Call when objects may have been made or destroyed."""
        self._empty_reads.clear()
        for (kind, selection), kept in list(self._kept.items()):
            kept.paths.clear()
            if selection is not None:  # it stands for the objects that were there when it was made
                self._kept.pop((kind, selection)).channel.close()

    def close(self) -> None:
        self._empty_reads.clear()
        while self._kept:
            self._kept.popitem()[1].channel.close()

    def groups(self, kind: SimObjectType, attributes: tuple[str, ...], selection: Selection = None) -> list[Group]:
        """A read that is made again and again. Its query and its paths are kept."""
        kept = self._keep(kind, selection)
        try:
            return kept.channel.read(attributes, partial(self._kept_keys, kind, kept.paths, attributes))
        except DeviceMemoryError:
            self._move_to_device()
            return self.groups(kind, attributes, selection)

    def fill(self, kind: SimObjectType, attribute: str, selection: Selection, filling: Filling) -> None:
        """A write that is made again and again."""
        kept = self._keep(kind, selection)
        try:
            kept.channel.write(attribute, partial(self._kept_keys, kind, kept.paths, attribute), filling)
        except DeviceMemoryError:
            self._move_to_device()
            self.fill(kind, attribute, selection, filling)

    def groups_by_id(self, kind: SimObjectType, attributes: tuple[str, ...]) -> list[Group]:
        """A read whose prims differ from step to step. The first attribute's groups have their ids."""

        def ids_in(attribute: int, _index: int, prims: Prims) -> list[int]:
            return self._ids_in(prims) if self.name_of(attribute) == attributes[0] else []

        try:
            return self._keep(kind, None).channel.read(attributes, ids_in)
        except DeviceMemoryError:
            self._move_to_device()
            return self.groups_by_id(kind, attributes)

    def poses(self) -> Poses:
        paths, columns, instancers = self.of_all_bodies(_POSE)
        positions, orientations = (column.astype(np.float64) for column in columns)
        return Poses(
            paths,
            positions,
            orientations,
            {path: InstancerPoses(arrays["positions"], arrays["orientations"]) for path, arrays in instancers.items()},
        )

    def arrays(self, on_device: bool) -> BodyArrays:
        """Poses and velocities as NumPy arrays, or as Warp arrays that never leave the engine's device."""
        if not on_device:
            paths, columns, _ = self.of_all_bodies(tuple(_LANES))
            return BodyArrays(paths, *columns)
        from . import device_channel, tensors

        listed: list[str] = []
        pieces: dict[str, list[Any]] = {name: [] for name in _LANES}
        for kind in BODY_KINDS:
            with device_channel.DeviceChannel(self._physx, kind, None).reading(list(_LANES)) as groups:
                for group in (group for group in groups if not group.is_array):
                    pieces[name := self.name_of(group.attribute)].append(tensors.cloned(group.tensors[0]))
                    listed += self._keys(kind, 0, 0, device_channel.prims_of(group)) if name == "position" else ()
        return BodyArrays(tuple(listed), *(tensors.joined(pieces[name], len(listed), _LANES[name]) for name in _LANES))

    def built(self) -> Built:
        poses = self.poses()
        instances = sum(int(instancer.orientations.any(axis=1).sum()) for instancer in poses.instancers.values())
        return Built(
            bodies=len(poses.paths) + instances,
            shapes=len(self.paths_of(SimObjectType.SHAPE, SimObjectType.COMPOUND_SHAPE)),
            joints=len(
                self.paths_of(SimObjectType.JOINT, SimObjectType.CUSTOM_JOINT, SimObjectType.ARTICULATION_JOINT)
            ),
            # The pointer is given once for a root prim, and this for each articulation below it.
            articulations=sum(len(group.paths) for group in self.groups(SimObjectType.ARTICULATION, ("linkCount",))),
        )

    def paths_of(self, *kinds: SimObjectType) -> set[str]:
        return {prim_of(key) for kind in kinds for group in self.groups(kind, ("physxPointer",)) for key in group.paths}

    def read(self, kind: SimObjectType, attributes: Sequence[str], paths: Collection[str] | None = None) -> Values:
        """Values by attribute and by path. A point instancer has its own, plural, names for its arrays."""
        values: Values = defaultdict(dict)
        for group in self._read_once(kind, tuple(attributes), paths):
            values[self.name_of(group.attribute)].update(zip(group.paths, _by_prim(group), strict=True))
        return values

    def write(self, kind: SimObjectType, attribute: str, values: Mapping[str, Any]) -> None:
        """Writes one attribute.

        Every path must name an object of the kind. Articulations that share a prim must be written together.
        """

        def filling(group: Group) -> Array | None:
            given = np.concatenate([np.ravel(values[path]) for path in group.paths])
            # A point instancer that is a body too has two groups under one path. Only one of them is meant.
            return given if given.size == group.values.size else None

        try:
            if values:
                with closing(self._channel(kind, values)) as channel:
                    channel.write(attribute, partial(self._keys, kind), filling)
        except DeviceMemoryError:
            self._move_to_device()
            self.write(kind, attribute, values)

    def write_wake(self, awake: Mapping[str, bool]) -> None:
        if not self.is_on_device:  # nothing sleeps in device memory, and ovphysx refuses to be asked
            self.write(SimObjectType.RIGID_BODY, "wake", awake)

    def update_links(self, articulations: Collection[str]) -> None:
        """Makes links follow written joint state, which in device memory they do not by themselves.

        Elsewhere they do, and this call does harm: it takes a warm-up step that kicks resting bodies.
        """
        if articulations and self.is_on_device:
            self._physx.update_articulations_kinematic(prim_paths=self._ids(articulations))

    def of_all_bodies(self, attributes: tuple[str, ...]) -> tuple[tuple[str, ...], list[Array], Values]:
        """The paths of bodies and links, each attribute of theirs, and each point instancer's arrays."""
        paths: list[str] = []
        pieces: dict[str, list[Array]] = {name: [] for name in attributes}
        instancers: dict[str, dict[str, Array]] = {}
        for kind in BODY_KINDS:
            groups = [] if (kind, attributes) in self._empty_reads else self.groups(kind, attributes)
            if not groups:  # each read has a fixed cost that matters at every frame
                self._empty_reads.add((kind, attributes))
            for group in groups:
                name = self.name_of(group.attribute)
                if group.sizes is None:
                    pieces[name].append(group.values)
                    paths += group.paths if name == attributes[0] else ()
                    continue
                for path, values in zip(group.paths, _by_prim(group), strict=True):
                    instancers.setdefault(path, {})[name] = values
        columns = [
            np.concatenate(pieces[name] or [np.empty((0, _LANES.get(name, 3)), np.float32)]) for name in attributes
        ]
        return tuple(paths), columns, instancers

    def _read_once(
        self, kind: SimObjectType, attributes: tuple[str, ...], paths: Collection[str] | None
    ) -> list[Group]:
        if not paths:
            return self.groups(kind, attributes) if paths is None else []
        try:
            with closing(self._channel(kind, paths)) as channel:
                return channel.read(attributes, partial(self._keys, kind))
        except DeviceMemoryError:
            self._move_to_device()
            return self._read_once(kind, attributes, paths)

    def _keep(self, kind: SimObjectType, selection: Selection) -> "_Kept":
        kept = self._kept.get((kind, selection))
        if kept is None:
            kept = self._kept[kind, selection] = _Kept(self._channel(kind, selection), {})
        return kept

    def _channel(self, kind: SimObjectType, paths: Iterable[str] | None) -> "Channel | DeviceChannel":
        ids = None if paths is None else self._ids(paths)
        if not self.is_on_device:
            return Channel(self._physx, kind, ids)
        from .device_channel import DeviceChannel  # it loads Warp, which is slow

        return DeviceChannel(self._physx, kind, ids)

    def _move_to_device(self) -> None:
        self.close()
        self.is_on_device = True

    def _ids(self, paths: Iterable[str]) -> list[int]:
        return list(map(self.id_of, dict.fromkeys(map(prim_of, paths))))

    def _ids_in(self, prims: Prims) -> list[int]:
        listed, offset, count = prims
        return list(self._dictionary.get_paths(listed)[offset : offset + count])

    def _kept_keys(
        self, kind: SimObjectType, known: dict[object, list[str]], attributes: object, _: int, index: int, prims: Prims
    ) -> list[str]:
        key = (attributes, index, prims[2])
        return known.get(key) or known.setdefault(key, self._keys(kind, 0, index, prims))

    def _keys(self, kind: SimObjectType, _attribute: int, _index: int, prims: Prims) -> list[str]:
        """The key of each object in a group.

        A root above several groups of joined bodies gives an articulation for each. The later ones get a number.
        """
        paths = list(map(self.path_of, self._ids_in(prims)))
        if kind != SimObjectType.ARTICULATION:
            return paths
        seen: Counter[str] = Counter()
        keys = []
        for path in paths:
            keys.append(f"{path}#{seen[path]}" if seen[path] else path)
            seen[path] += 1
        return keys


class _Kept(NamedTuple):
    channel: "Channel | DeviceChannel"
    paths: dict[object, list[str]]  # of each group that was read or written through it


def prim_of(key: str) -> str:
    """The prim's path in a key that `Objects.read` gave."""
    return key.partition("#")[0]


def _by_prim(group: Group) -> Iterable[Array]:
    values = group.values[:, 0] if group.values.shape[1] == 1 else group.values
    if group.sizes is None:
        return values
    ends = list(accumulate(group.sizes))
    return (values[start:end] for start, end in zip([0, *ends], ends, strict=False))
