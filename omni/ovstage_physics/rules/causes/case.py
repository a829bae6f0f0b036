"""The input and the output of a rule that reads symptoms."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from ...analysis.grasps import Grasp, grasps_of
from ...analysis.robot_model import Body, Mechanism
from ...analysis.run import AxisSignals, ContactHistory, Run
from ...analysis.symptom import Kind, Symptom
from ...analysis.wheels import wheels_of
from ...lint.contexts import PrimContext, StageContext
from ...lint.rule import Hit
from ...lint.wording import effort, quantity
from ...model.command_log import CommandLog
from ...model.scenario import Change

WHEEL_SYMPTOMS = (Kind.WHEELSPIN, Kind.OFF_COURSE, Kind.BUMPING)
GRASP_SYMPTOMS = (Kind.SLIP, Kind.TWIST)


@dataclass(frozen=True, slots=True, eq=False)
class Suspect:
    """A possible cause. The hit's message follows the symptom's own sentence."""

    hit: Hit
    changes: Sequence[Change]  # from the smallest up
    _: KW_ONLY
    share: float = 1.0  # of the forces against the motion, that it governs. All, where the symptom is its own
    oddness: float = 0.0  # by how many powers of ten it stands out from its siblings, or from what is usual
    is_seen: bool = False  # the run shows it at work, as it does a filter between two bodies that should touch
    is_defect: bool = False  # nobody can have meant it
    hides: bool = False  # the change would end the symptom whatever its cause
    is_setting: bool = False  # the change only puts a value back, so many can be tried at once
    first: int = 0  # the change to try first
    is_estimated: bool = False  # that change is to what its siblings have, or to what its load needs
    rule: str = ""  # the id of its finding, if not that of the rule that gives it
    measured: dict[str, float] = field(default_factory=dict)

    @property
    def evidence(self) -> float:
        """A score for ranking. A suspect that the run shows directly counts as a full share, plus a tenfold outlier."""
        return 2 + self.oddness if self.is_seen else self.share + self.oddness


@dataclass(frozen=True, eq=False)
class Case:
    """A symptom, the run that shows it, and that run's other unexplained symptoms."""

    stage: StageContext
    run: Run
    symptom: Symptom
    others: Sequence[Symptom]
    close_up: Run | None  # the moments of the symptom again, with a sample at every substep
    log: CommandLog | None  # the commands of the run, whatever sent them

    @property
    def kind(self) -> Kind:
        return self.symptom.kind

    @cached_property
    def window(self) -> tuple[int, int]:
        """The samples at which the symptom starts, and becomes clear."""
        return self.run.sample_at(self.symptom.onset), self.run.sample_at(self.symptom.evident)

    @cached_property
    def mechanism(self) -> Mechanism:
        return self.run.model.mechanism_of[self.symptom.mechanism]

    @cached_property
    def axis(self) -> AxisSignals | None:
        """The axis that shows the symptom, if any."""
        return self.run.axis((self.symptom.prim, self.symptom.part))

    @cached_property
    def grasp(self) -> Grasp | None:
        if self.kind not in GRASP_SYMPTOMS:
            return None
        grasps = grasps_of(self.run, self.run.model.mechanism_of[self.symptom.part])
        own = [grasp for grasp in grasps if grasp.part == self.symptom.prim]
        return next((grasp for grasp in own if grasp.end >= self.window[1]), own[-1])

    @cached_property
    def axes(self) -> list[AxisSignals]:
        """The axes whose drives can affect the symptom, its own first."""
        if self.axis:
            alike = (
                other for other in self.others if other.kind is self.kind and other.mechanism == self.symptom.mechanism
            )
            return [self.axis, *filter(None, (self.run.axis((other.prim, other.part)) for other in alike))]
        if self.grasp:
            return list(self.grasp.ways)
        if self.kind in WHEEL_SYMPTOMS:
            return [wheel.signals for wheel in wheels_of(self.run, self.mechanism)]
        return [signals for mechanism in self.mechanisms for signals in self.run.axes(mechanism) if signals.is_driven]

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        """The symptom's mechanism, those that it has touched or should have, and those that they touch."""
        run, found = self.run, {self.mechanism: None}
        part = run.model.shape_at.get(self.symptom.part)
        named = (self.symptom.part, part.body if part else "")
        found |= dict.fromkeys(filter(None, map(run.model.mechanism_of.get, named)))
        for _ in range(2):
            contacts = (contact for mechanism in list(found) for contact in run.outer_contacts(mechanism))
            others = [contact.other for contact in contacts if contact.samples[0] <= self.window[1]]
            found |= dict.fromkeys(filter(None, map(run.model.mechanism_of.get, others)))
        return list(found)

    @cached_property
    def bodies(self) -> list[Body]:
        """The bodies that move wrongly."""
        if self.axis:
            return self.axis.subtree
        own = self.mechanism.body_at.get(self.symptom.prim)
        return [own] if own and (self.grasp or self.kind is Kind.PASS_THROUGH) else list(self.mechanism.bodies)

    @cached_property
    def contacts(self) -> list[ContactHistory]:
        """The mechanisms' contacts during the symptom, the hardest first, each pair once."""
        every = (contact for mechanism in self.mechanisms for contact in self.run.contacts(mechanism.bodies))
        then = (contact for contact in every if contact.during(self.window[0] - 1, self.window[1]).any())
        found = {frozenset(contact[2:4]): contact for contact in reversed(list(then))}
        return sorted(
            found.values(),
            key=lambda contact: (-contact.loads[contact.during(self.window[0] - 1, self.window[1])].max(), contact[:4]),
        )

    @property
    def lands_elsewhere(self) -> bool:
        """Whether a body that falls through with no commands comes to rest on something else, as may be meant."""
        has_fallen = self.kind is Kind.FALL_THROUGH and not self.log
        return has_fallen and any(map(self.run.lasts, self.run.outer_contacts(self.mechanism)))

    def prim(self, path: str) -> PrimContext:
        return self.stage.prim(path)

    def length(self, metres: float) -> str:
        return quantity(self.in_lengths(metres), "length", self.stage.units)

    def in_lengths(self, metres: float) -> float:
        return metres / self.stage.units.meters_per_unit

    def force(self, newtons: float) -> str:
        return effort(self.in_forces(newtons), self.stage.units, is_torque=False)

    def in_forces(self, newtons: float) -> float:
        return newtons / self.stage.units.meters_per_unit / self.stage.units.kilograms_per_unit
