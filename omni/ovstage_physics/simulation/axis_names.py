"""Finding the axis that a user names: "elbow", "left/elbow", a whole path, or "hip:rotX"."""

from collections.abc import Sequence
from difflib import get_close_matches

from ..lint.wording import listed
from ..model.control import AxisName
from ..model.errors import InputError
from ..model.paths import name_of


class AxisIndex:
    def __init__(self, axes: Sequence[AxisName]) -> None:
        self._by_name: dict[str, list[AxisName]] = {}
        for axis in axes:
            self._by_name.setdefault(name_of(axis.joint).casefold(), []).append(axis)

    def matching(self, name: str) -> list[AxisName]:
        """Letter case counts only where it tells two joints apart."""
        path, _, instance = (part.strip() for part in name.partition(":"))
        ending = path if path.startswith("/") else f"/{path}"
        found = [
            axis
            for axis in self._by_name.get(name_of(path).casefold(), ())
            if axis.joint.casefold().endswith(ending.casefold()) and instance.lower() in ("", axis.instance.lower())
        ]
        whole = [axis for axis in found if axis.joint == path]
        return whole or [axis for axis in found if axis.joint.endswith(ending)] or found

    def named(self, name: str) -> AxisName:
        found = self.matching(name)
        if len(found) == 1:
            return found[0]
        if len({axis.joint for axis in found}) > 1:
            joints = listed(dict.fromkeys(axis.joint for axis in found))
            raise InputError(f"{name} may be {joints}. Give as much of its path as makes it unique.")
        if found:
            raise InputError(f"{name} has several axes. Write {listed(f'{name}:{axis.instance}' for axis in found)}.")
        own = name_of(name.partition(":")[0]).casefold()
        if not (near := get_close_matches(own, self._by_name, 1, 0.0)):
            raise InputError(f"{name} is no joint that moves, and there is none.")
        joint, instance = self._by_name[near[0]][0]
        shown = joint if "/" in name else name_of(joint)
        raise InputError(f"{name} is no joint that moves. Did you mean {shown}{f':{instance}' if ':' in name else ''}?")


def chosen_axes(axes: Sequence[AxisName], names: Sequence[str]) -> list[AxisName]:
    if isinstance(names, str):
        raise InputError(f'joints is a list of names. Write joints=["{names}"].')
    chosen = list(map(AxisIndex(axes).named, map(str, names)))
    if twice := next((axis for axis in chosen if chosen.count(axis) > 1), None):
        raise InputError(f"joints names {twice.joint} twice. Name each axis once.")
    return chosen
