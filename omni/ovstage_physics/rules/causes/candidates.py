"""Turning the table of parameters into suspects, each with its evidence, values to try and siblings."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...analysis.symptom import Kind
from ...contract.components import template
from ...contract.derived import material_of
from ...contract.joint_columns import DRIVE
from ...contract.scene import simulated_scenes
from ...lint.contexts import PrimContext
from ...lint.repairs import cleared, with_value
from ...lint.rule import Hit
from ...lint.wording import number, value_of, with_unit
from ...model import names
from ...model.changeset import Quantity
from ...model.finding import Severity
from ...model.paths import lineage
from ...model.repair import Repair
from ...model.scenario import Change
from ...populate.schemas import catalog
from . import usual_values
from .case import Case, Suspect
from .evidence import Effect, Site, forces_of
from .parameters import IDENTITY, MORE_IS_BETTER, SETTING, Parameter, columns_of, parameters_of
from .usual_values import Holder

_STEPS = tuple(10 ** (power / 6) for power in range(1, 19))  # from 1.5 to 1,000 times
_TENFOLD = 5
_MARGIN = 1.5  # over the load
_ORDINARY = 0.3  # powers of ten, by which siblings differ anyway
_MOST_ODDNESS = 2.0
_HUGE = 1e15
_USD_TYPES = {bool: "bool", int: "int", float: "float", str: "token", list: "float3"}
# Each does just what it says, so whoever set it knows.
_SWITCHES = ("disableGravity", "startsAsleep", "lockedPosAxis", "lockedRotAxis")


class Candidate(NamedTuple):
    holder: Holder
    parameter: Parameter
    share: float
    oddness: float
    values: Sequence[Any]  # from the nearest on. None stands for the default
    first: int
    is_estimated: bool = False


def parameter_suspects(case: Case) -> Iterator[Suspect]:
    groups: dict[tuple[str, Parameter], list[Candidate]] = {}
    for prim in implicated(case):
        for candidate in _candidates_on(case, prim):
            groups.setdefault((template(candidate.holder.column)[0], candidate.parameter), []).append(candidate)
    for group in groups.values():
        yield from _with_siblings(sorted(group, key=lambda candidate: -round(candidate.share + candidate.oddness, 1)))


def implicated(case: Case) -> list[PrimContext]:
    """The prims whose values may matter, the nearest to the symptom first."""
    paths = [case.symptom.prim, *(signals.axis.joint for signals in case.axes), case.symptom.part]
    for mechanism in case.mechanisms:
        paths += (part.path for parts in (mechanism.joints, mechanism.bodies) for part in parts)
        paths += (shape.path for body in mechanism.bodies for shape in body.shapes)
        paths += (end for joint in mechanism.mounts for end in joint.ends)
        if not case.grasp:  # and what is switched off. On a gripped part, a joint may be kept for attaching it
            joints = [joint for body in mechanism.bodies for joint in case.stage.graph.joints_on(body.path)]
            paths += (path for joint in joints for path in (joint, *case.stage.graph.bodies_of(joint)))
    paths += (contact.other_collider for mechanism in case.mechanisms for contact in case.run.outer_contacts(mechanism))
    paths = [above for path in dict.fromkeys(paths) if path.startswith("/") for above in lineage(path)]
    materials = [material_of(prim) for prim in map(case.prim, dict.fromkeys(paths)) if names.COLLIDER in prim.schemas]
    prims = map(case.prim, dict.fromkeys([*paths, *filter(None, materials), *simulated_scenes(case.stage.rows)]))
    return [prim for prim in prims if prim.has_row and prim.usd]


def _candidates_on(case: Case, prim: PrimContext) -> list[Candidate]:
    """A prim's candidates. Of columns that change together, only the most unusual is kept."""
    found: dict[object, Candidate] = {}
    for column, default in (_missing_columns(case, prim) | columns_of(prim)).items():
        holder = Holder(case, prim, column, default)
        for candidate in filter(None, (_candidate(holder, parameter) for parameter in parameters_of(column))):
            name, effect, along = candidate.parameter.name, candidate.parameter.effect, candidate.parameter.along
            key = (column.rpartition(":")[0], effect, along) if name in along else (column, candidate.parameter)
            if (known := found.get(key)) is None or (candidate.oddness, name == along[0]) > (known.oddness, False):
                found[key] = candidate
    return list(found.values())


