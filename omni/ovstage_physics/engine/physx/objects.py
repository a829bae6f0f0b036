"""Reading from, and writing to, the objects that PhysX has built."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
import ovphysx
from ovphysx.types import SimObjectType

from ...model.cells import Array
from ...model.readback import BodyArrays, Built, InstancerPoses, Poses

if TYPE_CHECKING:
    import ovstage

Values = dict[str, dict[str, Array]]

BODY_KINDS = (SimObjectType.RIGID_BODY, SimObjectType.ARTICULATION_LINK)
_POSE = ("position", "orientation")
_LANES = {"position": 3, "orientation": 4, "linearVelocity": 3, "angularVelocity": 3}
_INSTANCER_NAMES = {"positions": "position", "orientations": "orientation"}


class Objects:
    def __init__(self, physx: ovphysx.PhysX, dictionary: "ovstage.PathDictionary") -> None:
        self._physx = physx
        self._dictionary = dictionary
        self._texts: dict[int, str] = {}
        self._path_ids: dict[str, int] = {}
        self._pose_paths: dict[tuple[Any, ...], list[str]] = {}
        self._absent_kinds: set[SimObjectType] = set()
        self._has_read = False
        self.poses_on_gpu = False

    def forget(self) -> None:
        """Call when objects may have been made or destroyed."""
        self._pose_paths.clear()
        self._absent_kinds.clear()

    def poses(self) -> Poses:
        paths: list[str] = []
        bodies: dict[str, list[Array]] = {"position": [np.empty((0, 3))], "orientation": [np.empty((0, 4))]}
        instancers: dict[str, dict[str, Array]] = {}
        for kind in BODY_KINDS:
            if kind in self._absent_kinds:  # each read has a fixed cost that matters at every frame
                continue
            with self._reading(kind, _POSE) as groups:
                if not groups:
                    self._absent_kinds.add(kind)
                for index, group in enumerate(groups):
                    name = self._dictionary.token_to_string(group.attribute)
                    name = _INSTANCER_NAMES.get(name, name)
                    self.poses_on_gpu |= group.tensors[0].device.is_cuda
                    if group.is_array:
                        for path, tensor in zip(self._paths(group), group.tensors, strict=True):
                            instancers.setdefault(path, {})[name] = _copy(tensor)
                        continue
                    bodies[name].append(_copy(group.tensors[0]))
                    if name == "position":
                        paths += self._cached_paths((kind, "poses", index), group)
        return Poses(
            tuple(paths),
            np.concatenate(bodies["position"]),
            np.concatenate(bodies["orientation"]),
            {path: InstancerPoses(arrays["position"], arrays["orientation"]) for path, arrays in instancers.items()},
        )

    def arrays(self, on_device: bool) -> BodyArrays:
        """Poses and velocities as NumPy arrays, or as Warp arrays that never leave the engine's device."""
        paths: list[str] = []
        pieces: dict[str, list[Any]] = {name: [] for name in _LANES}
        for kind in BODY_KINDS:
            with self._reading(kind, list(_LANES)) as groups:
                for index, group in enumerate(group for group in groups if not group.is_array):
                    name = self._dictionary.token_to_string(group.attribute)
                    pieces[name].append(_tensors().cloned(group.tensors[0]))
                    if name == "position":
                        paths += self._cached_paths((kind, "arrays", index), group)
        joined = [_tensors().joined(pieces[name], len(paths), lanes) for name, lanes in _LANES.items()]
        return BodyArrays(tuple(paths), *(joined if on_device else map(_copy, joined)))

    def built(self) -> Built:
        poses = self.poses()
        instances = sum(int(instancer.orientations.any(axis=1).sum()) for instancer in poses.instancers.values())
        return Built(
            bodies=len(poses.paths) + instances,
            shapes=len(self.paths_of(SimObjectType.SHAPE, SimObjectType.COMPOUND_SHAPE)),
            joints=len(
                self.paths_of(SimObjectType.JOINT, SimObjectType.CUSTOM_JOINT, SimObjectType.ARTICULATION_JOINT)
            ),
            articulations=len(self.paths_of(SimObjectType.ARTICULATION)),
        )

    def paths_of(self, *kinds: SimObjectType) -> set[str]:
        found: set[str] = set()
        for kind in kinds:
            with self._reading(kind, ["physxPointer"]) as groups:
                found.update(path for group in groups for path in self._paths(group))
        return found

    def read(self, kind: SimObjectType, attributes: Sequence[str], paths: Collection[str] | None = None) -> Values:
        """Values by attribute and by path. A point instancer has its own, plural, names for its arrays."""
        values: Values = defaultdict(dict)
        if paths is None or paths:
            with self._reading(kind, attributes, paths) as groups:
                for group in groups:
                    rows = map(_copy, group.tensors) if group.is_array else _copy(group.tensors[0])
                    values[self._dictionary.token_to_string(group.attribute)].update(
                        zip(self._keys(kind, group), rows, strict=True)
                    )
        return values

    def write(self, kind: SimObjectType, attribute: str, values: Mapping[str, Any]) -> None:
        """Writes one attribute.

        Every path must name an object of the kind. Articulations that share a prim must be written together.
        """
        if not values:
            return
        with self._physx.write_sync(kind, attribute, prim_paths=self._ids(values)) as session:
            for group in session.groups:
                rows = [np.asarray(values[path]) for path in self._keys(kind, group)]
                filling = list(zip(group.tensors, rows if len(group.tensors) > 1 else [np.array(rows)], strict=True))
                # A point instancer that is a body too has two groups under one path. Only one of them is meant.
                if all(tensor.size == value.size for tensor, value in filling):
                    for tensor, value in filling:
                        _tensors().fill(tensor, value)
                    _commit(session, group)

    def write_wake(self, awake: Mapping[str, bool]) -> None:
        if not self.poses_on_gpu:  # nothing sleeps in device memory, and ovphysx refuses to be asked
            self.write(SimObjectType.RIGID_BODY, "wake", awake)

    def update_links(self, articulations: Collection[str]) -> None:
        """Makes links follow written joint state, which in device memory they do not by themselves.

        Elsewhere they do, and this call does harm: it takes a warm-up step that kicks resting bodies.
        """
        if articulations and self.poses_on_gpu:
            self._physx.update_articulations_kinematic(prim_paths=self._ids(articulations))

    def _ids(self, paths: Iterable[str]) -> list[int]:
        known = self._path_ids
        prims = dict.fromkeys(map(prim_of, paths))
        return [known.get(path) or known.setdefault(path, self._dictionary.intern_path(path)) for path in prims]

    @contextmanager
    def _reading(
        self, kind: SimObjectType, attributes: Sequence[str], paths: Collection[str] | None = None
    ) -> Iterator[list[Any]]:
        selection = None if paths is None else self._ids(paths)
        with nullcontext() if self._has_read else _tensors().without_advice():
            result = self._physx.read_sync(kind, attributes, prim_paths=selection)
        with result:
            groups = [group for group in result.groups if group.tensors]
            self._has_read |= bool(groups)
            yield groups

    def _cached_paths(self, key: tuple[Any, ...], group: Any) -> list[str]:
        key = (*key, group.prim_count)
        return self._pose_paths.get(key) or self._pose_paths.setdefault(key, self._paths(group))

    def _keys(self, kind: SimObjectType, group: Any) -> list[str]:
        """The key of each object in a group.

        A root above several groups of joined bodies gives an articulation for each. The later ones get a number.
        """
        paths = self._paths(group)
        if kind != SimObjectType.ARTICULATION:
            return paths
        seen: Counter[str] = Counter()
        keys = []
        for path in paths:
            keys.append(f"{path}#{seen[path]}" if seen[path] else path)
            seen[path] += 1
        return keys

    def _paths(self, group: Any) -> list[str]:
        ids = self._dictionary.get_paths(group.prim_list)[group.prim_offset :][: group.prim_count]
        texts = self._texts
        return [
            texts.get(path_id) or texts.setdefault(path_id, self._dictionary.path_to_string(path_id)) for path_id in ids
        ]


def prim_of(key: str) -> str:
    """The prim's path in a key that `Objects.read` gave."""
    return key.partition("#")[0]


@cache
def _tensors() -> ModuleType:
    from . import tensors

    return tensors


def _copy(tensor: Any) -> Array:
    """A copy by one bulk transfer, from the device if it is there.

    ovphysx cannot close while a view of its memory lives.
    """
    return np.array(tensor.numpy())


def _commit(session: Any, group: Any) -> None:
    try:
        session.commit_sync(group)
    except RuntimeError as error:
        # The parser makes some bodies kinematic on its own. Those refuse a velocity, and the rest get theirs.
        if "must be non-kinematic" not in str(error):
            raise
