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


class Opinion(NamedTuple):
    prim: str
    verb: Verb
    name: str = ""
    value: Any = None  # a number, a string, or a tuple of them
    usd_type: str = ""  # of a property; "rel" for a relationship


Repair = tuple[Opinion, ...]


class Experiment(NamedTuple):
    """What it takes to run an experiment again."""

    setting: Repair  # fixtures, and the cures of the causes that were found before
    remark: str  # on that setting
    change: Repair = ()  # empty where none ended the symptom
    text: str = ""  # of the change. It follows "With"
    shows_at_once: bool = False  # the fault is best seen before the first step
