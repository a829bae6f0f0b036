"""Schema definitions, read from their files and never from the process's registry.

The registry cannot be extended once it has been used, and Isaac Sim fills it with its own PhysX
schemas. Reading the pinned packages' files gives the same rows in every host, and changes nothing in it.
"""

import importlib.util
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from pxr import Plug, Sdf

from ..model.cells import Cell, Origin
from ..model.errors import EngineError
from .codecs import Codec, codec_for

INSTANCE_PLACEHOLDER = "__INSTANCE_NAME__"

# The modules of OpenUSD that ovstage bundles. An API from any other counts as unknown.
_CORE_PLUGINS = (
    *("usd", "usdGeom", "usdShade", "usdLux", "usdSkel", "usdVol", "usdRender"),
    *("usdMedia", "usdProc", "usdRi", "usdSemantics", "usdUI", "usdHydra", "usdMtlx"),
)
_PHYSICS_PLUGIN = "usdPhysics"
_PHYSICS_PACKAGES = {
    "physx_usd_schemas": ("PhysxSchema/resources", "OmniUsdPhysicsDeformableSchema/resources"),
    "newton_usd_schemas": (".",),
}
# Added by OpenUSD releases newer than ovstage's own.
_UNKNOWN_TO_OVSTAGE = frozenset({f"collection:{INSTANCE_PLACEHOLDER}:mode"})
# Newer than the producer, which lists them as applied but does not take them for physics.
_UNKNOWN_TO_PRODUCER = frozenset(
    {
        *("NewtonCurvesDeformableMaterialAPI", "NewtonMPMMaterialAPI", "NewtonMPMSceneAPI"),
        *("NewtonPointsDeformableSimAPI", "NewtonVbdSceneAPI"),
    }
)

_package_folders: list[str] = []


@dataclass(frozen=True, slots=True)
class Property:
    usd_type: str  # "rel" for a relationship
    codec: Codec | None = None
    fallback: Cell | None = None
    allowed_tokens: tuple[str, ...] = ()


