"""Sentences for symptoms and effort budgets, in the stage's units."""

import math
from collections.abc import Mapping

from ..analysis.budget import Term
from ..analysis.symptom import Kind, Symptom
from ..model.changeset import Quantity
from ..model.units import Units
from .wording import effort, listed, number, quantity, term_name

_OF_AN_AXIS = frozenset("error final_error target swing excess travel free_travel velocity target_velocity".split())
_ANGLES = frozenset({"tilt", "turn", "rolled_turn"})
_PLAIN = frozenset({"frequency", "saturation"})
_AXES = ("angular", "linear", "rotX", "rotY", "rotZ")
_SATURATED = "It is at its effort limit of"
_WORTH_NAMING = 0.03  # of the largest term

# What a symptom is, and what is so once it has gone. `it` is its prim, and `other` the prim that takes part.
_WORDS = {
    Kind.BLOW_UP: ("{It} blows up at {time}: its state is no longer finite.", ""),
    Kind.LAUNCH: ("{It} stands on {other}, and immediately travels {distance}.", "it stays where it is"),
    Kind.OVERLAP: ("{prim} starts {depth} inside {other}.", "nothing overlaps"),
    Kind.ADRIFT: ("{It} falls past {other}, and never lands.", ""),
    Kind.FALL_THROUGH: ("{It} passes through {other} at {time}.", ""),
    Kind.FLING: ("At {time} {it} is ejected, at up to {speed}/s.", "it stays stable"),
    Kind.BREAK: ("{It} breaks at {time}.", "it holds"),
    Kind.STRETCH: ("From {time} {it} comes apart at its joints, by {gap} in all.", "they hold within {gap}"),
    Kind.SINKING: ("From {time} {prim} sinks {depth} into {other}.", "it stays on the surface"),
    Kind.HOVERING: ("{It} comes to rest in the air, {gap} above what can be seen.", "it lands"),
    Kind.SUSPENDED: (
        "Nothing holds {it} up, and in 0.5 s it falls {fall} instead of {free_fall}.",
        "it falls freely",
    ),
    Kind.FROZEN: ("{It} stops abruptly at {time}, while it moves at {speed}/s.", "it moves on"),
    Kind.WHIP: ("At {time} {it} spins by {travel}.", "it turns smoothly"),
    Kind.MIMIC_ERROR: (
        "From {time} {it} deviates from the joint that it mimics, by up to {error}.",
        "it follows within {error}",
    ),
    Kind.TIPPING: ("From {time} {it} tips over, by {tilt}.", "it stands within {tilt}"),
    Kind.WHEELSPIN: (
        "From {time} {it} spins its wheels: they roll {rolled} while it moves {moved}.",
        "the wheels no longer slip",
    ),
    Kind.OFF_COURSE: (
        "From {time} {it} turns by {turn} while its wheels command a turn of {rolled_turn}.",
        "it turns as commanded",
    ),
    Kind.SWING: ("From {time} {it} does not settle, and oscillates by {swing}.", "it settles"),
    Kind.OFF_TARGET: ("From {time} {it} is off its target, by up to {error}.", "it tracks within {error}"),
    Kind.LIMP: ("{It} hangs limp, and falls {error} from its target.", "it holds"),
    Kind.OFF_SPEED: (
        "From {time} {it} moves at {velocity}/s, and its target velocity is {target_velocity}/s.",
        "it keeps its target velocity",
    ),
    Kind.RESISTED: (
        "From {time} {it} has a commanded effort of {effort}, and moves only {travel}.",
        "it moves {travel}",
    ),
    Kind.SLIP: ("From {time} {prim} slips in the grip, by {slip}.", "it stays in the grip"),
    Kind.PASS_THROUGH: ("At {time} {prim} goes through {other} without touching it.", "they touch"),
    Kind.BLOCKED: ("From {time} a contact keeps {it} from its target, by up to {error}.", "it tracks within {error}"),
    Kind.TWIST: ("From {time} {prim} turns in the grip, by {tilt}.", "it turns by {tilt}"),
    Kind.BUMPING: ("{It} bumps up and down by {bump} on flat ground.", "it rolls level within {bump}"),
    Kind.JITTER: ("From {time} {it} shakes by {swing}, at {frequency} Hz.", "it settles"),
    Kind.SLIDING: ("From {time} {it} slides {distance} on {other}.", "it stays where it is"),
}
# The same for one that has a certain value.
_VARIANTS = {
    (Kind.FLING, "rise"): ("At {time} {it} leaps {rise} into the air.", "it stays down"),
    (Kind.STRETCH, "excess"): ("From {time} {it} is forced {excess} past its limit.", "the limit holds"),
    (Kind.SUSPENDED, "free_travel"): (
        "{It} has no drive, and gravity moves it {travel} where it should {free_travel}.",
        "it falls freely",
    ),
    (Kind.JITTER, "shake"): ("{It} never comes to rest, and shakes by {shake}.", "it comes to rest"),
}
_ENDS_OFF = ("From {time} {it} falls behind its target, and ends {final_error} from it.", "it tracks within {error}")
_LOST = "From {time} {prim} slips out of the grip."
_NEVER_HELD = "The fingers are commanded to close on {prim}, and from {time} it is not held."


