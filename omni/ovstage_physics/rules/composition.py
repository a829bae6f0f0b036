"""Physics that composition leaves out."""

from collections.abc import Iterator

from pxr import Sdf

from ..lint import repairs
from ..lint.contexts import PrimContext, StageContext
from ..lint.rule import Hit, Reads, Trait, rule
from ..lint.wording import listed, without_effect
from ..model import names
from ..model.finding import Severity
from ..model.names import is_physics_name
from ..model.repair import Opinion, Verb
from ..usd.layer_arcs import arcs_of, local_layer, specs_from, target_of
from ..usd.open_stage import why_unreadable

_DIMENSIONS = ("size", "radius", "height", "axis", "points", "xformOp:")
_SIMULATED = frozenset({names.RIGID_BODY, names.COLLIDER})


@rule(
    "opinion-inside-instance",
    Severity.WARNING,
    reads=Reads.USD,
    on=[Trait.INSTANCE],
    fix="Set instanceable = false on this prim, or make the change in the asset that it references.",
)
def opinion_inside_instance(prim: PrimContext) -> Iterator[Hit]:
    """An override below an instanceable prim is discarded.

    All instances share one prototype, so USD ignores what a layer says about the prims inside any one of them.
    """
    lost = [
        opinion
        for spec in prim.usd.GetPrimStack()
        for child in spec.nameChildren
        if not ((proxy := prim.usd.GetChild(child.name)) and child in proxy.GetPrimStack())
        for opinion in _discarded(prim, child, f"{prim.path}/{child.name}")
    ]
    if lost:
        what = without_effect((f"{name} on {path}" for path, name in lost), 3)
        message = f"{what}, because USD discards opinions inside an instance."
        yield Hit(message, repair=repairs.editable(prim, Opinion(prim.path, Verb.UNINSTANCE)))


@rule(
    "physics-in-unselected-variant",
    Severity.WARNING,
    reads=Reads.USD,
    on=[Trait.WITH_VARIANTS],
    fix="Select the variant that you mean. To try one, pass --variant.",
)
def physics_in_unselected_variant(prim: PrimContext) -> Iterator[Hit]:
    """A prim's physics is in a variant that is not selected.

    The set has no selection, or names a variant that does not exist, or one that leaves the prim without physics.
    """
    sets = prim.usd.GetVariantSets()
    for name in sets.GetNames():
        choices, selected = sets.GetVariantSet(name).GetVariantNames(), sets.GetVariantSelection(name)
        is_chosen = selected in choices
        if is_chosen and _is_simulated(prim):
            continue
        specs = (spec.variantSets[name] for spec in prim.usd.GetPrimStack() if name in spec.variantSets)
        variants = (variant for variant_set in specs for variant in variant_set.variantList)
        physical = sorted({variant.name for variant in variants if _holds_physics(variant.primSpec, set())})
        if not physical or selected in physical:
            continue
        state = f"is set to {selected}{'' if is_chosen else ', which it lacks'}" if selected else "has no selection"
        message = f"The physics in {listed(physical)} is not simulated, because the variant set {name} {state}."
        if len(physical) == 1 and not is_chosen:
            repair = repairs.editable(prim, Opinion(prim.path, Verb.SELECT, name, physical[0]))
            yield Hit(message, fix=f"Select {physical[0]}.", repair=repair)
        else:
            yield Hit(message)


@rule("payload-unloaded", Severity.WARNING, reads=Reads.USD, on=[Trait.DORMANT], fix="Load the prim.")
def payload_unloaded(prim: PrimContext) -> Iterator[Hit]:
    """A payload that holds physics is not loaded.

    Nothing at or below an unloaded prim is simulated.
    """
    if not prim.usd.IsLoaded() and any(_holds_physics(spec, set()) for spec in prim.usd.GetPrimStack()):
        yield Hit("The physics in this prim is not simulated, because its payload is not loaded.")


