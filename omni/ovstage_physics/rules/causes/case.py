"""What a rule that reads symptoms is given, and the suspects that it gives back."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from ...analysis.grasps import Grasp, grasps_of
from ...analysis.robot_model import Body, Mechanism
from ...analysis.run import AxisSignals, ContactHistory, Run
from ...analysis.symptom import Kind, Symptom
from ...analysis.wheels import wheels_of
from ...lint.rule import Hit
from ...lint.subject import Evidence, Subject
from ...lint.wording import effort, quantity
from ...model.command_log import CommandLog
from ...model.scenario import Change

OF_WHEELS = (Kind.WHEELSPIN, Kind.OFF_COURSE, Kind.BUMPING)
OF_GRASPS = (Kind.SLIP, Kind.TWIST)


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
        """What is seen counts as all of the forces, and as standing out tenfold."""
        return 2 + self.oddness if self.is_seen else self.share + self.oddness


@dataclass(frozen=True)
class Case:
    """A symptom, the run that shows it, and the others of that run that are still open."""

    stage: Evidence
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
        """The samples at which the symptom starts, and is plain."""
        return self.run.sample_at(self.symptom.onset), self.run.sample_at(self.symptom.evident)

    @cached_property
    def mechanism(self) -> Mechanism:
        return self.run.model.mechanism_of[self.symptom.mechanism]

    @cached_property
    def axis(self) -> AxisSignals | None:
        """The one that shows the symptom, if one does."""
        return self.run.axis((self.symptom.prim, self.symptom.part))

    @cached_property
    def grasp(self) -> Grasp | None:
        if self.kind not in OF_GRASPS:
            return None
        grasps = grasps_of(self.run, self.run.model.mechanism_of[self.symptom.part])
        own = [grasp for grasp in grasps if grasp.part == self.symptom.prim]
        return next((grasp for grasp in own if grasp.end >= self.window[1]), own[-1])

    @cached_property
    def axes(self) -> list[AxisSignals]:
        """Those whose drives bear on the symptom, its own first."""
        if self.axis:
            alike = (one for one in self.others if one.kind is self.kind and one.mechanism == self.symptom.mechanism)
            return [self.axis, *filter(None, (self.run.axis((one.prim, one.part)) for one in alike))]
        if self.grasp:
            return list(self.grasp.ways)
        if self.kind in OF_WHEELS:
            return [wheel.signals for wheel in wheels_of(self.run, self.mechanism)]
        return [signals for mechanism in self.mechanisms for signals in self.run.axes(mechanism) if signals.is_driven]

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        """Its own, those that it has touched by then or should have, and those that they touch."""
        run, found = self.run, {self.mechanism: None}
        part = run.model.shape_at.get(self.symptom.part)
        named = (self.symptom.part, part.body if part else "")
        found |= dict.fromkeys(filter(None, map(run.model.mechanism_of.get, named)))
        for _ in range(2):
            contacts = (one for mechanism in list(found) for one in run.outer_contacts(mechanism))
            others = [one.other for one in contacts if one.samples[0] <= self.window[1]]
            found |= dict.fromkeys(filter(None, map(run.model.mechanism_of.get, others)))
        return list(found)

    @cached_property
    def bodies(self) -> list[Body]:
        """Those that move wrongly."""
        if self.axis:
            return self.axis.subtree
        own = self.mechanism.body_at.get(self.symptom.prim)
        return [own] if own and (self.grasp or self.kind is Kind.PASS_THROUGH) else list(self.mechanism.bodies)

    @cached_property
    def contacts(self) -> list[ContactHistory]:
        """Those of its mechanisms while the symptom shows, the hardest first, each once."""
        every = (one for mechanism in self.mechanisms for one in self.run.contacts(mechanism.bodies))
        then = (one for one in every if one.during(self.window[0] - 1, self.window[1]).any())
        found = {frozenset(one[2:4]): one for one in reversed(list(then))}
        return sorted(
            found.values(), key=lambda one: (-one.loads[one.during(self.window[0] - 1, self.window[1])].max(), one[:4])
        )

    def prim(self, path: str) -> Subject:
        return self.stage.prim(path)

    def length(self, metres: float) -> str:
        return quantity(self.in_lengths(metres), "length", self.stage.units)

    def in_lengths(self, metres: float) -> float:
        return metres / self.stage.units.meters_per_unit

    def force(self, newtons: float) -> str:
        return effort(self.in_forces(newtons), self.stage.units, is_torque=False)

    def in_forces(self, newtons: float) -> float:
        return newtons / self.stage.units.meters_per_unit / self.stage.units.kilograms_per_unit
