"""How the time to inspect one prim, and to find a stage's findings, grows with the stage.

Run: python benchmarks/inspect_prim.py
"""

import statistics
import time
from functools import partial

from pxr import Usd

from omni.ovstage_physics import Simulation

SIZES = (100, 10_000)
PRIMS = ("/World/g0/b0", "/World/hinge", "/World/scene")


def stage_of(bodies):
    def body(index):
        return f"""def Cube "b{index % 100}" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {{
            double3 xformOp:translate = ({index % 100 * 3}, {index // 100 * 3}, 1)
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }}\n"""

    groups = "".join(
        f'def Xform "g{start // 100}" {{\n{"".join(map(body, range(start, start + 100)))}}}\n'
        for start in range(0, bodies, 100)
    )
    stage = Usd.Stage.CreateInMemory()
    stage.GetRootLayer().ImportFromString(f"""#usda 1.0
        def Xform "World" {{
            def PhysicsScene "scene" {{}}
            def PhysicsRevoluteJoint "hinge" {{ rel physics:body1 = </World/g0/b0>\n}}
            {groups}
        }}""")
    return stage


def milliseconds(action, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def measure(bodies):
    with Simulation(stage_of(bodies), device="cpu") as simulation:
        simulation.step()
        found = {f"inspect {path}": milliseconds(partial(simulation.inspect, path), 31) for path in PRIMS}
        return found | {
            "findings, first": milliseconds(simulation.findings),
            "findings, again": milliseconds(simulation.findings, 5),
        }


def main():
    small, large = map(measure, SIZES)
    print(f"{'ms':<24}{SIZES[0]:>10,}{SIZES[1]:>10,}{'ratio':>8}")
    for name in small:
        print(f"{name:<24}{small[name]:>10.1f}{large[name]:>10.1f}{large[name] / small[name]:>8.1f}")


if __name__ == "__main__":
    main()
