"""The command lines that a page suggests, quoted for a POSIX shell."""

import os
import shlex
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path, PurePath
from typing import NamedTuple

from ..model.check_config import CheckConfig
from ..model.finding import Finding
from ..model.options import Mode

Option = str | float | os.PathLike[str] | Iterable[str] | None


class Invocation(NamedTuple):
    """A command that gives a page's findings again, from the folder in which the page was made."""

    command: str
    file: str
    options: tuple[tuple[str, ...], ...] = ()  # each is a flag, and its value if it takes one

    @classmethod
    def of(cls, command: str, file: str | Path, options: Mapping[str, Option]) -> "Invocation":
        """`options` has the value of each by its name. One that is None, false, empty or the usual mode is left out."""
        flags: list[tuple[str, ...]] = []
        for name, given in options.items():
            if given is True:
                flags.append((f"--{name}",))
            elif given is not None and given is not False and given is not Mode.RESOLVED:
                values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
                flags += ((f"--{name}", str(value)) for value in values if value != "")
        return cls(command, str(file), tuple(flags))

    @classmethod
    def of_check(cls, file: str | Path, config: CheckConfig, more: Mapping[str, Option] | None = None) -> "Invocation":
        usual = CheckConfig()
        settings = ("steps", "budget", "static", "mode", "simready", "select", "ignore", "variant")
        options = {name: getattr(config, name) for name in settings if getattr(config, name) != getattr(usual, name)}
        logs = () if more and more.get("controller") else tuple(map(_nearby, config.commands))
        return cls.of(
            "check", file, {"commands": logs, "isaaclab": _nearby(config.isaaclab), **(more or {}), **options}
        )

    def line(self, *more: str) -> str:
        return shlex.join(["ovstage-physics", self.command, _operand(self.file), *chain(*self.options), *more])

    def output(self, ending: str) -> str:
        """A name for a file that it writes."""
        return _operand(PurePath(self.file).stem + ending)

    def fixing(self, finding: Finding) -> str:
        """The line that writes the finding's fix as a layer. Empty if none does."""
        if finding.repair:
            return self.line("--fix", self.output("_fixed.usda"))
        writes_proposal = finding.has_sound_proposal and self.command == "check"
        return self.line("--fix", self.output("_fixed.usda"), "--proposals") if writes_proposal else ""

    def tuning(self) -> str:
        """The line that writes drive gains as a layer. Empty where a configuration would override them."""
        if any(flag[0] == "--isaaclab" for flag in self.options):
            return ""
        options = tuple(flag for flag in self.options if flag[0] in ("--variant", "--mode"))
        return Invocation("tune", self.file, options).line("--out", self.output("_tuned.usda"))


def _nearby(file: str) -> str:
    """Relative to the working folder, if it is inside that."""
    return os.path.relpath(file) if file and Path(file).is_relative_to(Path.cwd()) else file


def _operand(file: str) -> str:
    return f"./{file}" if file.startswith("-") else file