class _Module:
    """One plugin's generatedSchema.usda, parsed when it is first needed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @cached_property
    def layer(self) -> Sdf.Layer:
        return Sdf.Layer.OpenAsAnonymous(str(self.folder / "generatedSchema.usda"))


@dataclass(eq=False)
class Schema:
    """A prim type or an API. A multiple-apply API has INSTANCE_PLACEHOLDER in its names."""

    name: str
    kind: str  # plugInfo's schemaKind
    is_physics: bool
    bases: tuple[str, ...]  # C++ class names
    module: _Module

    @property
    def is_multiple_apply(self) -> bool:
        return self.kind == "multipleApplyAPI"

    @property
    def is_applied(self) -> bool:
        return self.kind in ("singleApplyAPI", "multipleApplyAPI")

    @cached_property
    def built_in_apis(self) -> tuple[str, ...]:
        spec = self.module.layer.GetPrimAtPath(f"/{self.name}")
        return tuple(spec.GetInfo("apiSchemas").ApplyOperations([]) or ()) if spec else ()

    @cached_property
    def property_names(self) -> list[str]:
        spec = self.module.layer.GetPrimAtPath(f"/{self.name}")
        declared = spec.properties.keys() if spec else ()
        return [name for name in declared if name not in _UNKNOWN_TO_OVSTAGE]

    @cached_property
    def properties(self) -> dict[str, Property]:
        layer = self.module.layer
        return {name: _property(layer.GetPropertyAtPath(f"/{self.name}.{name}")) for name in self.property_names}


def _property(spec: Sdf.PropertySpec) -> Property:
    if isinstance(spec, Sdf.RelationshipSpec):
        return Property("rel")
    codec = codec_for(str(spec.typeName))
    value = codec.encode(spec.default) if codec and spec.default is not None else None
    fallback = Cell(codec.type, value, Origin.FALLBACK) if codec and value is not None else None
    return Property(str(spec.typeName), codec, fallback, tuple(spec.allowedTokens or ()))


class Catalog:
    """Every schema that NVIDIA's producer knows."""

    def __init__(self) -> None:
        self.schemas: dict[str, Schema] = {}
        self._by_class: dict[str, Schema] = {}
        for folder, types, of_physics in _modules():
            module = _Module(folder)
            for class_name, info in types.items():
                name = info.get("schemaIdentifier") or info.get("alias", {}).get("UsdSchemaBase")
                if name and "schemaKind" in info:
                    is_physics = of_physics and name not in _UNKNOWN_TO_PRODUCER
                    schema = Schema(name, info["schemaKind"], is_physics, tuple(info.get("bases", ())), module)
                    self.schemas[name] = self._by_class[class_name] = schema

    def prim_type(self, name: str) -> Schema | None:
        schema = self.schemas.get(name)
        return schema if schema and schema.kind == "concreteTyped" else None

    def api(self, applied_name: str) -> Schema | None:
        """An applied API's schema.

        None if the name is unknown, or has an instance when it must not, or the other way round.
        """
        name, _, instance = applied_name.partition(":")
        schema = self.schemas.get(name)
        return schema if schema and schema.is_applied and schema.is_multiple_apply == bool(instance) else None

    def ancestry(self, schema: Schema) -> list[Schema]:
        """The type, then its bases."""
        bases = (self._by_class[base] for base in schema.bases if base in self._by_class)
        return [schema, *(ancestor for base in bases for ancestor in self.ancestry(base))]

    def expand(self, applied_names: Iterable[str]) -> dict[str, Schema]:
        """The known APIs among the names, each followed by those that it brings with it."""
        applied: dict[str, Schema] = {}
        for name in applied_names:
            if schema := self.api(name):
                applied[name] = schema
                applied |= self.expand(instantiate(api, name) for api in schema.built_in_apis)
        return applied

    def declaring(self, property_name: str) -> list[str]:
        """The physics types and applied API names that declare the property."""
        exact, templates = self._vocabulary
        found = list(exact.get(property_name, ()))
        for pattern, schema_name in templates.get(property_name.partition(":")[0], ()):
            if match := re.fullmatch(pattern, property_name):
                found.append(f"{schema_name}:{match[1]}")
        return found

    @cached_property
    def _vocabulary(self) -> tuple[dict[str, list[str]], dict[str, list[tuple[str, str]]]]:
        exact: dict[str, list[str]] = {}
        templates: dict[str, list[tuple[str, str]]] = {}
        for schema in self.schemas.values():
            if not schema.is_physics:
                continue
            for name in self._own_names(schema):
                if INSTANCE_PLACEHOLDER in name:
                    pattern = re.escape(name).replace(INSTANCE_PLACEHOLDER, "(.+)")
                    templates.setdefault(name.partition(":")[0], []).append((pattern, schema.name))
                else:
                    exact.setdefault(name, []).append(schema.name)
        return exact, templates

    def _own_names(self, schema: Schema) -> list[str]:
        """Its properties and those of its collections, less what it inherits from UsdGeom."""
        inherited = {name for base in self.ancestry(schema) if not base.is_physics for name in base.property_names}
        collections = {name: api for name, api in self.expand(schema.built_in_apis).items() if not api.is_physics}
        return [
            *(name for name in schema.property_names if name not in inherited),
            *(instantiate(name, applied) for applied, api in collections.items() for name in api.property_names),
        ]


def instantiate(template: str, applied_name: str) -> str:
    return template.replace(INSTANCE_PLACEHOLDER, applied_name.partition(":")[2])


@cache
def catalog() -> Catalog:
    return Catalog()


def _modules() -> Iterator[tuple[Path, dict[str, Any], bool]]:
    for name in (*_CORE_PLUGINS, _PHYSICS_PLUGIN):
        if plugin := Plug.Registry().GetPluginWithName(name):
            yield Path(plugin.resourcePath), plugin.metadata.get("Types", {}), name == _PHYSICS_PLUGIN
    for folder in physics_schema_folders():
        text = re.sub(r"(?m)^\s*#.*$", "", (folder / "plugInfo.json").read_text(encoding="utf-8"))
        yield folder, json.loads(text)["Plugins"][0]["Info"]["Types"], True


def look_for_schemas_in(folders: Iterable[str]) -> None:
    """Adds places to look, for a host such as Isaac Sim whose own interpreter lacks the schema packages."""
    _package_folders[:] = folders
    importlib.invalidate_caches()


def physics_schema_folders() -> list[Path]:
    """The folders of the schema files. Importing their packages would register them with the host's USD."""
    folders = []
    for package, subfolders in _PHYSICS_PACKAGES.items():
        spec = PathFinder.find_spec(package, _package_folders) or importlib.util.find_spec(package)
        if spec is None or not spec.submodule_search_locations:
            wanted = package.replace("_", "-")
            raise EngineError(
                f"The package {wanted} is not installed. `ovstage-physics doctor` says how to install it."
            )
        folders += [Path(spec.submodule_search_locations[0], subfolder) for subfolder in subfolders]
    return folders