@rule(
    "override-without-prim",
    Severity.WARNING,
    reads=Reads.USD,
    on=[Trait.DORMANT],
    fix="Rename the over to match the prim that it is for, or make it a def.",
)
def override_without_prim(prim: PrimContext) -> Iterator[Hit]:
    """Physics is authored on an over that nothing defines.

    This is what is left when the prim that it was written for is renamed or removed.
    """
    if prim.usd.IsDefined():
        return
    specs = [below for spec in prim.usd.GetPrimStack() for below in specs_from(spec)]
    # Importers keep the sources of their references under an over.
    is_library = any(spec.specifier != Sdf.SpecifierOver or spec.hasReferences for spec in specs)
    is_source = prim.usd.GetParent().IsPseudoRoot() and any(spec.typeName for spec in specs)
    if not is_library and not is_source and (lost := [name for spec in specs for name in _physics_names(spec)]):
        yield Hit(f"{without_effect(lost)}, because this prim is an over that nothing defines.")


@rule(
    "layer-missing",
    Severity.WARNING,
    reads=Reads.STAGE,
    fix="Put the file there, or correct the reference, payload or sublayer that names it.",
)
def layer_missing(stage: StageContext) -> Iterator[Hit]:
    """A file that the stage refers to cannot be opened.

    USD composes the rest, so whatever the file holds is missing.
    """
    for _, prims, layer in stage.composition_errors:
        if layer and (cause := why_unreadable(layer)):
            yield Hit(f"{layer} is not simulated.", fix=f"It {cause}", prims=prims)
        elif layer:
            yield Hit(f"{layer} could not be opened, so whatever it holds is not simulated.", prims=prims)


@rule(
    "composition-error",
    Severity.WARNING,
    reads=Reads.STAGE,
    fix="Correct the reference, payload or sublayer that it names.",
)
def composition_error(stage: StageContext) -> Iterator[Hit]:
    """USD could not compose a part of the stage.

    A reference names a prim that its file lacks, or arcs form a cycle. USD leaves that arc out.
    """
    for text, prims, layer in stage.composition_errors:
        if not layer:
            yield Hit(f"Part of the stage is missing, because USD could not compose it: {text}", prims=prims)


def _discarded(instance: PrimContext, spec: Sdf.PrimSpec, path: str) -> Iterator[tuple[str, str]]:
    """The opinions that would have changed the simulation."""
    proxy, has_row = instance.usd.GetPrimAtPath(path), path in instance.stage.rows
    applied = proxy.GetPrimTypeInfo().GetAppliedAPISchemas() if proxy else ()
    apis = spec.GetInfo("apiSchemas")
    changed = set(applied).symmetric_difference(apis.ApplyOperations(list(applied)) or ())
    yield from ((path, name) for name in sorted(changed) if is_physics_name(name))
    if has_row and not spec.active:
        yield path, "active = false"
    if not proxy and is_physics_name(spec.typeName):
        yield path, spec.typeName
    for usd_property in spec.properties:
        matters = is_physics_name(usd_property.name) or (has_row and usd_property.name.startswith(_DIMENSIONS))
        composed = (
            proxy.GetAttribute(usd_property.name) if proxy and isinstance(usd_property, Sdf.AttributeSpec) else None
        )
        if matters and not (composed and composed.Get() == usd_property.default):
            yield path, usd_property.name
    for child in spec.nameChildren:
        yield from _discarded(instance, child, f"{path}/{child.name}")


def _is_simulated(prim: PrimContext) -> bool:
    rows = prim.stage.rows
    return any(not _SIMULATED.isdisjoint(rows[path].schemas) for path in rows.tree.under(prim.path))


def _holds_physics(root: Sdf.PrimSpec, seen: set[tuple[str, str]]) -> bool:
    """Follows references, payloads and their sublayers, without composing anything."""
    for spec in specs_from(root):
        if any(_physics_names(spec)):
            return True
        for arc in arcs_of(spec):
            layer = local_layer(spec.layer.ComputeAbsolutePath(arc.asset)) if arc.asset else spec.layer
            if layer and (key := (layer.identifier, arc.prim.pathString)) not in seen:
                seen.add(key)
                if _holds_physics(target_of(arc, layer) or layer.pseudoRoot, seen):
                    return True
    return False


def _physics_names(spec: Sdf.PrimSpec) -> Iterator[str]:
    apis = spec.GetInfo("apiSchemas").ApplyOperations([]) if spec.HasInfo("apiSchemas") else ()
    return filter(
        is_physics_name, (spec.typeName, *(apis or ()), *(usd_property.name for usd_property in spec.properties))
    )