def account(symptom: Symptom, units: Units, at: str | None = None) -> str:
    """A sentence that describes the symptom, for a finding on the prim `at`."""
    template = _templates(symptom)[0]
    if symptom.kind is Kind.SLIP and symptom.values["is_lost"]:
        template = _LOST if symptom.values["is_pinched"] else _NEVER_HELD
    return _filled(template, symptom, units, at)


def relief(symptom: Symptom, after: Symptom | None, units: Units) -> str:
    """A clause that describes the run in which the symptom has ended."""
    template = _templates(after or symptom)[1]
    is_unmeasured = not template or (after is None and "{" in template)
    return "that no longer happens" if is_unmeasured else _filled(template, after or symptom, units, None)


def measured(symptom: Symptom, units: Units) -> dict[str, float]:
    """The symptom's numbers in the stage's units, with degrees."""
    flags = ("is_", "balances")
    values = {
        name: value / _factor(name, symptom, units)
        for name, value in symptom.values.items()
        if not name.startswith(flags)
    }
    return {name: float(number(value)) for name, value in values.items() if math.isfinite(value)}


def position(value: float, is_angular: bool, units: Units) -> str:
    """A joint position with its unit. `value` is in USD's units."""
    if is_angular:
        return f"{number(round(value, 2))} deg"
    return quantity(round(value * units.meters_per_unit, 5) / units.meters_per_unit, "length", units)


def loads(terms: Mapping[Term, float], way: float, is_angular: bool, units: Units, limit: float | None) -> str:
    """A sentence on the efforts that oppose an axis's motion. `limit` is its effort limit, if it is saturated."""
    against = {term: -value * way for term, value in terms.items() if term is not Term.ACTUATOR}
    least = _WORTH_NAMING * max(map(abs, terms.values()))
    named = sorted((term for term in against if against[term] > least), key=against.__getitem__, reverse=True)
    lead, given = ("Its actuator gives", terms[Term.ACTUATOR] * way) if limit is None else (_SATURATED, limit)
    gives = f"{lead} {effort(given, units, is_torque=is_angular)}"
    parts = [f"{term_name(term)} {effort(against[term], units, is_torque=is_angular)}" for term in named]
    return f"{gives}, against {listed(parts, len(Term))}." if parts else f"{gives}."


def _templates(symptom: Symptom) -> tuple[str, str]:
    if symptom.kind is Kind.OFF_TARGET and symptom.values["final_error"] > symptom.values["error"] / 2:
        return _ENDS_OFF
    variants = (words for (kind, name), words in _VARIANTS.items() if kind is symptom.kind and name in symptom.values)
    return next(variants, _WORDS[symptom.kind])


def _filled(template: str, symptom: Symptom, units: Units, at: str | None) -> str:
    is_joint = symptom.part in _AXES or symptom.kind is Kind.BREAK
    it = symptom.prim if at not in (None, symptom.prim) else "the joint" if is_joint else "it"
    other = "the ground plane" if symptom.part.startswith("/OvstagePhysicsFloor") else symptom.part
    words = {"it": it, "It": it[0].upper() + it[1:], "prim": symptom.prim, "other": other}
    values = {
        name: _shown(name, value / _factor(name, symptom, units), symptom, units)
        for name, value in symptom.values.items()
    }
    return template.format(time=f"{number(round(symptom.onset, 2))} s", **words, **values)


def _is_angle(name: str, symptom: Symptom) -> bool:
    return name in _ANGLES or (name in _OF_AN_AXIS and symptom.part != "linear")


def _factor(name: str, symptom: Symptom, units: Units) -> float:
    if name == "effort":
        return units.si_factor(Quantity.EFFORT, symptom.part != "linear")
    return 1.0 if name in _PLAIN else units.si_factor(Quantity.JOINT_POSITION, _is_angle(name, symptom))


def _shown(name: str, value: float, symptom: Symptom, units: Units) -> str:
    if name == "effort":
        return effort(value, units, is_torque=symptom.part != "linear")
    return number(value) if name in _PLAIN else position(value, _is_angle(name, symptom), units)