def _missing_columns(case: Case, prim: PrimContext) -> dict[str, Any]:
    """The columns that can be raised from their default, though their API is not applied."""
    found: dict[str, Any] = {}
    for site in (site for site in forces_of(case).shares if site.prim == prim.path):
        if site.instance:
            found |= {f"drive:{site.instance}:physics:{name}": 0.0 for name in ("stiffness", "damping")}
            found[f"drive:{site.instance}:physics:maxForce"] = math.inf
        elif site.effect is Effect.WEIGHT and names.RIGID_BODY in prim.schemas:
            found["physics:mass"] = None
        elif site.effect is Effect.TORSION:
            found["physxCollision:torsionalPatchRadius"] = 0.0
        elif site.effect is Effect.SOLVER and prim.type_name == names.SCENE:
            found["physxScene:timeStepsPerSecond"] = 60
        elif site.effect is Effect.SOLVER and names.ARTICULATION_ROOT in prim.schemas:
            found["physxArticulation:solverPositionIterationCount"] = 32
    return found


def _candidate(holder: Holder, parameter: Parameter) -> Candidate | None:
    shares, signals = forces_of(holder.case).shares, holder.signals
    sites = (
        (
            Site(parameter.effect, holder.prim.path, instance)
            for instance in ("", signals.axis.instance if signals else "")
        )
        if parameter.effect
        else ()
    )
    share = max((shares.get(site, 0.0) for site in sites), default=0.0)
    if holder.case.kind is Kind.OVERLAP and not share:
        return None
    return _moved(holder, parameter, share) if parameter.way else _put_back(holder, parameter, share)


def _put_back(holder: Holder, parameter: Parameter, share: float) -> Candidate | None:
    name, value, default = parameter.name, holder.value, holder.default
    is_gain = holder.column.startswith("drive:") and name != "type"
    if not (holder.prim.is_authored(holder.column) or holder.commanded) or (is_gain and not share):
        return None
    has_own_rule = name in IDENTITY or parameter.usual is not usual_values.of_siblings
    if name == "gravityMagnitude":
        default = 9.81 / holder.prim.units.meters_per_unit
    if (
        (not has_own_rule and _is_same(value, default))
        or (name in MORE_IS_BETTER and value > default)
        or (value is False and name == "enabledSelfCollisions")
    ):
        return None
    usual = default if name == "gravityMagnitude" else parameter.usual(holder)
    if has_own_rule and (usual is None or _is_same(value, usual)):
        return None
    values: list[Any] = [] if _is_same(usual, value) or (_is_same(usual, default) and not has_own_rule) else [usual]
    if not has_own_rule:
        values = [0.0] if is_gain else [*values, None]
    oddness = _decades(value, usual)
    if not holder.siblings or (not has_own_rule and not _is_number(usual)):
        oddness = min(oddness, 1.0)
    return Candidate(holder, parameter, share, oddness, values, 0)


def _moved(holder: Holder, parameter: Parameter, share: float) -> Candidate | None:
    value, way, name = holder.value, parameter.way, parameter.name
    if not _is_number(value) or (not share and name != "mass" and (parameter.hides or not _is_near(holder, parameter))):
        return None
    if name == "mass" and not (holder.body and holder.body.path == holder.prim.path):
        return None
    usual = parameter.usual(holder)
    if parameter.hides or parameter.effect in (Effect.UPPER_LIMIT, Effect.LOWER_LIMIT, Effect.TORSION):
        is_usable = share and usual is not None and (usual - value) * way > 0
        return Candidate(holder, parameter, share, 0.0, [usual], 0) if is_usable else None
    is_beyond = usual is not None and (usual - value) * way > 0
    oddness = (_decades(value or usual / _HUGE, usual) * (1 if is_beyond else -1) if usual else 0.0) - _ORDINARY
    # Where `usual` is a bound, a value well within it speaks against the suspect. Siblings say no such thing.
    oddness = (
        max(oddness - _ORDINARY * (name == "mass"), -1.0)
        if parameter.usual in usual_values.BOUNDS
        else max(oddness, 0.0)
    )
    if not share and oddness < _ORDINARY:
        return None
    start = value if 0 < value < _HUGE else (usual or _from_nothing(holder, name)) / _STEPS[_TENFOLD] ** way
    if (value >= _HUGE and way > 0) or not start:
        return None
    values = [start * step**way for step in _STEPS]
    wanted = usual if is_beyond and (oddness > 0 or not 0 < value < _HUGE) else values[_TENFOLD]
    if parameter.effect is Effect.EFFORT_LIMIT and holder.signals:
        demand = forces_of(holder.case).demands.get(holder.signals.axis.name, 0) / holder.factor(Quantity.EFFORT)
        wanted = _MARGIN * demand if demand > 1.05 * value else wanted
        values.append(max(2 * values[-1], float(np.abs(holder.signals.demand).max()) / holder.factor(Quantity.EFFORT)))
    elif name.endswith("Friction"):
        values = [
            friction
            for friction in ((0.5, 1.0, 2.0) if way > 0 else (1.0, 0.5, 0.1))
            if (friction - value) * way > 0.2 * friction
        ]
        wanted = next(iter(values[:2][::-way]), None)
    if wanted is None:
        return None
    is_estimated = name.endswith("Friction") or wanted != values[_TENFOLD]
    values = sorted({float(number(option)) for option in (*values, wanted)}, reverse=way < 0)
    return Candidate(
        holder, parameter, share, min(oddness, _MOST_ODDNESS), values, values.index(float(number(wanted))), is_estimated
    )


