"""Pairs of shapes whose filtering or friction differs from MuJoCo's."""

from collections.abc import Collection, Iterator
from itertools import combinations, product
from typing import Any

from ..contract.derived import material_of
from ..contract.friction import combined, combined_friction
from ..lint.contexts import StageContext
from ..lint.repairs import copied, editable, with_value
from ..lint.rule import Hit
from ..lint.wording import number
from ..model import names
from ..model.paths import parent_of
from ..model.repair import Opinion, Repair, Verb
from ..rules import RULES
from .mujoco_parts import Parts, mujoco_module
from .reference import Difference

_COMBINE_MODE, _FRICTIONS = "physxMaterial:frictionCombineMode", ("physics:dynamicFriction", "physics:staticFriction")
_MODES = ("max", "min", "average", "multiply")
_MOST_KINDS = 5  # of surface, for which every choice of modes is tried
_ALIKE = 0.02

Pair = tuple[str, str]


def pair_differences(
    model: Any, parts: Parts, stage: StageContext, theirs: Collection[tuple[int, int]], ours: Collection[Pair]
) -> Iterator[Difference]:
    """`theirs` and `ours` are the pairs that touched in each run."""
    geoms = parts.geoms
    forbidden = [pair for pair in ours if set(pair) <= geoms.keys() and _why_not(model, *map(geoms.__getitem__, pair))]
    if forbidden:
        yield _filtered(model, geoms, stage, min(forbidden))
    touched = {frozenset(pair) for pair in theirs}
    pairs = [pair for pair in combinations(sorted(geoms), 2) if frozenset(map(geoms.get, pair)) in touched]
    wanted = {pair: _friction(model, *map(geoms.__getitem__, pair)) for pair in pairs}
    for pair, friction in wanted.items():
        first, second = (material_of(stage.prim(path)) or "" for path in pair)
        if abs((own := combined_friction(stage, (first, second))[1]) - friction) > _ALIKE * max(friction, own):
            yield _with_frictions(model, geoms, stage, wanted, pair, own)
            return


def _why_not(model: Any, first: int, second: int) -> str:
    """Why MuJoCo does not let two geoms collide. Empty where it does."""
    mujoco = mujoco_module()
    if _explicit(model, first, second) is not None:
        return ""
    if model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_CONTACT.value:
        return "its contacts are disabled"
    types, affinities = model.geom_contype, model.geom_conaffinity
    if not (types[first] & affinities[second] or types[second] & affinities[first]):
        return "their contype and conaffinity do not match"
    low, high = sorted(int(model.geom_bodyid[geom]) for geom in (first, second))
    if (low << 16) + high in model.exclude_signature:
        return "an exclude names their bodies"
    welds = [int(model.body_weldid[body]) for body in (low, high)]
    parents = [int(model.body_weldid[model.body_parentid[weld]]) for weld in welds]
    is_filtered = not model.opt.disableflags & mujoco.mjtDisableBit.mjDSBL_FILTERPARENT.value and all(welds)
    if welds[0] == welds[1] or (is_filtered and (parents[0] == welds[1] or parents[1] == welds[0])):
        return "their bodies are welded, or are parent and child"
    return ""


def _explicit(model: Any, first: int, second: int) -> int | None:
    ends = zip(model.pair_geom1.tolist(), model.pair_geom2.tolist(), strict=True)
    return next((index for index, pair in enumerate(ends) if set(pair) == {first, second}), None)


def _friction(model: Any, first: int, second: int) -> float:
    if (pair := _explicit(model, first, second)) is not None:
        return float(model.pair_friction[pair, 0] * (model.pair_dim[pair] > 1))
    leading = [
        geom for geom in (first, second) if model.geom_priority[geom] == model.geom_priority[[first, second]].max()
    ]
    return float(model.geom_friction[leading, 0].max() * (model.geom_condim[leading].max() > 1))


