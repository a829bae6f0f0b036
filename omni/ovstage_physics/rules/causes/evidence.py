"""Attributing a symptom to parameters: each effect of each prim gets its share of the measured forces."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ...analysis.budget import Term, budget_of
from ...analysis.geometry import unit
from ...analysis.grasps import Grasp, contacts_with
from ...analysis.robot_model import Body, Mechanism
from ...analysis.run import AxisSignals, ContactHistory, Run, cached_per_run
from ...analysis.signals import reversals
from ...analysis.symptom import Kind, Symptom
from ...analysis.tracking import reference_for
from ...analysis.wheels import wheels_of
from ...contract.derived import material_of
from ...contract.friction import combined_friction
from ...contract.scene import simulated_scenes
from ...model.cells import Array
from ...model.paths import lineage
from .case import WHEEL_SYMPTOMS, Case

SOLVER_SYMPTOMS = (Kind.STRETCH, Kind.SINKING, Kind.JITTER, Kind.FLING, Kind.BLOW_UP, Kind.FALL_THROUGH, Kind.SWING)
_CONTACT_SYMPTOMS = (Kind.OVERLAP, Kind.SINKING, Kind.FALL_THROUGH, Kind.HOVERING, Kind.PASS_THROUGH, Kind.FLING)
_MOMENT = 0.5  # seconds
_NEGLIGIBLE = 0.05
_CRUSHING = 30  # times the weight of the lightest thing that it bears on


class Effect(Enum):
    """What a parameter does to a motion."""

    EFFORT_LIMIT = auto()
    STIFFNESS = auto()  # of a servo, against its load
    VELOCITY_GAIN = auto()
    LAG = auto()  # a servo's own damping
    HOLDING_SPRING = auto()  # a drive that resists what moves its joint
    HOLDING_DAMPER = auto()
    RINGING = auto()
    CRUSHING = auto()
    UPPER_LIMIT = auto()
    LOWER_LIMIT = auto()
    SPEED_CAP = auto()
    JOINT_FRICTION = auto()
    ARMATURE = auto()
    MIMIC = auto()
    BREAKING = auto()
    WEIGHT = auto()
    INERTIA = auto()
    GRAVITY = auto()
    DRAG = auto()  # a body's damping
    ANCHOR = auto()  # what keeps a body from moving at all
    SLEEP = auto()
    TRACTION = auto()  # friction that should hold
    RUBBING = auto()  # friction that should give
    TORSION = auto()
    CONTACT = auto()  # where and how firmly shapes touch
    SOLVER = auto()


class Site(NamedTuple):
    effect: Effect
    prim: str
    instance: str = ""


class Forces:
    def __init__(self, case: Case) -> None:
        self.shares: dict[Site, float] = {}
        self.blocking: dict[tuple[str, str], float] = {}  # by the two colliders
        self.terms: dict[Term, float] = {}  # the mean budget of the symptom's own axis
        self.way = 0.0  # in which that should move
        self.demands: dict[tuple[str, str], float] = {}  # the effort that each axis's load asks of it
        self._case, self._run = case, case.close_up or case.run
        self._followed: set[object] = set()
        self._point_by_kind()

    def _point_by_kind(self) -> None:
        case, kind = self._case, self._case.kind
        if kind in SOLVER_SYMPTOMS:
            self._solver(case.mechanisms, 1.0)
            for signals in case.axes[:1] if case.axis else case.axes:
                self._add(Effect.RINGING, signals, float(kind in (Kind.SWING, Kind.JITTER)) or 1 / len(case.axes))
        if kind in _CONTACT_SYMPTOMS:
            named = (path for path in (case.symptom.prim, case.symptom.part) if path in case.stage.rows)
            own = (
                ()
                if kind in (Kind.OVERLAP, Kind.SINKING)
                else (shape.path for body in case.bodies for shape in body.shapes)
            )
            self._contact((*named, *own), 1.0)
        if case.grasp:
            self._grasp(case.grasp)
        elif case.axis and kind not in (Kind.SWING, Kind.JITTER, Kind.WHIP):
            for signals in case.axes:
                ringing = _ringing(signals, case.window[0])
                self._resistance(signals, self._way_of(signals), max(1 - ringing, _NEGLIGIBLE))
                self._add(Effect.RINGING, signals, ringing)
        elif kind in WHEEL_SYMPTOMS:
            self._wheels()
        elif kind is Kind.TIPPING:
            self._stance()
        if kind in (Kind.SINKING, Kind.SLIP, Kind.TIPPING, Kind.JITTER, Kind.FALL_THROUGH, Kind.FLING):
            self._crushing()
        if kind is Kind.MIMIC_ERROR:
            self._add(Effect.MIMIC, case.symptom.prim, 1.0)
        elif kind is Kind.BREAK:
            self._add(Effect.BREAKING, case.symptom.prim, 1.0)
            self._weights(case.mechanism.bodies, 1.0)
        elif kind in (Kind.SUSPENDED, Kind.FROZEN):
            effects = (
                (Effect.SLEEP,)
                if kind is Kind.FROZEN
                else (Effect.GRAVITY, Effect.DRAG, Effect.SPEED_CAP, Effect.ANCHOR)
            )
            for effect, body in ((effect, body) for effect in effects for body in case.bodies):
                self._add_above(effect, body.path, 1.0)
        elif kind is Kind.SLIDING:
            self._friction(Effect.TRACTION, case.run.outer_contacts(case.mechanism), 1.0)

    def _way_of(self, signals: AxisSignals) -> float:
        last = self._case.window[1]
        coupled = self._case.run.mimic_targets(signals)
        if coupled is not None and (signals.is_follower or self._case.kind is Kind.MIMIC_ERROR):
            wanted = coupled[last] - signals.positions[last]
        elif self._case.kind is Kind.STRETCH:
            wanted = np.mean(signals.axis.limits) - signals.positions[last]
        elif signals.is_velocity_drive:
            wanted = signals.target_speeds[last] - signals.speeds[last]
        elif signals.is_servo or (signals.axis.has_drive and not signals.applied.any()):
            wanted = signals.targets[last] - signals.positions[last]
        else:
            wanted = signals.applied[last] or budget_of(self._case.run, signals).terms[Term.GRAVITY][1]
        return float(np.sign(wanted))

    def _resistance(self, coarse: AxisSignals, way: float, share: float, *, is_moved: bool = False) -> None:
        """Distributes `share` over the efforts that oppose an axis's motion.

        With `is_moved`, another body moves the axis.
        """
        run, signals = self._run, self._run.axis(coarse.axis.name)
        if not signals or share < _NEGLIGIBLE or signals in self._followed:
            return
        self._followed.add(signals)
        budget, then = budget_of(run, signals), self._window()
        terms = budget.mean(then.start, then.stop - 1)
        if coarse is self._case.axis:
            self.terms, self.way = terms, way
        needed = np.sum([budget.terms[term] for term in (Term.GRAVITY, Term.INERTIA, Term.CONTACT, Term.FRICTION)], 0)
        self.demands[signals.axis.name] = float(np.abs(needed[then].mean()))
        saturation = float(signals.is_saturated[then].mean())
        spring = float((signals.stiffnesses * (signals.targets - signals.positions))[then].mean()) * way
        damper = float((signals.dampings * (signals.target_speeds - signals.speeds))[then].mean()) * way
        against: dict[Term, float] = {
            term: max(-value * way, 0.0) for term, value in terms.items() if term is not Term.ACTUATOR
        }
        lag, holding = max(-damper, 0) * (1 - saturation), max(-spring, 0) * (1 - saturation)
        if is_moved or (saturation and terms[Term.ACTUATOR] * way < 0):
            held = max(-terms[Term.ACTUATOR] * way, 0) / (max(-damper, 0) + max(-spring, 0) or 1)
            lag, holding = max(-damper, 0) * held, max(-spring, 0) * held
        # What the drive's law says that it gives, and no term shows, is lost in the solver or within the joint.
        by_law = float(signals.demand.clip(-signals.effort_limits, signals.effort_limits)[then].mean()) * way
        lost = 0.0 if is_moved else max(by_law - terms[Term.ACTUATOR] * way, 0)
        lost *= lost > abs(terms[Term.ACTUATOR])
        each = share / (sum(against.values()) + lag + holding + lost or np.inf)
        load = sum(against[term] for term in (Term.GRAVITY, Term.INERTIA, Term.CONTACT))
        if not is_moved and not coarse.is_follower:
            is_limp = (
                not (signals.stiffnesses.any() if signals.is_servo else signals.dampings.any())
                or self._case.kind is Kind.LIMP
            )
            self._add(Effect.EFFORT_LIMIT, signals, saturation * (each * (load + against[Term.UNEXPLAINED]) or share))
            gain = Effect.VELOCITY_GAIN if coarse.is_velocity_drive else Effect.STIFFNESS
            drag = lag + against[Term.FRICTION] + against[Term.MIMIC]  # each may be too high, or the gain too low
            self._add(gain, signals, share if is_limp else (1 - saturation) * each * (load + drag / 2))
        is_servo, has_position_commands = coarse.is_servo and not is_moved, coarse.is_servo and coarse.is_commanded
        self._add(Effect.LAG if is_servo else Effect.HOLDING_DAMPER, signals, each * lag)
        self._add(Effect.HOLDING_SPRING, signals, each * holding * (not is_servo and not has_position_commands))
        self._add(Effect.UPPER_LIMIT if way > 0 else Effect.LOWER_LIMIT, signals, each * against[Term.LIMIT])
        self._add(Effect.SPEED_CAP, signals, each * (against[Term.SPEED_CAP] + lost))
        self._add(Effect.JOINT_FRICTION, signals, each * (against[Term.FRICTION] + lost))
        self._solver([signals.mechanism], each * lost)
        # The solver's velocities, and so the inertia, are off where a light finger pulls something far heavier.
        self._weights(signals.subtree, each * against[Term.UNEXPLAINED] * is_moved)
        self._blame_bodies(signals, way, each, against, then)
        if against[Term.MIMIC]:
            self._coupled(coarse, way, each * against[Term.MIMIC])
        if signals.joint in signals.mechanism.in_loops or signals.joint.is_coupled:
            self._linked(coarse, each * (against[Term.UNEXPLAINED] + lost))
        pushes = [(contact, max(-float(efforts[then].mean()) * way, 0)) for contact, efforts in budget.contacts]
        for contact, push in pushes:
            self._follow(contact, each * against[Term.CONTACT] * push / (sum(effort for _, effort in pushes) or 1))

    def _blame_bodies(
        self, signals: AxisSignals, way: float, each: float, against: dict[Term, float], then: slice
    ) -> None:
        budget, inertial = budget_of(self._run, signals), 0.0
        for body in signals.subtree:
            weight, inertia = (
                max(-float(efforts[body][then].mean()) * way, 0) for efforts in (budget.weights, budget.inertias)
            )
            inertial += inertia
            self._weights([body], each * (min(weight, against[Term.GRAVITY]) + min(inertia, against[Term.INERTIA])))
            self._add(Effect.INERTIA, body.path, each * min(inertia, against[Term.INERTIA]))
            self._add(Effect.DRAG, body.path, each * against[Term.DAMPING])
            for effect in (Effect.SPEED_CAP, Effect.ANCHOR):
                self._add(effect, body.path, each * against[Term.UNEXPLAINED])
        self._add(Effect.ARMATURE, signals, each * max(against[Term.INERTIA] - inertial, 0))
        for scene in simulated_scenes(self._case.stage.rows):
            self._add(Effect.GRAVITY, scene, each * against[Term.GRAVITY])

    def _coupled(self, signals: AxisSignals, way: float, share: float) -> None:
        self._add(Effect.MIMIC, signals.axis.joint, share)
        for follower, ratio in self._case.run.followers(signals).items():
            self._add(Effect.MIMIC, follower.axis.joint, share)
            self._resistance(follower, way * np.sign(ratio), share, is_moved=True)

    def _linked(self, signals: AxisSignals, share: float) -> None:
        """Blames every joint of a closed linkage, a tendon or a gear, since their forces are not measured."""
        mechanism = signals.mechanism
        for other in self._case.run.axes(mechanism):
            if other is not signals and (other.joint in mechanism.in_loops or other.joint.is_coupled):
                for effect in (Effect.HOLDING_SPRING, Effect.HOLDING_DAMPER) if not other.is_commanded else ():
                    self._add(effect, other, share * (not other.axis.target))
                self._add(Effect.JOINT_FRICTION, other, share)

    def _follow(self, contact: ContactHistory, share: float) -> None:
        """Follows a resisting contact into the mechanism on its other side."""
        then = contact.during(self._window().start, self._window().stop)
        if share < _NEGLIGIBLE or not then.any() or (key := frozenset(contact[2:4])) in self._followed:
            return
        self._followed.add(key)
        normal, friction = contact.forces[then].mean(axis=0), contact.frictions[then].mean(axis=0)
        own = self._run.model.mechanism_of[contact.body]
        is_carried = not own.mounts and self._run.is_static(contact.other) and unit(normal) @ self._run.up > 0.7
        if not is_carried:
            self.blocking[contact.collider, contact.other_collider] = share
            self._contact(contact[2:4], share)
        if contact.slip_speeds[then].mean() > 1e-3 or np.linalg.norm(friction) > 0.2 * np.linalg.norm(normal):
            self._friction(
                Effect.RUBBING, [contact], share * min(1, np.linalg.norm(friction) / (np.linalg.norm(normal) or 1) * 2)
            )
        if is_carried:
            self._weights(own.bodies, share)
        elif contact.other not in own.body_at:
            self._moved(contact.other, -(normal + friction), contact.centres[then].mean(axis=0), share, own)

    def _moved(self, path: str, force: Array, point: Array, share: float, mover: Mechanism) -> None:
        """Distributes `share` over whatever keeps a body from yielding to a force."""
        run, window = self._run, self._window()
        self._add(Effect.ANCHOR, path, share)
        if not (mechanism := run.model.mechanism_of.get(path)):
            return
        carrying = set(mechanism.carrying(path)) if mechanism.mounts else set()
        for signals in (signals for signals in self._case.run.axes(mechanism) if signals.joint in carrying):
            origin, direction = (values[self._case.window[1]] for values in self._case.run.line(signals))
            push = np.cross(point - origin, force) if signals.axis.is_angular else force
            self._resistance(signals, float(np.sign(push @ direction)), share, is_moved=True)
        if not mechanism.mounts:
            self._weights(mechanism.bodies, share * min(1, mechanism.mass * run.g / (np.linalg.norm(force) or np.inf)))
            self._add(Effect.DRAG, path, share * (max(mechanism.body_at[path].dampings) > 1))
            further = [contact for contact in run.outer_contacts(mechanism) if contact.other not in mover.body_at]
            for contact in further:
                then = contact.during(window.start, window.stop)
                resisting = (
                    -(contact.forces + contact.frictions)[then].sum(axis=0)
                    @ unit(force)
                    / max(window.stop - window.start, 1)
                )
                self._follow(contact, share * min(1, resisting / (np.linalg.norm(force) or np.inf)))

    def _grasp(self, grasp: Grasp) -> None:
        """Compares the grip's friction with the part's load."""
        case, run = self._case, self._case.run
        contacts, then = (
            contacts_with(run, grasp),
            slice(grasp.start, max(case.window[0], grasp.start + run.samples(0.2)) + 1),
        )
        for signals, way in grasp.ways.items():
            saturation = float(grasp.is_pinched and signals.is_saturated[then].mean() > 0.5)
            self._add(Effect.EFFORT_LIMIT, signals, saturation)
            self._add(
                Effect.VELOCITY_GAIN if signals.is_velocity_drive else Effect.STIFFNESS,
                signals,
                (1 - saturation) * grasp.is_pinched,
            )
            is_at_limit = (
                abs(signals.positions[then.start : case.window[1] + 1] - signals.axis.limits[way > 0]).min()
                < signals.tolerance / 10
            )
            self._add(Effect.UPPER_LIMIT if way > 0 else Effect.LOWER_LIMIT, signals, float(is_at_limit))
            if not grasp.is_pinched:
                self._resistance(signals, way, 1.0)
        for follower in (
            signals
            for signals in run.axes(grasp.robot)
            if signals.axis.mimic and any(body in signals.subtree for body in grasp.fingers)
        ):
            self._add(Effect.MIMIC, follower.axis.joint, float(not grasp.is_pinched))
        self._friction(Effect.TRACTION, contacts, float(grasp.is_pinched))
        shapes = [shape.path for finger in grasp.fingers for shape in finger.shapes]
        self._contact([*shapes, grasp.shape.path if grasp.shape else grasp.part], float(not contacts))
        for path in {path for contact in contacts for path in contact[2:4]} if case.kind is Kind.TWIST else ():
            self._add(Effect.TORSION, path, 1.0)
        close = [
            contact
            for contact in self._run.contacts(self._run.model.mechanism_of[grasp.robot.name].bodies)
            if contact.other == grasp.part
        ]
        samples = max(self._window().stop - self._window().start, 1)
        pull = -sum(
            (
                (contact.forces + contact.frictions)[contact.during(self._window().start, self._window().stop)].sum(
                    axis=0
                )
                for contact in close
            ),
            np.zeros(3),
        )
        point = (
            grasp.point @ run.poses(grasp.part)[case.window[0], :3, :3] + run.poses(grasp.part)[case.window[0], 3, :3]
        )
        if grasp.is_pinched:
            self._moved(grasp.part, pull / samples if pull.any() else run.up * 1e-9, point, 1.0, grasp.robot)
            # A grip that has friction to spare, and loses the part all the same, is lost in the solver.
            self._solver(
                [grasp.robot, case.mechanism], float(np.linalg.norm(pull) / samples < grip_friction(case, grasp) / 2)
            )

    def _wheels(self) -> None:
        run, mechanism = self._case.run, self._case.mechanism
        wheels = wheels_of(run, mechanism)
        tyres = {body.path for wheel in wheels if wheel.signals.is_driven for body in wheel.signals.subtree}
        self._friction(
            Effect.TRACTION, [contact for contact in run.outer_contacts(mechanism) if contact.body in tyres], 1.0
        )
        motors = [wheel.signals for wheel in wheels if wheel.signals.is_velocity_drive]
        lags = [float((motor.target_speeds - motor.speeds)[: self._case.window[1] + 1].mean()) for motor in motors]
        for signals, lag in zip(motors, lags, strict=True):
            self._resistance(signals, np.sign(lag), min(1, 5 * abs(lag) / np.abs(signals.target_speeds).mean()))
        for wheel in (wheel.signals for wheel in wheels if not wheel.signals.is_driven):
            for effect in (Effect.JOINT_FRICTION, Effect.HOLDING_SPRING, Effect.HOLDING_DAMPER, Effect.SPEED_CAP):
                self._add(effect, wheel, float(np.ptp(wheel.positions) < 1))
        rolling = {body.path for wheel in wheels for body in wheel.signals.subtree}
        for contact in self._run.outer_contacts(self._run.model.mechanism_of[mechanism.name]):
            if contact.body not in rolling or unit(contact.forces.sum(axis=0)) @ run.up < 0.7:
                self._follow(contact, 1.0)
        for effect in (Effect.DRAG, Effect.SPEED_CAP, Effect.ANCHOR):
            self._add(effect, mechanism.base.path, 1.0)

    def _stance(self) -> None:
        """Blames the joints with the largest tracking error as the robot starts to fall."""
        case, run = self._case, self._case.run
        then = slice(0, case.window[0] + 1)
        servos = [signals for signals in run.axes(case.mechanism) if signals.is_servo]
        errors = [
            float(np.abs(reference_for(run, servo).nominal - servo.positions)[then].max() / servo.tolerance)
            for servo in servos
        ]
        for signals, error in zip(servos, errors, strict=True):
            share, saturation = (
                min(error, 1) * error / (max(errors) or 1),
                float(signals.is_saturated[then][-run.samples(0.2) :].mean()),
            )
            self._add(Effect.EFFORT_LIMIT, signals, share * saturation)
            self._add(Effect.STIFFNESS, signals, share * (1 - saturation))
        self._weights(case.mechanism.bodies, 1.0)
        contacts = run.outer_contacts(case.mechanism)
        slid = (
            max((float(contact.slip_speeds[contact.during(0, then.stop)].sum()) for contact in contacts), default=0)
            * run.dt
        )
        self._friction(Effect.TRACTION, contacts, min(1, slid / (0.05 * case.mechanism.size)))

    def _crushing(self) -> None:
        case = self._case
        weight = min(mechanism.mass for mechanism in case.mechanisms) * case.run.g
        for signals in case.axes:
            reach = max(
                (float(np.ptp(body.corners, axis=0).max()) for body in signals.subtree[:1] if body.outline), default=0
            )
            most = float(np.minimum(np.abs(signals.demand), signals.effort_limits)[: case.window[1] + 1].max())
            allowed = weight * (reach if signals.axis.is_angular else 1)
            is_wheelie = case.kind is Kind.TIPPING and signals.is_velocity_drive
            self._add(
                Effect.CRUSHING,
                signals,
                float(is_wheelie or (case.kind is not Kind.TIPPING and most > _CRUSHING * allowed > 0)),
            )

    def _weights(self, bodies: Iterable[Body], share: float) -> None:
        total = sum(body.mass for body in bodies) or 1
        for body in bodies:
            colliders = [self._case.prim(shape.path) for shape in body.colliders]
            for path in (
                body.path,
                *(collider.path for collider in colliders),
                *filter(None, map(material_of, colliders)),
            ):
                self._add(Effect.WEIGHT, path, share * body.mass / total)

    def _friction(self, effect: Effect, contacts: Iterable[ContactHistory], share: float) -> None:
        for collider in (self._case.prim(path) for contact in contacts for path in contact[2:4]):
            self._add(effect, material_of(collider) or collider.path, share)

    def _contact(self, paths: Iterable[str], share: float) -> None:
        for prim in map(self._case.prim, paths):
            for path in filter(None, (prim.path, material_of(prim), prim.body.path if prim.body else None)):
                self._add(Effect.CONTACT, path, share)

    def _solver(self, mechanisms: Iterable[Mechanism], share: float) -> None:
        for part in (
            part for mechanism in mechanisms for parts in (mechanism.bodies, mechanism.mounts) for part in parts
        ):
            self._add_above(Effect.SOLVER, part.path, share)

    def _add_above(self, effect: Effect, path: str, share: float) -> None:
        """An articulation's root, and the scene, have settings for all that is below them."""
        for above in (*lineage(path), *simulated_scenes(self._case.stage.rows)):
            self._add(effect, above, share)

    def _add(self, effect: Effect, at: AxisSignals | str, share: float) -> None:
        if share >= _NEGLIGIBLE:
            site = Site(effect, *at.axis.name) if isinstance(at, AxisSignals) else Site(effect, at)
            self.shares[site] = max(self.shares.get(site, 0.0), min(float(share), 1.0))

    def _window(self) -> slice:
        return window_of(self._case, self._run)


