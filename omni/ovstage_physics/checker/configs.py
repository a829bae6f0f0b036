"""Each file's CheckConfig: from the command's options, and else from the settings nearest to the file."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..model.check_config import CheckConfig
from ..model.errors import InputError
from .baseline import Baseline
from .settings import Settings, ids_meant, named_settings, nearest_settings


class CheckConfigs:
    """`options` has fields of a CheckConfig, and "baseline". None stands for an option that was not given."""

    def __init__(
        self, options: Mapping[str, Any], settings_file: Path | None = None, *, no_config: bool = False
    ) -> None:
        given = {name: value for name, value in options.items() if value is not None and value != []}
        self._options: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in given.items()
        }
        self.common = _config(self._options)  # of a file that has no settings and no baseline
        ids_meant((*self._options.get("select", ()), *self._options.get("ignore", ())))
        named = named_settings(settings_file) if settings_file else None
        self._settings_in: Callable[[Path], Settings | None] = cache(
            (lambda _: named) if named or no_config else nearest_settings
        )
        self._baseline_at = cache(lambda file: Baseline(file).read())

    def settings_of(self, file: Path) -> Settings | None:
        return self._settings_in(file.parent)

    def is_excluded(self, file: Path) -> bool:
        settings = self.settings_of(file)
        return settings is not None and any(
            settings.matches(file, pattern) for pattern in settings.values.get("exclude", ())
        )

    def baseline_of(self, file: Path) -> Path | None:
        if "baseline" in self._options:
            return Path(named) if (named := self._options["baseline"]) else None
        settings = self.settings_of(file)
        return settings.file.parent / named if settings and (named := settings.values.get("baseline")) else None

    def files_of(self, files: Collection[Path]) -> set[Path]:
        """The settings and the baselines that those files are checked with."""
        found = {self.baseline_of(file) for file in files}
        found |= {settings.file for file in files if (settings := self.settings_of(file))}
        return set(filter(None, found))

    def config_of(self, file: Path) -> CheckConfig:
        settings = self.settings_of(file)
        values = dict(settings.values) if settings else {}
        if settings:
            values["commands"] = settings.files_for(file, "commands")
            values["isaaclab"], *others = settings.files_for(file, "isaaclab") or [""]
            if others:
                raise InputError(f"{settings.file}: [isaaclab] names several files for {file}. Keep one.")
        if "select" in self._options:  # whoever asks for a finding wants to see it
            values.pop("ignore", None)
        config = _config(values | self._options)
        if baseline := self.baseline_of(file):
            config = config._replace(accepted=self._baseline_at(baseline).accepted_in(file))
        if not settings:
            return config
        by_file = values.get("per_file_ignores", {}).items()
        ignored = (id for pattern, ids in by_file if settings.matches(file, pattern) for id in ids)
        by_prim = ((*key.rpartition(":")[::2], ids) for key, ids in values.get("per_prim_ignores", {}).items())
        prim_ignores = tuple(
            (prims.rstrip("/") or "/", ids_meant(ids))
            for files, prims, ids in by_prim
            if not files or settings.matches(file, files)
        )
        return config._replace(ignore=(*config.ignore, *ignored), prim_ignores=prim_ignores)


def config_at(file: str) -> CheckConfig:
    """For a stage that is open in a host, and which may have no file yet."""
    return CheckConfigs({}).config_of(Path(file)) if file else CheckConfig()


def _config(values: Mapping[str, Any]) -> CheckConfig:
    return CheckConfig(**{name: value for name, value in values.items() if name in CheckConfig._fields})
