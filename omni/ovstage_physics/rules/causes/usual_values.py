"""The expected value of a parameter, from its siblings or from mechanics. None where there is no estimate."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import geometric_mean, median, median_low
from typing import Any

import numpy as np

from ...analysis.robot_model import Body, Joint, Mechanism
from ...analysis.run import AxisSignals
from ...contract.effective import effective
from ...contract.scene import step_rate
from ...lint.contexts import PrimContext
from ...model import names
from ...model.changeset import Quantity
from ...model.command_log import channel_of
from .case import Case

_DENSITIES = (30.0, 3000.0)  # kg/m^3 of a part's box. A foam part and a steel one lie a little outside
_DEFAULT_RATE = 60
_WATER = 1000.0
_FRICTIONS = (0.5, 1.0)
_LONGEST_LAG = 0.1  # seconds
_LAST_LINK = 5  # times weaker than the joint before it, as wrists and fingers are
_FIELDS = {Quantity.STIFFNESS: "stiffnesses", Quantity.DAMPING: "dampings", Quantity.MAX_FORCE: "effort_limits"}


@dataclass(frozen=True)
class Holder:
    """One column of one prim, in USD's units."""

    case: Case
    prim: PrimContext
    column: str
    default: Any = None

    def at(self, path: str) -> "Holder":
        return Holder(self.case, self.case.prim(path), self.column, self.default)

    def beside(self, name: str) -> "Holder":
        return Holder(self.case, self.prim, f"{self.column.rpartition(':')[0]}:{name}".lstrip(":"))

    @cached_property
    def mechanism(self) -> Mechanism | None:
        own = self.case.run.model.mechanism_of
        return own.get(self.prim.path) or (own.get(self.prim.body.path) if self.prim.body else None)

    @cached_property
    def body(self) -> Body | None:
        return self.mechanism.body_at.get(self.prim.body.path) if self.mechanism and self.prim.body else None

    @cached_property
    def signals(self) -> AxisSignals | None:
        own = (
            [signals for signals in self.case.run.axes(self.mechanism) if signals.axis.joint == self.prim.path]
            if self.mechanism
            else []
        )
        return next((signals for signals in own if len(own) == 1 or f":{signals.axis.instance}:" in self.column), None)

    @cached_property
    def commanded(self) -> Quantity | None:
        """The quantity of the gain, if the commands set it."""
        channel = channel_of(self.prim.path, self.column)
        is_set = channel and self.signals and channel.quantity in self.signals.commanded & _FIELDS.keys()
        return channel.quantity if channel and is_set else None

    @cached_property
    def value(self) -> Any:
        if self.commanded and self.signals:
            in_si = getattr(self.signals, _FIELDS[self.commanded])[self.case.window[1]]
            return float(in_si / self.factor(self.commanded))
        if self.column == "physics:mass" and self.body and self.body.path == self.prim.path:
            return self.body.mass / self.prim.units.kilograms_per_unit
        value = effective(self.prim, self.column)
        return self.default if value is None else value

    def factor(self, quantity: Quantity) -> float:
        """The factor from USD's units to SI. An acceleration drive's gains are also scaled by the inertia."""
        assert self.signals
        is_scaled = self.signals.axis.is_acceleration_drive and quantity in (Quantity.STIFFNESS, Quantity.DAMPING)
        factor = self.prim.units.si_factor(quantity, self.signals.axis.is_angular)
        return factor * (self.case.run.inertia(self.signals) or 1) if is_scaled else factor

    @cached_property
    def siblings(self) -> list["Holder"]:
        """The same column on the other prims of its kind in its mechanism."""
        if not (mechanism := self.mechanism):
            return []
        shapes = (shape.path for shape in mechanism.colliders)
        paths = (*mechanism.paths, *shapes)
        kinds = self.prim.schemas & {names.RIGID_BODY, names.COLLIDER}
        others = (self.case.prim(path) for path in dict.fromkeys(paths) if path != self.prim.path)
        alike = (prim for prim in others if prim.type_name == self.prim.type_name and kinds <= prim.schemas)
        return (
            []
            if names.ARTICULATION_ROOT in self.prim.schemas and "Articulation" in self.column
            else [self.at(prim.path) for prim in alike]
        )

    @cached_property
    def twins(self) -> list["Holder"]:
        """The siblings at the same place on other limbs."""
        return [
            sibling
            for sibling in self.siblings
            if sibling._place == self._place and sibling.body is not (self.body or False)  # noqa: SLF001
        ]

    @cached_property
    def _place(self) -> tuple[object, ...]:
        """A key for its place on a limb: the joints above it, the number of bodies below, and its body's rough size."""
        assert self.mechanism
        joint: Joint | None = next((child for child in self.mechanism.children if child.path == self.prim.path), None)
        body = self.mechanism.children[joint] if joint else self.body
        if not body or not (chain := list(self.mechanism.carrying(body.path))):
            return ()
        length = float(np.ptp(body.corners, axis=0).max()) if body.outline else 1.0
        return (
            tuple(above.kind for above in chain),
            len(self.mechanism.subtree(chain[0])),
            round(math.log2(length or 1) + 0.25),
        )


