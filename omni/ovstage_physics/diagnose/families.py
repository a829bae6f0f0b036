"""Islands of mechanisms that touch each other, and families of islands that are alike. One of each is studied."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..analysis.robot_model import Mechanism
from ..analysis.run import Run
from ..analysis.symptom import Symptom
from ..contract.derived import material_of
from ..contract.likeness import likeness, parts_of, values_of
from ..lint.contexts import StageContext
from ..model.paths import lineage
from ..model.repair import Repair

_ALIKE = 0.25  # the share by which two sizes of a symptom may differ


class Island(NamedTuple):
    mechanisms: tuple[Mechanism, ...]
    statics: tuple[str, ...] = ()  # the shapes that it touches or goes through, and that forces do not move
    symptoms: tuple[Symptom, ...] = ()

    @property
    def bodies(self) -> list[str]:
        return [body.path for mechanism in self.mechanisms for body in mechanism.bodies]


class Family(NamedTuple):
    island: Island
    counterparts: list[dict[str, str]]  # for each other member: its path for each of the island's

    def everywhere(self, paths: Iterable[str]) -> tuple[str, ...]:
        """The paths, and then their counterparts."""
        own = list(paths)
        return tuple(dict.fromkeys([*own, *(_moved(path, twins) for twins in self.counterparts for path in own)]))

    def for_all(self, repair: Repair) -> Repair:
        others = (
            opinion._replace(
                prim=_moved(opinion.prim, twins),
                value=tuple(_moved(path, twins) for path in opinion.value)
                if opinion.usd_type == "rel"
                else opinion.value,
            )
            for twins in self.counterparts
            for opinion in repair
        )
        return tuple(dict.fromkeys([*repair, *others]))


def islands_of(runs: Sequence[Run], symptoms: Sequence[Symptom]) -> Iterator[Island]:
    """The islands that have a symptom."""
    model, seen = runs[0].model, set[Mechanism]()
    own: dict[Mechanism, list[Symptom]] = {}
    named: dict[Mechanism, list[str]] = {}
    for symptom in symptoms:
        own.setdefault(mechanism := model.mechanism_of[symptom.mechanism], []).append(symptom)
        shape = model.shape_at.get(symptom.part)
        named.setdefault(mechanism, []).append(
            part := shape.body if shape and shape.body in model.mechanism_of else symptom.part
        )
        if other := model.mechanism_of.get(part):
            named.setdefault(other, []).append(mechanism.name)
    for start in own:
        members, statics, pending = [], dict[str, None](), [] if start in seen else [start]
        seen.add(start)
        while pending:
            members.append(mechanism := pending.pop())
            contacts = (contact for run in runs for contact in run.outer_contacts(mechanism))
            for path in (
                *named.get(mechanism, ()),
                *(
                    contact.other if contact.other in model.mechanism_of else contact.other_collider
                    for contact in contacts
                ),
            ):
                if (other := model.mechanism_of.get(path)) and other not in seen:
                    seen.add(other)
                    pending.append(other)
                elif not other and path.startswith("/"):
                    statics[path] = None
        if members:
            members.sort(key=lambda mechanism: mechanism.name)
            yield Island(
                tuple(members), tuple(statics), tuple(symptom for member in members for symptom in own.get(member, ()))
            )


def families_of(stage: StageContext, islands: Iterable[Island]) -> list[Family]:
    """Groups islands that have the same engine values, contacts and symptoms."""
    candidates: dict[Hashable, list[tuple[Family, list[str]]]] = {}
    families = []
    for island in islands:
        parts = parts_of(stage, island.bodies)
        statics = list(map(stage.prim, island.statics))
        paths = [*parts, *island.statics, *(material_of(prim) or "" for prim in (*map(stage.prim, parts), *statics))]
        places = {path: place for place, path in enumerate(paths)}
        touched = tuple(
            (values_of(prim), values_of(stage.prim(material_of(prim) or "")), bytes(np.round(prim.world_scale, 4)))
            for prim in statics
        )
        shown = frozenset(
            (symptom.kind, places.get(symptom.prim), places.get(symptom.part, symptom.part))
            for symptom in island.symptoms
        )
        alike = candidates.setdefault((likeness(stage, parts, stage.fixed_bases), touched, shown), [])
        if first := next((group for group in alike if _move_alike(group[0].island, island)), None):
            pairs = (
                pair
                for own, other in zip(first[1], paths, strict=True)
                if own
                for pair in zip(lineage(own), lineage(other), strict=False)
            )
            first[0].counterparts.append(dict(reversed(list(pairs))))
        else:
            families.append(Family(island, []))
            alike.append((families[-1], paths))
    return sorted(
        families,
        key=lambda family: (
            all(symptom.may_be_meant for symptom in family.island.symptoms),
            -len(family.island.mechanisms[0].joints),
        ),
    )


def _move_alike(first: Island, second: Island) -> bool:
    sizes = [sorted((symptom.kind, symptom.size) for symptom in island.symptoms) for island in (first, second)]
    return all(abs(own - other) <= _ALIKE * max(own, other) for (_, own), (_, other) in zip(*sizes, strict=True))


def _moved(path: str, twins: dict[str, str]) -> str:
    """A prim that an experiment adds below one of the island's goes below its counterpart."""
    above = next(
        (above for above in list(lineage(path))[:2] if above in twins and (above == path or "OvstagePhysics" in path)),
        None,
    )
    return twins[above] + path[len(above) :] if above else path
