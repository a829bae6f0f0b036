"""A fix as plain data: the opinions to write over a stage."""

from enum import StrEnum
from typing import Any, NamedTuple


class Verb(StrEnum):
    """What one step of a repair does to its prim."""

    SET = "set"  # the property `name`; a value of None blocks it
    APPLY = "apply"  # the API `name`
    REMOVE = "remove"  # the API `name`
    RETYPE = "retype"  # to the prim type `name`
    SELECT = "select"  # the variant `value` of the set `name`
    UNINSTANCE = "uninstance"
    DEFINE = "define"  # a new prim of the type `name`
    DEACTIVATE = "deactivate"
    ACTIVATE = "activate"


class Opinion(NamedTuple):
    prim: str
    verb: Verb
    name: str = ""
    value: Any = None  # a number, a string, or a tuple of them
    usd_type: str = ""  # of a property; "rel" for a relationship


Repair = tuple[Opinion, ...]


class AttributeChange(NamedTuple):
    """One step of a fix in words, with units, for all the prims on which it is the same."""

    prims: tuple[str, ...]
    name: str  # of the attribute or the API
    now: str
    new: str  # empty where no value is known to fix it
    is_confirmed: bool = False  # the experiment that ended the symptom had that very value