def of_siblings(holder: Holder) -> Any:
    """The siblings' median or commonest value, or else the default."""
    values = [sibling.value for sibling in holder.siblings]
    if not values:
        return holder.default
    return median_low(values) if all(type(value) in (int, float) for value in values) else max(values, key=values.count)


def of_twins(holder: Holder) -> float | None:
    return median(values) if (values := [twin.value for twin in holder.twins]) else None


def of_all_twins(holder: Holder) -> Any:
    values = [twin.value for twin in holder.twins]
    return values[0] if len(values) > 1 and all(value == values[0] for value in values) else None


def along_the_chain(holder: Holder) -> float | None:
    """The value of its twins, or else the geometric mean of the joints above and below."""
    if (twins := of_twins(holder)) and not math.isclose(twins, holder.value, rel_tol=0.01):
        return twins if twins < 1e30 else None
    if not (own := holder.signals):
        return None
    mechanism, driven = (
        own.mechanism,
        {sibling.prim.path: sibling.value for sibling in holder.siblings if 0 < (sibling.value or 0) < 1e30},
    )
    above = next(
        (driven[joint.path] for joint in mechanism.carrying(own.subtree[0].path) if joint.path in driven), None
    )
    below = next(
        (
            driven[joint.path]
            for joint, body in mechanism.children.items()
            if joint.path in driven and body in own.subtree
        ),
        None,
    )
    if above and below:
        return geometric_mean([above, below])
    return above / _LAST_LINK if above else below


def effort_for_the_weight(holder: Holder) -> float | None:
    if not (own := holder.signals):
        return None
    weight = min(mechanism.mass for mechanism in holder.case.mechanisms) * holder.case.run.g
    reach = float(np.ptp(own.subtree[0].corners, axis=0).max()) if own.axis.is_angular and own.subtree[0].outline else 1
    return (
        weight
        * reach
        * (0.02 if own.is_velocity_drive and not own.mechanism.mounts else 100)
        / holder.factor(Quantity.EFFORT)
    )


def stiffness_at(holder: Holder, hertz: float) -> float:
    assert holder.signals
    return holder.case.run.inertia(holder.signals) * (math.tau * hertz) ** 2 / holder.factor(Quantity.STIFFNESS)


def stiffness_for_the_step(holder: Holder) -> float | None:
    """The stiffness whose natural frequency is half the step rate, taken as at least the default rate."""
    rate = max(step_rate(holder.prim.stage.rows), _DEFAULT_RATE)
    return stiffness_at(holder, rate / 2) if holder.signals else None


def damping_for(holder: Holder, stiffness: float) -> float:
    """The critical damping of that stiffness."""
    assert holder.signals
    gain = holder.factor(Quantity.STIFFNESS)
    return 2 * math.sqrt(stiffness * gain * holder.case.run.inertia(holder.signals)) / gain


def critical_damping(holder: Holder) -> float | None:
    return damping_for(holder, holder.beside("stiffness").value) or None if holder.signals else None


def damping_for_the_lag(holder: Holder) -> float | None:
    """The damping at which the servo's lag, damping / stiffness, matches its siblings'."""
    gains = [(sibling.value, sibling.beside("stiffness").value) for sibling in holder.siblings]
    if any(damping == holder.value and stiffness > holder.beside("stiffness").value for damping, stiffness in gains):
        return float(holder.value)  # its stiffness is what differs
    lags = [damping / stiffness for damping, stiffness in gains if damping and stiffness]
    usual = holder.beside("stiffness").value * min(median(lags) if lags else math.inf, _LONGEST_LAG)
    return max(usual, (critical_damping(holder) or 0) / 2) or None


def limit_for_the_target(holder: Holder) -> float | None:
    """A limit beyond the furthest target, or else a whole range further out."""
    if not (own := holder.signals) or not own.axis.is_limited:
        return None
    way = 1 if holder.column == own.axis.limit_column(is_upper=True) else -1
    limit, targets = own.axis.limits[way > 0], own.targets
    if (mimic := own.axis.mimic) and (leader := holder.case.run.axis(mimic.leader)):
        targets = mimic.ratio * leader.targets + mimic.offset
    if (beyond := float(((targets - limit) * way).max())) <= 0:
        whole = (math.tau if own.is_velocity_drive else math.pi / 2) if own.axis.is_angular else own.mechanism.size
        beyond = max(own.axis.span, whole, float(np.abs(own.target_speeds).sum()) * holder.case.run.dt)
    return (limit + way * (beyond + own.tolerance / 10)) / holder.factor(Quantity.JOINT_POSITION)


