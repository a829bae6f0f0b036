import json
import signal
import subprocess
import sys

import pytest
import stages
from stages import SOLID, placed

pytestmark = [pytest.mark.engine, pytest.mark.slow]


def ball(extra=""):
    return stages.usda(f'def Sphere "ball" ({SOLID}) {{ {placed((0, 0, 5))}\n{extra}\n}}')


def test_saved_edits_apply_and_a_broken_save_is_survived(tmp_path):
    (part := tmp_path / "part.usda").write_text(ball())
    (scene := tmp_path / "scene.usda").write_text(
        stages.usda(stages.FLOOR + 'def "a" (references = @part.usda@</ball>) {}')
    )
    line = [sys.executable, "-m", "omni.ovstage_physics", "run", scene, "--watch", "--json", "--steps", "3600"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:

        def wait_for(words):
            assert any(words in said for said in process.stderr), words

        wait_for("Watching")
        part.write_text(ball()[:-9])
        wait_for("last good version")
        part.write_text(ball("double radius = 0.5\nbool physics:kinematicEnabled = true"))
        wait_for("/a (physics:kinematicEnabled, radius): rebuild-body")
        process.send_signal(signal.SIGINT)
        result = json.loads(process.stdout.read())
    assert process.returncode == 0
    assert 0 < result["steps"] < 3600 and result["bodies"]["/a"]["position"][2] < 5


@pytest.mark.parametrize("at_first", [None, "#usda 1.0\ndef {"], ids=["missing", "broken"])
@pytest.mark.parametrize("arc", ['def "a" (references = @./part.usda@</ball>) {}', "(\nsubLayers = [@part.usda@]\n)"])
def test_a_layer_that_turns_up_later_is_taken_in(tmp_path, arc, at_first):
    (scene := tmp_path / "scene.usda").write_text(f"#usda 1.0\n{arc}\n")
    if at_first:
        (tmp_path / "part.usda").write_text(at_first)
    line = [sys.executable, "-m", "omni.ovstage_physics", "run", scene, "--watch", "--json", "--steps", "1200"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        for words in ("[layer-missing]", "Watching"):
            assert any(words in said for said in process.stderr), words
        (tmp_path / "part.usda").write_text(ball())
        assert any("(added)" in said for said in process.stderr)
        process.terminate()
        assert json.loads(process.stdout.read())["built"]["bodies"] == 1