def _filtered(model: Any, geoms: dict[str, int], stage: StageContext, shown: Pair) -> Difference:
    """It filters every such pair, and not only those that touched. Joints already keep their own bodies apart."""
    others: dict[str, list[str]] = {}
    graph = stage.graph
    for first, second in combinations(sorted(geoms), 2):
        body, other = graph.body_of(first), graph.body_of(second)
        is_joined = body and any(other in graph.bodies_of(joint) for joint in graph.joints_on(body))
        if body != other and ((first, second) in (shown, shown[::-1]) or not is_joined):
            others.setdefault(first, []).extend([second] if _why_not(model, geoms[first], geoms[second]) else [])
    repair: Repair = ()
    for prim in (stage.prim(path) for path, own in others.items() if own):
        targets = [*prim.row.targets(names.FILTERED_PAIRS), *others[prim.path]]
        repair += with_value(prim, names.FILTERED_PAIRS, targets, "rel", "PhysicsFilteredPairsAPI")
    reason = _why_not(model, geoms[shown[0]], geoms[shown[1]])
    message = f"{shown[0]} collides with {shown[1]}, and in MuJoCo it does not: {reason}."
    hit = Hit(message, names.FILTERED_PAIRS, prims=shown, repair=repair, fix="Filter the pair.")
    return Difference.of(RULES["built-differently"].finding(hit), "such pairs filtered")


def _with_frictions(
    model: Any, geoms: dict[str, int], stage: StageContext, wanted: dict[Pair, float], shown: Pair, own: float
) -> Difference:
    """PhysX has no friction for a pair. So each kind of surface gets a value and a mode, to fit the most pairs."""
    kind_of = {
        path: (int(model.geom_priority[geom]), float(model.geom_friction[geom, 0]), int(model.geom_condim[geom]))
        for path, geom in geoms.items()
        if any(path in pair for pair in wanted)
    }
    kinds = sorted(set(kind_of.values()))
    of_kinds = {(kind_of[first], kind_of[second], friction) for (first, second), friction in wanted.items()}
    options = [
        [
            (value, mode)
            for value in dict.fromkeys([kind[1], *(entry[2] for entry in of_kinds if kind in entry)])
            for mode in _MODES
        ]
        for kind in kinds
    ]
    choices = product(
        *(option[: len(option) if len(kinds) < 4 else 2 if len(kinds) <= _MOST_KINDS else 1] for option in options)
    )

    def misfit(choice: tuple[tuple[float, str], ...]) -> float:
        of = dict(zip(kinds, choice, strict=True))
        found = ((of[first], of[second], friction) for first, second, friction in of_kinds)
        return round(sum(abs(combined((a[1], b[1]), a[0], b[0]) - friction) for a, b, friction in found), 6)

    repair: Repair = ()
    for index, (kind, (value, mode)) in enumerate(zip(kinds, min(choices, key=misfit), strict=True)):
        repair += _surface(stage, [path for path in kind_of if kind_of[path] == kind], index, value, mode)
    message = f"The friction between {shown[0]} and {shown[1]} is {number(own)}, and {number(wanted[shown])} in MuJoCo."
    materials = tuple(dict.fromkeys(material_of(stage.prim(path)) or path for path in shown))
    fix = "Author the materials' friction, and their frictionCombineMode."
    hit = Hit(
        f"{message} It goes by priority and condim there.", _FRICTIONS[0], prims=materials, repair=repair, fix=fix
    )
    return Difference.of(RULES["built-differently"].finding(hit), "the frictions as in MuJoCo")


def _surface(stage: StageContext, colliders: list[str], index: int, friction: float, mode: str) -> Repair:
    """Binds the colliders to a material of their own, which keeps the rest of the first one's."""
    first = stage.prim(colliders[0])
    old = material_of(first)
    path = f"{parent_of(old) if old else first.path}/MujocoSurface{index}".replace("//", "/")
    repair = editable(
        stage.prim(old) if old else first,
        Opinion(path, Verb.DEFINE, "Material"),
        *(Opinion(path, Verb.APPLY, api) for api in (names.MATERIAL, "PhysxMaterialAPI")),
        *(Opinion(path, Verb.SET, column, friction, "float") for column in _FRICTIONS),
        Opinion(path, Verb.SET, _COMBINE_MODE, mode, "token"),
    )
    for column in ("physics:restitution", "physics:density"):
        repair += copied(stage.prim(old), column, path) if old and stage.prim(old).is_authored(column) else ()
    for collider in map(stage.prim, colliders):
        repair += with_value(collider, names.PHYSICS_BINDING, [path], "rel", "MaterialBindingAPI")
    return repair