def ratio_of_the_ranges(holder: Holder) -> float | None:
    """The gearing that takes the leader's range to the follower's."""
    own = holder.signals
    leader = holder.case.run.axis(own.axis.mimic.leader) if own and own.axis.mimic else None
    if not (own and leader and own.axis.mimic and own.axis.is_limited and leader.axis.span):
        return None
    middles = sum(own.axis.limits) * sum(leader.axis.limits)
    ratio = math.copysign(own.axis.span / leader.axis.span, middles or -own.axis.mimic.ratio)
    ratio *= holder.at(leader.axis.joint).factor(Quantity.JOINT_POSITION) / holder.factor(Quantity.JOINT_POSITION)
    return float(-ratio if holder.column.endswith("gearing") else ratio)


def greatest_mass(holder: Holder) -> float | None:
    """An upper bound from the body's volume, and for a link from its neighbours too."""
    bounds = _mass_bounds(holder, _DENSITIES[1])
    return max(bounds) if bounds else None


def least_mass(holder: Holder) -> float | None:
    bounds = _mass_bounds(holder, _DENSITIES[0], of_neighbours=0.03)
    return (
        min(bounds)
        if bounds and holder.prim.is_authored(holder.column) and holder.body and holder.body.shapes
        else None
    )


def density(holder: Holder) -> float:
    units = holder.prim.units
    own = holder.value * units.kilograms_per_unit / units.meters_per_unit**3
    is_real = _DENSITIES[0] < own < 3 * _DENSITIES[1]
    return float(holder.value if is_real else _WATER * units.meters_per_unit**3 / units.kilograms_per_unit)


def centre_of_mass(holder: Holder) -> list[float] | None:
    """The centre of the body's shapes, if the authored centre of mass is far from that."""
    if not (body := holder.body) or not body.shapes:
        return None
    corners = np.vstack([shape.corners for shape in body.shapes])
    middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
    is_off = (np.abs(body.centre - middle) > 0.4 * np.ptp(corners, axis=0)).any()
    return list((middle / holder.prim.units.meters_per_unit / holder.prim.world_scale).tolist()) if is_off else None


def inertia(holder: Holder) -> list[float] | None:
    """The inertia of the body's bounding box, if the authored one is far from that."""
    if not (body := holder.body) or not body.shapes:
        return None
    squares = np.square(np.ptp(np.vstack([shape.corners for shape in body.shapes]), axis=0))
    moments = body.mass * (squares.sum() - squares) / 12
    is_off = not 0.05 < np.trace(body.inertia) / (moments.sum() or math.inf) < 10
    units = holder.prim.units
    return (
        list((moments / units.kilograms_per_unit / units.meters_per_unit**2).tolist())
        if is_off and moments.all()
        else None
    )


def least_friction(holder: Holder) -> float:
    return _FRICTIONS[0]


def greatest_friction(holder: Holder) -> float:
    return _FRICTIONS[1]


def patch_radius(holder: Holder) -> float | None:
    shape = holder.case.run.model.shape_at.get(holder.prim.path)
    return holder.case.in_lengths(float(shape.sides[1])) / 2 if shape else None


def more_iterations(holder: Holder) -> int:
    return min(255, 8 * int(holder.value))


def shorter_steps(holder: Holder) -> int | None:
    return 4 * rate if (rate := step_rate(holder.prim.stage.rows)) <= 240 else None


def _mass_bounds(holder: Holder, density: float, of_neighbours: float = 2.0) -> list[float]:
    body, mechanism = holder.body, holder.mechanism
    if not body or not mechanism or body.path != holder.prim.path:
        return []
    volumes = [
        sum(float(shape.sides.prod()) for shape in body.shapes if shape.is_solid == kind) for kind in (True, False)
    ]
    bounds = [density * max(volumes)] if max(volumes) else []
    if (twins := of_twins(holder)) and not math.isclose(twins, holder.value, rel_tol=0.3):
        return [twins]
    ends = (end for joint in mechanism.joints if body.path in joint.ends for end in joint.ends if end != body.path)
    if masses := [mechanism.body_at[end].mass for end in ends if end in mechanism.body_at]:
        bounds.append(of_neighbours * max(masses))
    return [bound / holder.prim.units.kilograms_per_unit for bound in bounds]


# These give the edge of what is sound, and the others a typical value.
BOUNDS = (greatest_mass, least_mass, least_friction, greatest_friction, critical_damping, stiffness_for_the_step)
