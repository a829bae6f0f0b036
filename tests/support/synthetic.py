"""Runs that no engine made: a RobotModel and a Trace, from signals over time."""

from dataclasses import dataclass, field, replace

import numpy as np

from omni.ovstage_physics.analysis.geometry import Shape
from omni.ovstage_physics.analysis.robot_model import WELD, Body, Joint, Mechanism, RobotModel
from omni.ovstage_physics.analysis.run import Run
from omni.ovstage_physics.model.axis import Axis
from omni.ovstage_physics.model.trace import ContactPair, ContactTrace, Trace

X, Y, Z = np.eye(3)
G = 9.81


def frame(at=(0, 0, 0)):
    return np.vstack([np.eye(4)[:3], [*at, 1]])


def shape(path, body, sides, at=(0, 0, 0), **more):
    return Shape(path, body, frame(at), -np.array(sides) / 2, np.array(sides) / 2, **more)


def body(path, at=(0, 0, 0), sides=(1, 1, 1), offset=(0, 0, 0)):
    return Body(path, frame(at), centre=np.array(offset, float), shapes=(shape(f"{path}/shape", path, sides, offset),))


def joint(path, parent, child, instance=None, direction=2, **values):
    """At the child's origin. With no instance it is a weld."""
    own = {name: values.pop(name) for name in ("is_articulated", "is_breakable") if name in values}
    axes = (Axis(path, instance, direction, **values),) if instance else ()
    kind = {None: WELD, "angular": "PhysicsRevoluteJoint", "linear": "PhysicsPrismaticJoint"}[instance]
    origin = child.pose[3, :3] - (parent.pose[3, :3] if parent else 0)
    return Joint(
        path, kind, (parent.path if parent else "", child.path), np.array([frame(origin), frame()]), axes, **own
    )


FLOOR = shape("/floor", "", (100, 100, 1), (0, 0, -0.5))


@dataclass
class Sketch:
    """Whatever it is not told of stays as it starts."""

    rate: float = 60
    seconds: float = 5
    mechanisms: list = field(default_factory=list)
    fixed: list = field(default_factory=list)
    _moves: dict = field(default_factory=dict)
    _signals: dict = field(default_factory=dict)
    _contacts: list = field(default_factory=list)

    @property
    def t(self):
        return np.arange(round(self.seconds * self.rate) + 1) / self.rate

    def ramp(self, start=1.0, seconds=0.1):
        return ((self.t - start) / seconds).clip(0, 1)

    def add(self, bodies, *joints):
        self.mechanisms.append(Mechanism(tuple(sorted(bodies, key=lambda one: one.path)), joints))

    def move(self, path, way=X, by=0.0, about=Z, angle=0.0, launch=(0, 0, 0)):
        self._moves[path] = (np.outer(by + 0 * self.t, way), about, angle + 0 * self.t, launch)

    def signals(self, path, **fields):
        self._signals[path] = fields

    def touch(self, own, other, force=G * Z, separation=0.0, slip=0.0, at=(0, 0, 0), during=True):
        pair = ContactPair(own, other, f"{own}/shape", f"{other}/shape" if other != "/floor" else other)
        for sample in np.flatnonzero(during & (self.t > 0)):
            now = [(value + 0 * self.t)[sample] for value in (separation, slip)]
            self._contacts.append((sample, pair, force, *now, at))

    def run(self):
        t, model = self.t, RobotModel(tuple(self.mechanisms), tuple(self.fixed))
        bodies = [one for mechanism in self.mechanisms for one in mechanism.bodies]
        axes = [axis for each in self.mechanisms for one in each.joints if one.is_articulated for axis in one.axes]
        states = zip(*map(self._state, bodies), strict=True)

        def column(name, authored=lambda axis: 0):
            given = [self._signals.get(axis.joint, {}).get(name, authored(axis)) + 0 * t for axis in axes]
            return np.reshape(given, (-1, len(t))).T

        trace = Trace(
            t,
            tuple(one.path for one in bodies),
            *(np.stack(values, axis=1) for values in states),
            joints=tuple(axis.joint for axis in axes),
            axes=tuple(axis.instance for axis in axes),
            joint_positions=column("positions"),
            joint_velocities=column("velocities"),
            joint_efforts=column("efforts"),
            position_targets=column("targets", lambda axis: axis.target),
            contacts=None,
            velocity_targets=column("target_speeds", lambda axis: axis.target_velocity),
            effort_targets=column("applied"),
            stiffnesses=column("", lambda axis: axis.stiffness),
            dampings=column("", lambda axis: axis.damping),
            effort_limits=column("", lambda axis: min(axis.effort_limit, 1e30) * axis.has_drive),
        )
        return Run(model, replace(trace, contacts=self._contact_trace()))

    def _state(self, own):
        offsets, about, angles, launch = self._moves.get(own.path, (np.outer(0 * self.t, X), Z, 0 * self.t, 0 * X))
        orientations = np.column_stack([np.outer(np.sin(angles / 2), about), np.cos(angles / 2)])
        velocities = np.vstack([launch, np.diff(offsets, axis=0) * self.rate])
        spins = np.outer(np.diff(angles, prepend=angles[0]) * self.rate, about)
        return own.pose[3, :3] + offsets, orientations, velocities, spins

    def _contact_trace(self):
        entries = sorted(self._contacts, key=lambda entry: entry[0])
        samples, pairs, forces, separations, slips, points = zip(*entries, strict=True) if entries else [()] * 6
        known, points, none = list(dict.fromkeys(pairs)), np.reshape(points, (-1, 3)), np.zeros((len(entries), 3))
        indices = np.array([known.index(pair) for pair in pairs], int)
        loads = (np.reshape(forces, (-1, 3)), none, np.array(separations), np.array(slips))
        return ContactTrace(tuple(known), np.array(samples, int), indices, *loads, points, none, points)
