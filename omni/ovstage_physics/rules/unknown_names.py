"""Names that ovphysx does not know."""

from collections.abc import Iterator
from difflib import get_close_matches

from pxr import Sdf

from ..contract.components import NEVER_READ, template
from ..lint import repairs
from ..lint.authored_names import AuthoredNames, nearest
from ..lint.comparisons import same
from ..lint.contexts import PrimContext
from ..lint.rule import Hit, Reads, alike, rule
from ..lint.wording import listed, short
from ..model import names
from ..model.finding import Severity
from ..model.names import is_physics_name
from ..model.repair import Opinion, Repair, Verb
from ..populate.codecs import codec_for
from ..populate.kinds import kind_for
from ..populate.schemas import catalog

# Declared by other releases of the PhysX schemas, and read by ovphysx, but never published to it.
_UNPUBLISHED = ("physxConvexGeometry:margin", "physxScene:envIdInBoundsBitCount")


@rule(
    "type-unknown", Severity.ERROR, reads=Reads.USD, among_props=alike, fix="Give the prim a type that ovphysx knows."
)
def type_unknown(prim: PrimContext) -> Iterator[Hit]:
    """A prim's type is misspelt or obsolete.

    USD accepts any name as a type. ovphysx builds nothing for one that it does not know, and logs nothing.
    """
    found = prim.authored
    if found.unknown_type:
        written, meant = found.kind.type_name, found.meant.type_name
        message = f"Nothing is built for this prim, because ovphysx knows no type {written}."
        if meant == written:
            yield Hit(message, names.PRIM_TYPE, severity=Severity.WARNING)
        else:
            repair = repairs.editable(prim, Opinion(prim.path, Verb.RETYPE, meant))
            yield Hit(message, names.PRIM_TYPE, fix=f"Make it a {meant}.", repair=repair)


@rule(
    "api-unknown",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    fix="Replace it with an API that ovphysx knows, or remove it.",
)
def api_unknown(prim: PrimContext) -> Iterator[Hit]:
    """An applied API is misspelt, obsolete, or lacks its instance name.

    USD keeps any name in apiSchemas. Population drops those that the schemas of ovphysx do not have.
    """
    for name, meant in prim.authored.unknown_apis.items():
        schema = catalog().schemas.get(name.partition(":")[0])
        reason = "ovphysx knows no such API"
        if schema and schema.is_applied:
            reason = "it needs an instance name" if schema.is_multiple_apply else "it takes no instance name"
        message = f"{name} has no effect, because {reason}."
        if meant is None:
            yield Hit(message, names.SCHEMAS)
        else:
            swap = (
                Opinion(prim.path, Verb.REMOVE, name),
                *repairs.applied(prim, meant, *prim.authoring.authored_names()),
            )
            severity = Severity.INFO if meant in prim.authored.kind.schemas else None
            yield Hit(
                message,
                names.SCHEMAS,
                severity=severity,
                fix=f"Apply {meant} instead.",
                repair=repairs.editable(prim, *swap),
            )


@rule(
    "attribute-unknown",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    fix="Remove it, or author the attribute that took its place.",
)
def attribute_unknown(prim: PrimContext) -> Iterator[Hit]:
    """An attribute is misspelt or obsolete.

    No schema that ovphysx knows declares the name, so its value never reaches the engine.
    """
    found = prim.authored
    leftovers: dict[bool, list[str]] = {}
    for name, meant in found.unknown.items():
        opinion = prim.authoring.opinion(name)
        if opinion is None or opinion.value == []:
            continue
        if meant is None or name in _UNPUBLISHED or prim.is_authored(meant):
            asks = any(opinion.value) if isinstance(opinion.value, list) else bool(opinion.value)
            if ":" in name:
                leftovers.setdefault(asks and _looks_like_setting(name, found), []).append(name)
            continue
        owner = next(iter(catalog().declaring(meant)), "")
        kind = found.meant if meant in found.meant.properties else kind_for("", (owner,))
        declared = kind.properties.get(meant)
        repair: Repair = ()
        if declared and repairs.is_movable(prim, name) and _shape(opinion.usd_type) == _shape(declared.usd_type):
            value = repairs.assigned(prim.path, meant, opinion.value, declared.usd_type)
            repair = repairs.editable(prim, value, *repairs.blocked(prim, name))
        is_moot = declared and declared.fallback and same(opinion.value, declared.fallback.plain())
        message = f"{name} has no effect, because no schema declares that name."
        yield Hit(message, name, severity=Severity.INFO if is_moot else None, fix=f"Name it {meant}.", repair=repair)
    for is_loss, unread in leftovers.items():
        message = f"The engine never sees {listed(unread)}, which no schema that ovphysx knows declares."
        yield Hit(message, unread[0], severity=None if is_loss else Severity.INFO)


