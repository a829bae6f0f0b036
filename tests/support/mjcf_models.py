"""Small MJCF models, converted by the real converter and judged by the real MuJoCo."""

import subprocess
import sys
from pathlib import Path

import stages

_CONVERT = """
import sys, mujoco_usd_converter
for source in sys.argv[1:]:
    mujoco_usd_converter.Converter(layer_structure=False).convert(source, source.removesuffix(".xml"))
"""


def arm(joint="", actuators='<position joint="hinge" kp="50" kv="3"/>', body="", head=""):
    """A link of 1 kg, held level at 0.2 m."""
    return f"""<mujoco model="model">{head}<option integrator="implicitfast"/><worldbody>
        <body name="post" pos="0 0 1"><geom size=".02"/>
        <body name="arm" {body}><joint name="hinge" axis="0 1 0" damping=".2" {joint}/>
        <geom type="capsule" fromto=".1 0 0 .3 0 0" size=".02" mass="1"/>
        <body name="tip" pos=".5 0 0" {body}><inertial pos="0 0 0" mass="1e-4" diaginertia="1e-6 1e-6 1e-6"/></body>
        </body></body></worldbody><actuator>{actuators}</actuator></mujoco>"""


def converted(folder, models):
    """The source and the USD file of each model, by its name."""
    if not (converter := Path(sys.prefix, "mujoco-usd-converter")).is_dir():
        stages.unavailable("mujoco-usd-converter is not unpacked; `./launch test` does that on Python 3.12")
    sources = {name: folder / f"model{index}.xml" for index, name in enumerate(models)}
    for name, source in sources.items():
        source.write_text(models[name])
    line = [sys.executable, "-S", "-c", _CONVERT, *map(str, sources.values())]
    subprocess.run(line, env={"PYTHONPATH": str(converter)}, check=True, capture_output=True)
    return {name: (source, next(source.with_suffix("").glob("*.usd*"))) for name, source in sources.items()}


def places_in_mujoco(source, seconds):
    import mujoco

    model = mujoco.MjModel.from_xml_path(str(source))
    data = mujoco.MjData(model)
    if model.nkey:
        mujoco.mj_resetDataKeyframe(model, data, 0)
    mujoco.mj_step(model, data, round(seconds / model.opt.timestep))
    mujoco.mj_kinematics(model, data)
    return {model.body(index).name: data.xpos[index].copy() for index in range(1, model.nbody)}
