"""Tiny stages on which to try an engine."""

from pxr import Usd

_SOLID = '"PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI", "MaterialBindingAPI"'
_START = """#usda 1.0
(
    metersPerUnit = 1
    upAxis = "Z"
)
def PhysicsScene "scene" {}
def Plane "floor" (apiSchemas = ["PhysicsCollisionAPI"]) {}
"""

Point = tuple[float, float, float]


def stage_of(*prims: str) -> Usd.Stage:
    """A stage in metres, with a floor."""
    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().ImportFromString("\n".join([_START, *prims]))
    return stage


def box(name: str, at: Point, more: str = "") -> str:
    """A body of 1 kg, 0.2 m wide."""
    return f"""
    def Cube "{name}" (apiSchemas = [{_SOLID}]) {{
        double size = 0.2
        float physics:mass = 1
        double3 xformOp:translate = {at}
        uniform token[] xformOpOrder = ["xformOp:translate"]
        {more}
    }}"""


def arm(name: str, y: float, stiffness: float) -> str:
    """An articulation whose `hinge` drives its `hand` to 20 degrees below the level, and stops it at 60."""
    return f"""
    def Xform "{name}" (apiSchemas = ["PhysicsArticulationRootAPI"]) {{
        {box("base", (0, y, 1))}
        {box("hand", (0.5, y, 1))}
        def PhysicsFixedJoint "anchor" {{
            rel physics:body1 = </{name}/base>
            point3f physics:localPos0 = (0, {y}, 1)
        }}
        def PhysicsRevoluteJoint "hinge" (apiSchemas = ["PhysicsDriveAPI:angular"]) {{
            rel physics:body0 = </{name}/base>
            rel physics:body1 = </{name}/hand>
            uniform token physics:axis = "Y"
            point3f physics:localPos1 = (-0.5, 0, 0)
            float physics:lowerLimit = -60
            float physics:upperLimit = 60
            float drive:angular:physics:stiffness = {stiffness}
            float drive:angular:physics:damping = {stiffness / 10 + 0.02}
            float drive:angular:physics:targetPosition = 20
        }}
    }}"""