def _ringing(signals: AxisSignals, onset: int) -> float:
    """The fraction of a servo's error that oscillates about its target. A load would keep it on one side."""
    errors = (signals.positions - signals.targets)[onset:]
    if not signals.is_servo or signals.is_saturated[onset:].mean() > 0.5:
        return 0.0
    sides = set(np.sign(errors[reversals(errors, signals.tolerance)]))
    return float(1 - abs(errors.sum()) / np.abs(errors).sum()) if len(sides) > 1 else 0.0


def moments_of(symptom: Symptom) -> tuple[float, float]:
    """The interval, in seconds, in which to read a symptom's forces.

    A part that has slipped no longer loads the grip.
    """
    if symptom.kind is Kind.SLIP:
        return symptom.onset, min(symptom.evident, symptom.onset + _MOMENT)
    return max(symptom.onset, symptom.evident - _MOMENT), symptom.evident


def window_of(case: Case, run: Run) -> slice:
    first, last = map(run.sample_at, moments_of(case.symptom))
    return slice(max(first, 1), max(last, first + 1) + 1)


def grip_friction(case: Case, grasp: Grasp) -> float:
    """The largest force that friction could bear, just before the part starts to slip."""
    total, last = 0.0, max(case.window[0], grasp.start + case.run.samples(0.1))
    for contact in contacts_with(case.run, grasp):
        first, second = (material_of(case.prim(path)) or "" for path in contact[2:4])
        if (then := contact.during(last - case.run.samples(0.1), last)).any():
            total += combined_friction(case.stage, (first, second))[0] * float(contact.loads[then].mean())
    return total


def forces_of(case: Case) -> Forces:
    return _forces(case.run, case)


@cached_per_run
def _forces(_run: Run, case: Case) -> Forces:
    return Forces(case)