@rule(
    "attribute-type-wrong",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    fix="Author it with the type that its schema declares.",
)
def attribute_type_wrong(prim: PrimContext) -> Iterator[Hit]:
    """A property has a type that cannot be converted to its schema's.

    Numbers of one shape convert. A string for a number, a number for a vector, or an attribute for a relationship
    does not, and the engine takes its default.
    """
    row = prim.stage.wanted_rows.get(prim.path)
    if row is None or not prim.authored.kind.is_physics:
        return
    for name in prim.authored.declared:
        declared, cell = prim.authored.kind.properties.get(name), row.cell(name)
        if declared is None or (cell and (cell.type.ids == "path") == (declared.usd_type == "rel")):
            continue
        opinion = prim.authoring.opinion(name)
        spec = next(iter(prim.usd.GetProperty(name).GetPropertyStack()), None)
        written = str(spec.typeName) if isinstance(spec, Sdf.AttributeSpec) else "rel"
        if (opinion or written != "rel") and written != declared.usd_type and not _is_valueless(spec):
            message = f"{name} has no effect, because it is authored as {written} and must be {declared.usd_type}."
            yield Hit(message, name, fix=f"Author it as {declared.usd_type}.")


@rule(
    "token-unknown",
    Severity.WARNING,
    reads=Reads.USD,
    among_props=alike,
    fix="Use one of the tokens that the attribute allows.",
)
def token_unknown(prim: PrimContext) -> Iterator[Hit]:
    """A token is not one of those that its attribute allows.

    Tokens are case-sensitive. The parser takes its default for one that it does not know, and logs nothing.
    """
    for name in prim.authored.declared:
        declared = prim.authored.kind.properties.get(name)
        if not declared or not declared.allowed_tokens or not isinstance(value := prim.written(name), str):
            continue
        slot = prim.slot(name)
        allowed = slot.column.tokens if slot and slot.column.tokens else declared.allowed_tokens
        if value not in allowed and value not in declared.allowed_tokens:
            instead = f" It uses {prim.parsed(name)}." if slot else ""
            meant = nearest(value, allowed, 0.8)
            repair = repairs.editable(prim, repairs.assigned(prim.path, name, meant, "token")) if meant else ()
            fix = f'Write "{meant}".' if meant else f"Use one of: {', '.join(allowed)}."
            yield Hit(f'{name} is "{value}", which the engine does not know.{instead}', name, fix=fix, repair=repair)


def _shape(usd_type: str) -> object:
    """A key that is equal for types that hold the same values."""
    codec = codec_for(usd_type)
    return (codec.type.lanes, codec.type.is_array, codec.type.ids, codec.type.dtype[:4]) if codec else usd_type


def _looks_like_setting(name: str, found: AuthoredNames) -> bool:
    """Whether an unknown attribute was meant to change the simulation.

    Exporters also keep notes of their own in these namespaces. Where an API is unknown, that is the finding.
    """
    if found.unknown_apis or template(name)[0] in NEVER_READ or name.startswith(("newton:", "state:")):
        return False
    own = {short(declared).lower() for declared in found.meant.properties if is_physics_name(declared)}
    is_alike = name.count(":") == 1 and bool(get_close_matches(short(name).lower(), own, 1, 0.65))
    return is_alike or not name.startswith("physics:")


def _is_valueless(spec: Sdf.PropertySpec | None) -> bool:
    """Whether an attribute is blocked or only declared, and so asks for nothing."""
    if not isinstance(spec, Sdf.AttributeSpec):
        return False
    return not spec.HasInfo("timeSamples") and (spec.default is None or isinstance(spec.default, Sdf.ValueBlock))