def _is_near(holder: Holder, parameter: Parameter) -> bool:
    """Whether being unusual is reason enough to try it: it is on an active drive, or on something in contact."""
    if holder.signals:
        is_servo = parameter.effect is not Effect.VELOCITY_GAIN
        is_controlled = holder.signals.is_servo if is_servo else holder.signals.is_velocity_drive
        return (
            is_controlled
            and parameter.effect is not Effect.CRUSHING
            and (not holder.case.axis or holder.signals in holder.case.axes)
        )
    return parameter.effect is Effect.TRACTION and not holder.case.axis


def _from_nothing(holder: Holder, name: str) -> float:
    """A starting gain for a drive that has none."""
    if not holder.signals or name not in ("stiffness", "damping"):
        return 0.0
    stiffness = usual_values.stiffness_at(holder, 10)
    return stiffness if name == "stiffness" else usual_values.damping_for(holder, stiffness) * 10


def _with_siblings(group: list[Candidate]) -> Iterator[Suspect]:
    """Groups candidates of equal value, and then all that the forces point at, since one alone may do nothing."""
    pointed, rest = [candidate for candidate in group if candidate.share], list(group)
    sizes = []
    while rest:
        first, twins = rest[0], {twin.prim.path for twin in rest[0].holder.twins}
        alike = [candidate for candidate in rest if _is_same(candidate.holder.value, first.holder.value)]
        if first.share and first.parameter.way:
            alike = [
                candidate
                for candidate in alike
                if candidate.share > first.share / 2 or candidate.holder.prim.path in twins
            ]
            known = {candidate.holder.prim.path for candidate in alike}
            alike += (
                first._replace(holder=twin)
                for twin in first.holder.twins
                if twin.prim.path not in known
                and _is_same(twin.value, first.holder.value)
                and first.parameter.name != "mass"
            )
        rest = [
            candidate
            for candidate in rest
            if all(candidate.holder is not taken.holder for taken in alike) and candidate is not first
        ]
        sizes.append(len(alike))
        yield _suspect(alike or [first])
    if len(pointed) > sizes[0] and pointed[0].holder.signals:
        together = _suspect([candidate for candidate in pointed if candidate.share > pointed[0].share / 2])
        if len(together.hit.prims) > sizes[0]:
            yield together


