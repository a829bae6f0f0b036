"""Mechanisms that are built alike and move alike. One of each family is studied."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..lint.subject import Evidence, Subject
from ..mechanics.mechanism import Mechanism, mass_of, mechanisms_of
from ..model import names
from ..model.cells import Array, Origin
from ..model.paths import ROOT
from ..model.readback import Poses
from ..model.repair import Opinion, Repair, Verb

MOST_BODIES = 200  # in one experiment
_NOT_MOVED_BY_CONTACTS_ALONE = ("PhysxVehicleAPI", "PhysxForceAPI")
_OF_PLACE = (names.XFORM, "physics:localPos0", "physics:localRot0")


class Families(NamedTuple):
    counterparts: dict[str, list[dict[str, str]]]  # for each mechanism to study: for each clone, its path for each part
    set_aside: Repair  # makes a large stage small
    left_out: int  # families for which there was no room

    def everywhere(self, mechanism: str, paths: Iterable[str]) -> tuple[str, ...]:
        """The paths, and then their counterparts in the clones."""
        own = list(paths)
        clones = (twins[path] for twins in self.counterparts.get(mechanism, ()) for path in own if path in twins)
        return tuple(dict.fromkeys([*own, *clones]))


def families_of(stage: Evidence, after: Poses, within: str) -> Families:
    """`after` has the poses at the end of the trial run. Only what has a part `within` that prim is studied."""
    ends = dict(zip(after.paths, np.hstack([after.positions, after.orientations]), strict=True))
    mechanisms = list(mechanisms_of(stage, after.paths))
    by_likeness: dict[Hashable, list[Mechanism]] = {}
    for mechanism in mechanisms:
        if _has_part_in(mechanism, within) and _can_be_judged(mechanism):
            by_likeness.setdefault(_likeness(mechanism, ends), []).append(mechanism)
    families, set_aside = list(by_likeness.values()), Repair()
    if len(after.paths) + sum(len(slots.positions) for slots in after.instancers.values()) > MOST_BODIES:
        families.sort(key=lambda family: -len(family[0].joints))
        kept = _with_neighbours([family[0] for family in families], mechanisms)
        families = [family for family in families if family[0] in kept]
        others = (part for one in mechanisms if one not in kept for part in (*one.bodies, *one.joints))
        paths = (*(part.path for part in others if not part.usd.IsInstanceProxy()), *after.instancers)
        set_aside = tuple(Opinion(path, Verb.DEACTIVATE) for path in paths)
    counterparts = {
        first.name: [dict(zip(_paths(first), _paths(clone), strict=True)) for clone in clones]
        for first, *clones in families
    }
    return Families(counterparts, set_aside, len(by_likeness) - len(families))


def _has_part_in(mechanism: Mechanism, prim: str) -> bool:
    return prim == ROOT or prim in mechanism.paths or mechanism.stage.graph.body_of(prim) in mechanism.paths


def _can_be_judged(mechanism: Mechanism) -> bool:
    """Not what other forces hold up, or another scene's gravity pulls."""
    has_scenes = len(mechanism.stage.rows.of_type(names.SCENE)) > 1
    return not any(
        not body.schemas.isdisjoint(_NOT_MOVED_BY_CONTACTS_ALONE)
        or (has_scenes and body.first_target("physics:simulationOwner"))
        for body in mechanism.bodies
    )


def _parts(mechanism: Mechanism) -> Iterator[Subject]:
    for body in mechanism.bodies:
        yield from (body, *body.colliders)
    yield from mechanism.joints


def _paths(mechanism: Mechanism) -> list[str]:
    return [part.path for part in _parts(mechanism)]


def _likeness(mechanism: Mechanism, ends: Mapping[str, Array]) -> Hashable:
    starts = np.array([body.world[3, :3] for body in mechanism.bodies])
    poses = np.array([ends[body.path] for body in mechanism.bodies])
    with np.errstate(all="ignore"):
        millimetres = (poses[:, :3] - starts) * mechanism.stage.units.meters_per_unit * 1e3
    motion = np.nan_to_num(np.hstack([millimetres / 5, poses[:, 3:] * 50])).round() + 0.0
    masses = tuple(f"{mass_of(body):.3g}" for body in mechanism.bodies)
    return motion.tobytes(), masses, tuple(map(_settings, _parts(mechanism)))


def _settings(part: Subject) -> Hashable:
    cells = part.row.cells().items()
    authored = ((name, cell) for name, cell in cells if cell.origin is Origin.AUTHORED and ":" in name)
    return part.type_name, tuple(
        (name, cell.value) for name, cell in authored if name not in _OF_PLACE and cell.type.ids != "path"
    )


def _with_neighbours(wanted: Sequence[Mechanism], every: Sequence[Mechanism]) -> set[Mechanism]:
    """As many as there is room for, each with the nearest of what it may touch."""
    places = np.array([mechanism.bodies[0].world[3, :3] for mechanism in every]).reshape(-1, 3)
    kept: set[Mechanism] = set()
    for mechanism in wanted:
        distances = np.linalg.norm(places - mechanism.bodies[0].world[3, :3], axis=1)
        nearest = np.argsort(distances, kind="stable")[:8]
        group = {mechanism, *(every[index] for index in nearest if distances[index] < 1.5 * mechanism.size)}
        if kept and sum(len(member.bodies) for member in kept | group) > MOST_BODIES:
            break
        kept |= group
    return kept
