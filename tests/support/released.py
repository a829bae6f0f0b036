"""What a release offers to programs, as data. Run as a script, it prints that for the installed package."""

import dataclasses
import enum
import inspect
import json
import shutil
import tempfile
import tomllib
from importlib import import_module
from pathlib import Path

import stages
import typer
from commands import command

from omni.ovstage_physics.cli.app import app

PACKAGE = "omni.ovstage_physics"
STORED = stages.OWN / "released"
# Stands in the stored batch for the folder in which it was made.
FOLDER_MARK = "{folder}"

_INSPECTED = ("/", "/World/arm", "/World/arm/elbow", "/World/arm/upper", "/World/crates/top", "/World/crates/bottom")
_KEYED_BY_NAME = ("columns", "files", "layers")  # their keys are the user's data


def copy_examples(folder):
    for example in (stages.EXAMPLE, stages.FAULTY):
        shutil.copy(example, folder)


def unpack(folder):
    shutil.copytree(STORED, folder, dirs_exist_ok=True)
    copy_examples(folder)
    for results in folder.glob("batch/*.jsonl"):
        results.write_text(results.read_text().replace(FOLDER_MARK, str(folder)))
    return folder


def python_names():
    """Each name with its parameters in order, and each class with its members."""
    package = import_module(PACKAGE)
    return [line for name in package.__all__ for line in _described(name, getattr(package, name))]


def _described(name, thing):
    yield name
    if isinstance(thing, enum.EnumType):
        yield from (f"{name}.{member.name} = {member.value}" for member in thing)
    elif isinstance(thing, type) and issubclass(thing, BaseException):
        yield from (f"{name} is {base.__name__}" for base in thing.__mro__[1:-1])
    elif inspect.isfunction(thing):
        yield from _parameters(name, thing)
    elif isinstance(thing, type):
        if dataclasses.is_dataclass(thing) or issubclass(thing, tuple) or thing.__name__ == "Simulation":
            yield from _parameters(name, thing)
        for member, value in vars(thing).items():
            if not member.startswith("_"):
                yield from _described(f"{name}.{member}", value) if inspect.isfunction(value) else [f"{name}.{member}"]


def _parameters(name, function):
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else position
        is_plain = isinstance(parameter.default, str | int | float | tuple | None)
        default = f" = {json.dumps(parameter.default)}" if is_plain else ""
        yield f"{name}({place}: {parameter.name}{default})"


def options():
    group = typer.main.get_command(app)
    commands = {"": group, **group.commands}
    return [
        f"{name} {flag}".strip() for name, each in commands.items() for option in each.params for flag in option.opts
    ]


def kit_settings():
    settings = tomllib.loads((stages.PROJECT / "config/extension.toml").read_text())["settings"]
    return [f"{name} = {value}" for name, value in settings["persistent"]["exts"][PACKAGE].items()]


def finding_ids():
    return [rule["id"] for rule in json.loads(command("explain", "--json").stdout)["rules"]]


def json_keys(folder):
    """Of what each command prints or stores, by the path of keys that leads to it."""
    copy_examples(folder)
    healthy, faulty = stages.EXAMPLE.name, stages.FAULTY.name
    (folder / "noisy.usda").write_text(stages.usda('def Xform "empty" (apiSchemas = ["PhysicsRigidBodyAPI"]) {}'))
    shutil.copy(folder / healthy, folder / "changing.usda")
    found = set()

    def note(label, *arguments):
        found.update(_keys(label, json.loads(command(*arguments, cwd=folder).stdout)))

    for file in (faulty, "noisy.usda"):
        note("run", "run", file, "--steps", 2, "--json")
    note("columns", "columns", faulty, "/World/arm/elbow", "--json")
    for prim in _INSPECTED:
        note("inspect", "inspect", faulty, prim, "--json")
    note("check", "check", faulty, "noisy.usda", "gone.usda", "--steps", 2, "--json")
    note("check", "check", faulty, "--steps", 0, "--fix", "fixed.usda", "--json")
    note("sarif", "check", faulty, "gone.usda", "--steps", 0, "--format", "sarif")
    note("explain", "explain", "--json")
    note("explain ID", "explain", "joint-limit-one-sided", "--json")
    note("doctor", "doctor", "--json")
    batch = ("batch", "changing.usda", "gone.usda", "--steps", 20, "--jobs", 1, "--json")
    note("batch", *batch, "--out", "old")
    shutil.copy(folder / faulty, folder / "changing.usda")
    note("batch", *batch, healthy, "--out", "new", "--compare", "old")
    note("merge", "merge", "old", "--out", "merged", "--compare", "new", "--json")
    for stored in ("new/batch.json", "new/changes.json", "merged/changes.json", "new/results.jsonl"):
        for line in (folder / stored).read_text().splitlines():
            found.update(_keys(Path(stored).name, json.loads(line)))
    return sorted(found)


def _keys(path, content):
    if isinstance(content, list):
        for item in content:
            yield from _keys(f"{path}[]", item)
    elif isinstance(content, dict):
        for key, value in content.items():
            is_data = key.startswith("/") or path.rpartition(" > ")[2] in _KEYED_BY_NAME
            below = f"{path} > {'*' if is_data else key}"
            yield below
            yield from _keys(below, value)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        surface = {
            "python": python_names(),
            "options": options(),
            "kit_settings": kit_settings(),
            "finding_ids": finding_ids(),
            "json_keys": json_keys(Path(scratch)),
        }
    print(json.dumps(surface, indent=1))