def _suspect(members: list[Candidate]) -> Suspect:
    holder, parameter, share, oddness, values, first, is_estimated = members[0]
    name, prims = parameter.name, tuple(dict.fromkeys(member.holder.prim.path for member in members))
    changes = []
    for index, value in enumerate(values):
        own = (member.values[min(max(index - first + member.first, 0), len(member.values) - 1)] for member in members)
        repair = tuple(opinion for member, its in zip(members, own, strict=True) for opinion in _repair(member, its))
        default = "its default" if holder.default is None else f"its default of {_shown(holder, holder.default)}"
        text = f"{name} at {default if value is None else _shown(holder, value)}"
        changes.append(Change(text + (f", and likewise on {len(prims) - 1} more" if len(prims) > 1 else ""), repair))
    has_no_drive = holder.column.startswith("drive:") and not holder.prim.instances(DRIVE) and not holder.commanded
    message = f"Its {name} is {_shown(holder, holder.value)}{', as the commands set it' if holder.commanded else ''}."
    is_meant = holder.case.kind in (Kind.SUSPENDED, Kind.FROZEN) and (
        name in _SWITCHES or parameter.effect is Effect.JOINT_FRICTION
    )
    is_unmeant = holder.case.kind in (Kind.SUSPENDED, Kind.FROZEN) and not is_meant and oddness >= 1
    hit = Hit(
        "It has no drive." if has_no_drive else message,
        DRIVE if has_no_drive else holder.column,
        prims=prims,
        severity=Severity.INFO if is_meant else None,
        fix=f"Clear {holder.column}, or correct it." if parameter.finding == SETTING and not parameter.way else None,
    )
    return Suspect(
        hit,
        changes,
        share=share,
        oddness=oddness,
        is_defect=is_unmeant,
        hides=parameter.hides,
        is_setting=not parameter.way,
        first=first,
        is_estimated=is_estimated,
        rule=parameter.finding,
        measured={"max_force" if name == "maxForce" else name: holder.value} if _is_number(holder.value) else {},
    )


def _repair(candidate: Candidate, value: Any) -> Repair:
    holder, parameter = candidate.holder, candidate.parameter
    repair = _set(holder, value)
    for other in (holder.beside(name) for name in parameter.along if name != parameter.name):
        if (
            other.column.startswith("drive:")
            and not parameter.way
            and holder.signals
            and holder.signals.is_velocity_drive
        ):
            continue  # its damping is what turns it
        if not parameter.way:
            repair += _set(other, value if other.column.startswith("drive:") else None) if not value else ()
        elif other.column.endswith(":damping") and holder.signals:  # a stiffness keeps a damping that goes with it
            scaled = (other.value or 0) * math.sqrt(value / holder.value) if holder.value else 0
            critical = usual_values.damping_for(holder, value)
            is_enough = parameter.way > 0 and (other.value or 0) > critical / 2
            repair += (
                ()
                if is_enough
                else _set(
                    other,
                    float(number(min(scaled, max(critical, other.value or 0)) if scaled > critical / 2 else critical)),
                )
            )
        elif (value - (other.value or 0)) * parameter.way > 0:
            repair += _set(other, value)
    if (
        parameter.name == "mass"
        and holder.prim.is_authored(column := "physics:diagonalInertia")
        and usual_values.inertia(holder) is None
    ):
        repair += _set(
            Holder(holder.case, holder.prim, column),
            [moment * value / holder.value for moment in holder.prim.parsed(column)],
        )
    return repair


def _set(holder: Holder, value: Any) -> Repair:
    prim, column = holder.prim, holder.column
    if value is None:
        return cleared(prim, column)
    attribute, slot = prim.usd.GetAttribute(column), prim.slot(column)
    api = slot.group if slot and slot.component.is_api else ""
    declared = schema.properties.get(column) if api and (schema := catalog().api(api)) else None
    usd_type = declared.usd_type if declared else str(attribute.GetTypeName()) if attribute else _USD_TYPES[type(value)]
    return with_value(prim, column, value, usd_type, api)


def _shown(holder: Holder, value: Any) -> str:
    if _is_number(value) and abs(value) >= _HUGE:
        return "unlimited"
    return (
        with_unit(holder.prim, holder.column, value) if isinstance(value, float) else value_of(holder.prim, "", value)
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_same(value: Any, other: Any) -> bool:
    if _is_number(value) and _is_number(other):
        return math.isclose(value, other, rel_tol=1e-3) or min(value, other) > _HUGE
    if isinstance(value, list) and isinstance(other, list):
        return bool(np.allclose(value, other, rtol=1e-3, atol=1e-9))
    return bool(value == other)


def _decades(value: Any, usual: Any) -> float:
    """The log10 ratio of two values. Values with no ratio, such as true and false, count as 1."""
    if _is_same(value, usual):
        return 0.0
    if _is_number(value) and _is_number(usual) and value * usual > 0 and max(abs(value), abs(usual)) < _HUGE:
        return min(abs(math.log10(value / usual)), _MOST_ODDNESS + _ORDINARY)
    return 1.0
