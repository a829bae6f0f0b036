import csv

import pytest
import stages
from commands import command, document
from pxr import Sdf
from stages import FLOOR, SOLID, placed

pytestmark = [pytest.mark.engine, pytest.mark.slow]

VARIANTS = f"""{FLOOR}
def Sphere "ball" ({SOLID}; variantSets = "size"; variants = {{
    string size = "small"
}}) {{
    {placed((0, 0, 1))}
    variantSet "size" = {{
        "small" {{
            double radius = 0.2
        }}
        "large" {{
            double radius = 0.9
        }}
    }}
}}"""


def test_run_says_what_was_built_and_where():
    result = command("run", stages.EXAMPLE, "--device", "cpu")
    assert result.returncode == 0
    assert (
        result.stdout
        == "Built 6 bodies, 7 shapes, 2 joints and 1 articulation.\nSimulated 60 steps (1 s) on the CPU.\n"
    )


def test_run_as_json(simulate):
    simulation = simulate(stages.EXAMPLE)
    simulation.step(20, dt=0.01)
    result = document("run", stages.EXAMPLE, "--steps", 20, "--dt", 0.01, "--device", "cpu")
    assert (result["steps"], result["device"], result["bodies"]) == (20, "cpu", simulation.bodies())


def test_columns_of_one_prim_spell_infinity_as_text():
    (row,) = document("columns", stages.EXAMPLE, "/World/arm/mount")["prims"].values()
    assert (row["physics:breakForce"], row["physics:localRot0"]) == ("inf", [0, 0, 0, 1])


def test_a_variant_is_selected_without_changing_the_file(tmp_path):
    (file := tmp_path / "ball.usda").write_text(stages.usda(VARIANTS))
    assert document("columns", file, "/ball", "--variant", "/ball{size=large}")["prims"]["/ball"]["radius"] == 0.9
    assert file.read_text() == stages.usda(VARIANTS)
    assert "It has: large, small" in command("run", file, "--variant", "/ball{size=huge}").stderr


def cut_short(suffix):
    def write(file):
        whole = file.with_name(f"whole{suffix}")
        Sdf.Layer.FindOrOpen(str(stages.EXAMPLE)).Export(str(whole))
        file.write_bytes(whole.read_bytes()[:1500])

    return write


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.usda", None, "does not exist"),
        ("folder.usd", lambda file: file.mkdir(), "is not a file"),
        ("empty.usd", b"", "is empty"),
        ("notes.txt", b"buy milk", "is not a USD file"),
        ("noise.usd", bytes(range(256)), "it has no USD header. Export"),
        ("cut.usda", cut_short(".usda"), "cut short"),
        ("cut.usdc", cut_short(".usdc"), "cut short"),
        ("lfs.usd", b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "git lfs pull"),
        ("arm.urdf", b'<?xml version="1.0"?>\n<robot name="arm"/>', "is a URDF"),
        ("arm.usda", b'<mujoco model="arm"/>', "is an MJCF"),
        ("marked.usda", b"\xef\xbb\xbf#usda 1.0\n", "byte-order mark"),
        ("text.usdc", b"#usda 1.0\n", "Rename it to end in .usda"),
    ],
)
def test_bad_input_gets_one_message(tmp_path, name, content, cause):
    file = tmp_path / name
    if content is not None:
        content(file) if callable(content) else file.write_bytes(content)
    result = command("run", file, "--json")
    assert (result.returncode, result.stdout) == (2, "")
    (message,) = result.stderr.splitlines()
    assert str(file) in message and cause in message


@pytest.mark.parametrize("arguments", [("--dt", "0"), ("--dt", "nan"), ("--steps", "-1"), ("--device", "tpu")])
def test_bad_options_exit_with_2(arguments):
    assert command("run", stages.EXAMPLE, *arguments).returncode == 2


@pytest.mark.parametrize("arc", ["references", "payload"])
def test_a_missing_layer_is_named_and_the_rest_runs(tmp_path, arc):
    (file := tmp_path / "scene.usda").write_text(
        stages.usda(f'{VARIANTS}\ndef "tool" ({arc} = @./[bold]tool.usd@) {{}}')
    )
    result = document("run", file)
    assert list(result["bodies"]) == ["/ball"]
    assert ("layer-missing", "/tool") in [(finding["id"], finding["prim"]) for finding in result["findings"]]
    assert "[bold]tool.usd" in "".join(command("run", file).stdout.split())


def test_a_file_name_cannot_drive_the_terminal(tmp_path):
    assert "\\x1b[2Jgone" in command("run", tmp_path / "\x1b[2Jgone.usda").stderr


def test_doctor_runs_a_simulation():
    checks = {check["name"]: check for check in document("doctor")["checks"]}
    assert checks["cpu simulation"]["status"] == checks["ovphysx"]["status"] == "ok"


def test_inspect_at_shows_a_joint_s_load_and_a_body_s_contacts():
    gripper = stages.EXAMPLE.with_name("gripper.usda")
    (axis,) = document("inspect", gripper, "/World/gripper/lift", "--at", "3")["state"]["axes"]
    assert (axis["gravity_effort"], axis["max_effort"]) == pytest.approx((0.7 * 9.81, 40), rel=1e-3)
    assert axis["effort"] == pytest.approx(0.7 * 9.81, rel=0.03) and axis["position"] == pytest.approx(0, abs=1e-3)
    said = command("inspect", stages.EXAMPLE, "/World/crates/bottom", "--at", "3").stdout
    assert "At 3 s" in said and "/World/floor" in said and "presses with" in said


def test_a_trace_has_a_row_for_each_step_and_units_in_its_header(tmp_path):
    for _ in range(2):  # the second replaces the first
        assert command("run", stages.EXAMPLE, "--steps", "90", "--trace", tmp_path / "out.csv").returncode == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    last = {name: float(value) for name, value in rows[-1].items()}
    assert len(rows) == 91 and last["time [s]"] == 1.5 and "/World/arm/elbow effort [N*m]" in last
    assert last["/World/arm/shoulder position [deg]"] == pytest.approx(last["/World/arm/shoulder target [deg]"], abs=3)
    (bare := tmp_path / "bare.usda").write_text(stages.usda(stages.FLOOR))
    result = command("run", bare, "--trace", tmp_path / "none.csv")
    assert result.returncode == 2 and "no joint" in result.stderr and not (tmp_path / "none.csv").exists()
