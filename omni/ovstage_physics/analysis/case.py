"""What a rule that reads symptoms is given, and the suspects that it gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..lint.rule import Hit
from ..lint.subject import Subject
from ..mechanics.mechanism import Mechanism
from ..model.repair import Repair
from . import loads
from .axis import AxisMotion
from .body_symptoms import body_symptoms
from .grips import closing_axes, fingers_of
from .joint_symptoms import joint_symptoms, wheels_of
from .observation import Observation
from .symptom import Kind, Symptom

FEWEST_SAMPLES = 45  # a run is shorter only where something blew up


class Change(NamedTuple):
    """One experiment."""

    text: str  # it follows "With", as in "maxForce at 33"
    repair: Repair


@dataclass(frozen=True, slots=True, eq=False)
class Suspect:
    """A possible cause. The hit's message follows the symptom's own sentence."""

    hit: Hit
    changes: Sequence[Change]  # from the smallest up
    _: KW_ONLY
    weight: float  # how strongly the run points at it, from 0 to 1. The heaviest is tried first
    measured: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """A symptom, the run that shows it, and the others of that run that are still open."""

    run: Observation
    symptom: Symptom
    others: Sequence[Symptom]

    @property
    def kind(self) -> Kind:
        return self.symptom.kind

    @cached_property
    def mechanism(self) -> Mechanism:
        return self.run.mechanism_of[self.symptom.mechanism]

    @cached_property
    def axis(self) -> AxisMotion | None:
        """The one that shows the symptom, if one does."""
        return next((axis for axis in self.run.axes(self.mechanism) if _shows(axis, self.symptom)), None)

    @cached_property
    def axes(self) -> list[AxisMotion]:
        """Those whose drives bear on the symptom, its own first."""
        run, own = self.run, self.run.axes(self.mechanism)
        if self.axis:
            alike = [other for other in self.others if other.kind is self.kind]
            return [self.axis, *(axis for other in alike for axis in own if _shows(axis, other))]
        if self.kind is Kind.SLIP:
            return closing_axes(run, self.mechanism)
        if self.kind in (Kind.WHEELSPIN, Kind.BUMPING):
            return wheels_of(run, self.mechanism)
        return [axis for mechanism in self.mechanisms for axis in run.axes(mechanism) if axis.has_drive]

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        """Its own, and then those that it touches, the hardest first."""
        run = self.run
        others = [one.other for one in run.outer_pressings(self.mechanism)]
        others += (finger.path for finger in fingers_of(run, self.mechanism)) if self.kind is Kind.SLIP else ()
        touched = (run.mechanism_of[other] for other in others if not run.is_static(other))
        return list(dict.fromkeys([self.mechanism, *touched]))

    @cached_property
    def bodies(self) -> list[Subject]:
        """Those that move wrongly."""
        if self.axis:
            return self.mechanism.beyond(self.axis.joint)
        return list(self.mechanism.bodies)

    @cached_property
    def colliders(self) -> list[Subject]:
        """Those of its mechanisms, and the static ones that they touch or should have."""
        stage = self.run.stage
        touched = {one.other_collider for one in self.run.pressings(self.mechanism.bodies)} | {self.symptom.part}
        own = [collider for mechanism in self.mechanisms for collider in mechanism.colliders]
        return list(dict.fromkeys([*own, *(stage.prim(path) for path in sorted(touched) if path in stage.rows)]))

    def gravity_load(self, axis: AxisMotion) -> float | None:
        """What holds the authored pose. A robot that stands bears its weight elsewhere, so it needs a mount."""
        if not axis.mechanism.mounts:
            return None
        if (load := self.run.stage.gravity_effort_at(axis.joint.path)) is not None:
            return load
        return loads.gravity_load(axis, self.run.gravity)

    def inertia(self, axis: AxisMotion) -> float:
        """What the axis moves. Outside an articulation the engine does not say."""
        return self.run.stage.inertia_at(axis.joint.path) or loads.inertia(axis)


def symptoms_of(run: Observation, mechanisms: Iterable[Mechanism]) -> list[Symptom]:
    """Every measure, however small, in the order of inquiry."""
    found: list[Symptom] = []
    for mechanism in mechanisms:
        if mechanism in run.blown_up:
            account = f"It blows up: its state is no longer finite at step {len(run.trace.times) - 1}."
            found.append(Symptom(Kind.BLOW_UP, mechanism.name, mechanism.name, 2, account, ""))
        elif len(run.trace.times) > FEWEST_SAMPLES:
            found += (*body_symptoms(run, mechanism), *joint_symptoms(run, mechanism))
    return sorted((symptom for symptom in found if np.isfinite(symptom.size)), key=lambda symptom: symptom.order)


def _shows(axis: AxisMotion, symptom: Symptom) -> bool:
    return (axis.joint.path, axis.instance) == (symptom.prim, symptom.part)
