"""Against the real MuJoCo, on models from the real converter."""

import numpy as np
import pytest
import stages
from mjcf_models import arm, converted, places_in_mujoco

from omni.ovstage_physics import InputError, apply_repair, compare, open_stage

pytestmark = [pytest.mark.engine, pytest.mark.slow]


def block(geom="", floor="", option=""):
    """It lies on a slope of 27 degrees."""
    return f"""<mujoco><option integrator="implicitfast" timestep=".004" {option}/><worldbody>
        <body euler="0 27 0"><geom name="slope" type="box" size="9 1 .1" pos="0 0 -.1" {floor}/></body>
        <body name="block" euler="0 27 0" pos=".0091 0 .0178"><freejoint/>
        <geom type="box" size=".1 .1 .02" {geom}/></body></worldbody></mujoco>"""


# Each model, and words of the cause that it must get.
MODELS = {
    "priority": (block('friction=".3" priority="1"'), "friction"),
    "no friction by condim": (block('condim="1"', 'condim="1"'), "friction between"),
    "ghost": (block('contype="2" conaffinity="2"'), "contype"),
    "spring": (arm('stiffness="50" springref="-40"'), "mjc:stiffness"),
    "empty tool": (
        arm().replace('<body name="tip"', '<body name="tool" pos="1 0 0"/><body name="tip"'),
        "mass is 1 kg",
    ),
    "keyframe": (arm().replace("</mujoco>", '<keyframe><key qpos="-.6" ctrl="-.5"/></keyframe></mujoco>'), "target"),
    "control": (block(), None),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return converted(tmp_path_factory.mktemp("mjcf"), {name: model for name, (model, _) in MODELS.items()})


def editable(file):
    (stage := open_stage(file)).SetEditTarget(stage.GetSessionLayer())
    return stage


def causes(result):
    return [finding for finding in result.findings if finding.confirmed_by]


@pytest.mark.parametrize("name", MODELS)
def test_the_cause_is_named_and_its_repair_closes_the_gap(name, models, simulate):
    (source, file), words = models[name], MODELS[name][1]
    result = compare(stage := editable(file), source)
    assert result.agrees == (not words) and "motion-differs" not in [one.id for one in result.findings]
    assert not words or any(words in finding.message for finding in causes(result))
    apply_repair(stage, result.repair)
    (sim := simulate(stage)).step(120)
    ours = {path.rpartition("/")[2]: pose["position"] for path, pose in sim.bodies().items()}
    wanted = places_in_mujoco(source, 2)
    for body in ours.keys() & wanted.keys():
        assert np.linalg.norm(ours[body] - wanted[body]) < 0.02 + 0.03 * np.linalg.norm(wanted[body])


def test_what_has_no_partner_is_listed_and_a_wrong_source_is_refused(models, tmp_path):
    source, file = models["spring"]
    (renamed := tmp_path / "renamed.xml").write_text(source.read_text().replace('"tip"', '"nose"'))
    (alone,) = (one for one in compare(file, renamed, budget=0).findings if one.id == "not-compared")
    assert alone.message == "Only the stage has tip. Only renamed.xml has nose."
    with pytest.raises(InputError, match="no body of such a name"):
        compare(file, models["ghost"][0])
    renamed.write_text("<mujoco><worldbody><oops/></worldbody></mujoco>")
    with pytest.raises(InputError, match=r"cannot load .*renamed\.xml"):
        compare(file, renamed)


def test_the_go2_gets_its_feet_s_mass_and_friction_and_then_trots_as_far(simulate):
    folder = stages.shared("mjcf/go2")
    result = compare(stage := editable(folder / "go2.usda"), folder / "go2.xml", commands=folder / "trot.csv")
    assert {"physics:mass", "physxMaterial:frictionCombineMode"} <= {one.column for one in causes(result)}
    apply_repair(stage, result.repair)
    rows, sim = np.genfromtxt(folder / "trot.csv", delimiter=",", names=True, deletechars=""), simulate(stage)
    dog = sim.articulations(joints=[name.partition(".")[0] for name in rows.dtype.names[1:]])
    for _, *targets in rows:
        dog.set_position_targets(targets)
        sim.step(10, dt=0.002)
    assert np.linalg.norm(dog.root_poses()[0, :3] - (0.426, -0.017, 0.207)) < 0.15
