"""Stages of any size for the benchmarks. Z is up, the unit is the metre, and every run makes the same."""

import random
from pathlib import Path

import numpy as np
from pxr import Sdf, UsdGeom, UsdPhysics, Vt

SHAPES = [
    ("Capsule", "double radius = 0.1\ndouble height = 0.3"),
    ("Cube", "double size = 0.4"),
    ("Sphere", "double radius = 0.2"),
]
HULL = 'uniform token physics:approximation = "convexHull"\n'
GROUND = 'def PhysicsScene "scene" {}\ndef Plane "ground" (apiSchemas = ["PhysicsCollisionAPI"]) {}\n'


def placed(x, y, z):
    return f"""
    double3 xformOp:translate = ({x}, {y}, {z})
    quatf xformOp:orient = (1, 0, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient"]
    """


def save(folder: Path, name: str, world: str, classes: str = "", meshes: dict[str, int] | None = None) -> Path:
    """`meshes` has the path of each Mesh to fill, and how many points it gets along each side."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    header = '#usda 1.0\n(\nmetersPerUnit = 1\nupAxis = "Z"\n)'
    layer.ImportFromString(f'{header}\n{classes}\ndef Xform "World" {{\n{GROUND}{world}\n}}')
    for seed, (path, side) in enumerate((meshes or {}).items()):
        fill_with_rock(layer.GetPrimAtPath(path), side, seed)
    layer.Export(str(file := folder / f"{name}.usdc"))
    return file


def fill_with_rock(mesh, side, seed):
    """A rough ball of quads. No two are alike, so a file cannot store their arrays once."""
    side += seed % 7
    tilt, turn = np.meshgrid(np.linspace(0.05, 3.09, side), np.linspace(0, 6.28, side), indexing="ij")
    directions = np.stack([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)], axis=-1)
    points = directions.reshape(-1, 3) * np.random.default_rng(seed).uniform(0.18, 0.2, (side * side, 1))
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    for name, usd_type, value in (
        ("points", "point3f[]", Vt.Vec3fArray.FromNumpy(points)),
        ("faceVertexCounts", "int[]", Vt.IntArray.FromNumpy(np.full(len(corners), 4))),
        ("faceVertexIndices", "int[]", Vt.IntArray.FromNumpy((corners + np.array([0, side, side + 1, 1])).ravel())),
    ):
        Sdf.AttributeSpec(mesh, name, Sdf.ValueTypeNames.Find(usd_type)).default = value


def props(folder: Path, count: int) -> Path:
    """Free bodies of three shapes and eight materials, a hundred to a group: /World/g0/b0 and so on."""
    rng = random.Random(0)
    apis = '["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI", "MaterialBindingAPI"]'

    def body(slot):
        shape, size = rng.choice(SHAPES)
        return f"""def {shape} "b{slot}" (apiSchemas = {apis}) {{
            {placed(slot % 10, slot // 10, rng.uniform(0.5, 2))}{size}
            float physics:mass = {rng.uniform(0.5, 5)}
            rel material:binding:physics = </World/m{rng.randrange(8)}>
        }}\n"""

    materials = (
        f'def Material "m{index}" (apiSchemas = ["PhysicsMaterialAPI"]) {{\n'
        f"float physics:staticFriction = {0.2 + index / 10}\nfloat physics:dynamicFriction = {0.1 + index / 10}\n}}\n"
        for index in range(8)
    )
    groups = (
        f'def Xform "g{group}" {{ {placed(group % 32 * 12, group // 32 * 12, 0)}'
        f"{''.join(map(body, range(min(100, count - 100 * group))))}}}\n"
        for group in range(-(-count // 100))
    )
    return save(folder, f"props{count}", "".join([*materials, *groups]))


def robots(folder: Path, count: int) -> Path:
    """References to one chain of 13 links and 12 driven hinges."""
    links = "".join(
        f"""def Xform "link{index}" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]) {{
            {placed(0.3 * index, 0, 0.5)}float physics:mass = 1
            def Sphere "collider" (apiSchemas = ["PhysicsCollisionAPI"]) {{\ndouble radius = 0.1\n}}
            def Cube "visual" {{}}
        }}\n"""
        for index in range(13)
    )
    joints = "".join(
        f"""def PhysicsRevoluteJoint "joint{index}" (apiSchemas = ["PhysicsDriveAPI:angular"]) {{
            rel physics:body0 = </Robot/link{index - 1}>
            rel physics:body1 = </Robot/link{index}>
            token physics:axis = "Y"
            point3f physics:localPos0 = (0.3, 0, 0)
            float physics:lowerLimit = -45
            float physics:upperLimit = 45
            float drive:angular:physics:stiffness = 100
            float drive:angular:physics:damping = 10
        }}\n"""
        for index in range(1, 13)
    )
    apis = '["PhysicsArticulationRootAPI", "PhysxArticulationAPI"]'
    source = f'class Xform "Robot" (apiSchemas = {apis}) {{\n{links}{joints}}}'
    clones = (
        f'def Xform "env{n}" (references = </Robot>) {{ {placed(n % 64 * 5, n // 64 * 2, 0)}}}\n' for n in range(count)
    )
    return save(folder, f"robots{count}", "".join(clones), source)


def meshes(folder: Path, count: int) -> Path:
    """Free bodies, each a mesh of about 10,000 points of its own."""
    apis = '["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"]'
    rocks = (
        f'def Mesh "rock{n}" (apiSchemas = {apis}) {{ {placed(n % 32, n // 32, 1)}{HULL}}}\n' for n in range(count)
    )
    return save(folder, f"meshes{count}", "".join(rocks), meshes={f"/World/rock{n}": 97 for n in range(count)})


def instances(folder: Path, count: int) -> Path:
    """Free bodies that are instances of eight prototypes, each with a mesh collider, a box and a visual."""
    sources = (
        f"""class Xform "Part{index}" {{
            def Mesh "hull" (apiSchemas = ["PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"]) {{\n{HULL}}}
            def Cube "foot" (apiSchemas = ["PhysicsCollisionAPI"]) {{ {placed(0, 0, -0.2)}double size = 0.2\n}}
            def Sphere "visual" {{}}
        }}\n"""
        for index in range(8)
    )
    bodies = (
        f"""def Xform "part{n}" (
            apiSchemas = ["PhysicsRigidBodyAPI"]\ninstanceable = true\nreferences = </Part{n % 8}>
        ) {{ {placed(n % 100, n // 100, 1)}}}\n"""
        for n in range(count)
    )
    hulls = {f"/Part{index}/hull": 20 for index in range(8)}
    return save(folder, f"instances{count}", "".join(bodies), "".join(sources), hulls)


def add_ring(stage, index, sides=24):
    """A concave body, which has to be decomposed."""
    around, across = np.meshgrid(*[np.linspace(0, 2 * np.pi, sides, endpoint=False)] * 2, indexing="ij")
    reach = 0.5 + (0.1 + index / 200) * np.cos(across)
    points = np.dstack([reach * np.cos(around), reach * np.sin(around), 0.1 * np.sin(across)])
    grid = np.arange(sides * sides).reshape(sides, sides)
    quads = np.dstack([np.roll(grid, shift, (0, 1)) for shift in ((0, 0), (-1, 0), (-1, -1), (0, -1))])
    ring = UsdGeom.Mesh.Define(stage, f"/World/ring{index}")
    ring.CreatePointsAttr(points.reshape(-1, 3))
    ring.CreateFaceVertexCountsAttr([4] * grid.size)
    ring.CreateFaceVertexIndicesAttr(quads.ravel().tolist())
    ring.AddTranslateOp().Set((2 * index, -20, 1))
    for api in (UsdPhysics.RigidBodyAPI, UsdPhysics.CollisionAPI):
        api.Apply(ring.GetPrim())
    UsdPhysics.MeshCollisionAPI.Apply(ring.GetPrim()).CreateApproximationAttr("convexDecomposition")
