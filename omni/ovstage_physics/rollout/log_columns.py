"""What the header of a log's column says: its joint, its quantity and its unit."""

import math
import re
from difflib import get_close_matches
from typing import NamedTuple

from ..model.changeset import Quantity
from ..model.command_log import QUANTITY_NAMES
from ..model.errors import InputError

_QUANTITIES = {name: quantity for quantity, name in QUANTITY_NAMES.items()} | {"target": Quantity.TARGET_POSITION}
_TIMES = ("time", "t", "timestamp", "stamp", "seconds")
_UNIT = re.compile(r"(.*?)\s*(?:\[(.*)\]|\((.*)\))")
_COLUMN = re.compile(r"(.+?)\s*[.\s]\s*((?:position|velocity|effort)(?:[_\s]target)?|target)", re.IGNORECASE)
_FACTOR = re.compile(r"\s*([*·./]?)\s*(\([\d.e+-]+ (?:m|kg)\)|[a-zµ°]+)(?:\^(-?\d))?")
# Each unit in SI, and its powers of angle, length, mass and time.
_ANGLE, _LENGTH, _MASS, _TIME = (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)
_FORCE, _TORQUE = (0, 1, 1, -2), (0, 2, 1, -2)
_UNITS = {
    **dict.fromkeys(("rad", "radian", "radians"), (1.0, _ANGLE)),
    **dict.fromkeys(("deg", "degree", "degrees", "°"), (math.radians(1), _ANGLE)),
    **{
        name: (metres, _LENGTH) for name, metres in {"m": 1, "cm": 0.01, "mm": 1e-3, "in": 0.0254, "ft": 0.3048}.items()
    },
    **{name: (seconds, _TIME) for name, seconds in {"s": 1, "sec": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}.items()},
    "kg": (1.0, _MASS),
    "g": (1e-3, _MASS),
    "n": (1.0, _FORCE),
    "nm": (1.0, _TORQUE),
    "rpm": (math.tau / 60, (1, 0, 0, -1)),
}


class Column(NamedTuple):
    header: str
    joint: str
    quantity: Quantity
    unit: str

    def si_factor(self, is_angular: bool) -> float:
        if self.quantity in (Quantity.APPLIED_EFFORT, Quantity.EFFORT):
            return _si_factor(self.unit, *((_TORQUE, "N*m") if is_angular else (_FORCE, "N")))
        powers, example = (_ANGLE, "deg") if is_angular else (_LENGTH, "mm")
        if self.quantity in (Quantity.TARGET_VELOCITY, Quantity.JOINT_VELOCITY):
            powers, example = (*powers[:3], -1), f"{example}/s"
        return _si_factor(self.unit, powers, example)


def is_time(header: str) -> bool:
    return _without_unit(header)[0].lower() in _TIMES


def seconds_in(header: str) -> float:
    return _si_factor(_without_unit(header)[1], _TIME, "ms")


def column_of(header: str) -> Column | None:
    """None for one that is not about a joint."""
    name, unit = _without_unit(header)
    if found := _COLUMN.fullmatch(name):
        return Column(header, found[1], _QUANTITIES[re.sub(r"\s", "_", found[2].lower())], unit)
    return None


def meant_by(header: str) -> tuple[str, str] | None:
    """The joint and the quantity that a header misspells, if it is that near to one."""
    joint, _, quantity = _without_unit(header)[0].rpartition(".")
    near = get_close_matches(quantity.lower(), QUANTITY_NAMES.values(), 1, 0.7)
    return (joint, near[0]) if joint and near else None


def _without_unit(header: str) -> tuple[str, str]:
    found = _UNIT.fullmatch(header.strip().removeprefix("#").strip())
    return (found[1], found[2] or found[3] or "") if found else (header.strip().removeprefix("#").strip(), "")


def _si_factor(unit: str, wanted: tuple[int, ...], example: str) -> float:
    text, factor, powers = unit.strip().lower(), 1.0, [0, 0, 0, 0]
    if not text:
        return 1.0
    while found := _FACTOR.match(text):
        sign, name, exponent = found.groups()
        size, _, name = name.strip("()").rpartition(" ")
        if name not in _UNITS:
            break
        power = int(exponent or 1) * (-1 if sign == "/" else 1)
        factor *= (float(size or 1) * _UNITS[name][0]) ** power
        powers = [total + power * own for total, own in zip(powers, _UNITS[name][1], strict=True)]
        text = text[found.end() :]
    if text or tuple(powers) != wanted:
        raise InputError(f"{unit} is no unit for it. Write one such as [{example}], or none for SI and radians.")
    return factor
