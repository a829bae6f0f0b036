"""Follows the type stubs of Isaac Sim 5, in omni/kit/clipboard."""

_held = [""]


def copy(text):
    _held[0] = text


def paste():
    return _held[0]
