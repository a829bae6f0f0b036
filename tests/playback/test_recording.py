import numpy as np
import pytest
import stages
from commands import command, document
from pxr import Gf, Usd, UsdGeom
from stages import FLOOR, SOLID, placed

pytestmark = pytest.mark.engine

AWKWARD = f"""{FLOOR}
def Xform "parent" {{
    {placed((1, 2, 3), (2, 2, 2), (10, 20, 30))}
    def Cube "outer" ({SOLID}) {{
        {placed((0, 0, 0), (0.5, 0.5, 0.5))}
        def Xform "between" {{
            {placed((5, 0, 1), degrees=(0, 0, 45))}
            def Cube "nested" ({SOLID}) {{ {placed((1, 0, 1), (-0.5, 0.3, 0.4))} }}
        }}
    }}
}}
"""


def test_a_recording_plays_the_run(tmp_path):
    (file := tmp_path / "scene.usda").write_text(stages.usda(AWKWARD))
    bodies = document("run", file, "--steps", 50, "--record", out := tmp_path / "takes/one.usdc")["bodies"]
    assert file.read_text() == stages.usda(AWKWARD)
    source, played = Usd.Stage.Open(str(file)), Usd.Stage.Open(str(out))
    assert (played.GetEndTimeCode(), played.GetTimeCodesPerSecond(), UsdGeom.GetStageUpAxis(played)) == (50, 60, "Z")
    assert len(bodies) == 2
    for path, pose in bodies.items():
        authored, first, last = (
            UsdGeom.Xformable(stage.GetPrimAtPath(path)).ComputeLocalToWorldTransform(time)
            for stage, time in ((source, 0), (played, 0), (played, 50))
        )
        np.testing.assert_allclose(first, authored, atol=1e-4)
        assert list(last.ExtractTranslation()) == pytest.approx(pose["position"], abs=1e-4)
        assert not Gf.IsClose(first, last, 0.1)


def test_a_point_instancer_is_recorded(tmp_path):
    command(
        "run", stages.OVPHYSX / "samples/data/ovstage_output_instancer.usda", "--record", out := tmp_path / "take.usda"
    )
    stage = Usd.Stage.Open(str(out))
    positions = stage.GetPrimAtPath("/World/Instances").GetAttribute("positions")
    assert np.abs(np.array(positions.Get(60)) - np.array(positions.Get(0))).max() > 1
