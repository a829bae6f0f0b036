import pytest
from stages import FLOOR, placed

pytestmark = pytest.mark.engine

TETRAHEDRON = """
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    int[] faceVertexCounts = [3, 3, 3, 3]
    int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 1, 2, 3, 0, 3, 2]
"""
SOURCES = f"""
class Xform "Box" {{
    def Cube "shape" (apiSchemas = ["PhysicsCollisionAPI"]) {{
        double size = 0.5
    }}
}}
class Xform "Nested" {{
    def Xform "inner" (instanceable = true; references = </Box>) {{ {placed((0, 0, -0.25))} }}
}}
class Xform "Rock" {{
    def Mesh "shape" (apiSchemas = ["PhysicsCollisionAPI"]) {{ {TETRAHEDRON} }}
}}
class Xform "Bare" {{
    def Cube "shape" {{
        double size = 0.5
    }}
}}
"""


def body(source, name="body", x=0, apis=""):
    return f"""
    def Xform "{name}" (apiSchemas = ["PhysicsRigidBodyAPI"]) {{
        {placed((x, 0, 1))}
        def Xform "collisions" (instanceable = true; references = </{source}>; apiSchemas = [{apis}]) {{}}
    }}"""


@pytest.mark.parametrize(("source", "rest"), [("Box", 0.25), ("Nested", 0.5), ("Rock", 0)])
@pytest.mark.parametrize(("position", "scale"), [((0, 0, 0), 1), ((3, -2, 0.5), 2)])
def test_a_body_with_an_instanced_collider_lands_on_the_floor(simulate, source, rest, position, scale):
    parent = f'def Xform "parent" {{ {placed(position, [scale] * 3, (0, 0, 30))} {body(source)}\n}}'
    simulation = simulate(FLOOR + SOURCES + parent)
    simulation.step(120)
    assert simulation.bodies()["/parent/body"]["position"] == pytest.approx([*position[:2], rest * scale], abs=0.01)


def test_geometry_is_stored_once(simulate):
    simulation = simulate(FLOOR + SOURCES + "".join(body("Rock", f"b{i}", 3 * i) for i in range(4)))
    (holder,) = [path for path, row in simulation.columns().items() if "points" in row]
    assert holder.startswith("/__Prototype_")
    assert simulation.columns("/b3/collisions/shape")["_protoPath"] == holder
    assert simulation.built().shapes == 5


def test_a_collider_on_the_instance_itself_takes_its_only_child_s_shape(simulate):
    simulation = simulate(FLOOR + SOURCES + body("Bare", apis='"PhysicsCollisionAPI"'))
    simulation.step(90)
    assert simulation.bodies()["/body"]["position"][2] == pytest.approx(0.25, abs=0.01)


def test_a_material_bound_inside_an_instance_holds(simulate):
    simulation = simulate(f"""{FLOOR}
    class Xform "Ball" {{
        def Material "bouncy" (apiSchemas = ["PhysicsMaterialAPI", "PhysxMaterialAPI"]) {{
            float physics:restitution = 1
            uniform token physxMaterial:restitutionCombineMode = "max"
        }}
        def Sphere "shape" (apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"]) {{
            double radius = 0.1
            rel material:binding:physics = </Ball/bouncy>
        }}
    }}{body("Ball")}""")
    simulation.step(50)
    assert simulation.bodies()["/body"]["position"][2] > 0.7


def test_a_collision_group_reaches_into_instances(simulate):
    groups = """
    def PhysicsCollisionGroup "ghosts" {
        rel collection:colliders:includes = </ghost>
        rel physics:filteredGroups = </ground>
    }
    def PhysicsCollisionGroup "ground" {
        rel collection:colliders:includes = </floor>
    }"""
    simulation = simulate(FLOOR + SOURCES + body("Box", "ghost") + body("Box", "solid", 3) + groups)
    simulation.step(60)
    assert simulation.bodies()["/ghost"]["position"][2] < -3
    assert simulation.bodies()["/solid"]["position"][2] == pytest.approx(0.25, abs=0.01)


def test_a_class_that_holds_an_instance_is_not_simulated(simulate):
    simulation = simulate(
        f'{FLOOR}{SOURCES} class "Robot" {{ {body("Box")}\n}}\ndef "one" (references = </Robot>) {{}}'
    )
    assert list(simulation.bodies()) == ["/one/body"]
