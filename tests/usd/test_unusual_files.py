"""Files as users really have them."""

import ctypes
import locale
import os
import resource
import subprocess

import pytest
import stages
from commands import command
from pxr import Sdf, UsdUtils
from stages import FLOOR, SOLID, placed

from omni.ovstage_physics import InputError, Simulation, open_stage

pytestmark = pytest.mark.engine

BALL = f'def Sphere "ball" ({SOLID}) {{ {placed((0, 0, 1))} double radius = 0.25\n}}'
SCENE = stages.usda(FLOOR + BALL)


def referring_to(asset):
    return stages.usda(f'{FLOOR} def "ball" (references = @{asset}@</ball>) {{}}')


def written(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())
    return file


def packaged(folder):
    written(folder / "part.usda", SCENE)
    UsdUtils.CreateNewUsdzPackage(
        str(written(folder / "scene.usda", referring_to("./part.usda"))), str(folder / "a.usdz")
    )
    (folder / "part.usda").unlink()
    return folder / "a.usdz"


def with_part(part, asset):
    def make(folder):
        written(folder / part, SCENE)
        return written(folder / "scene.usda", referring_to(asset))

    return make


def read_only(folder):
    (file := written(folder / "locked/scene.usda", SCENE)).chmod(0o444)
    file.parent.chmod(0o555)
    return file


def linked(folder):
    (folder / "link").symlink_to(with_part("part.usda", "./part.usda")(folder / "real").parent)
    return folder / "link/scene.usda"


def linked_file(folder):
    (folder / "link.usda").symlink_to(with_part("part.usda", "./part.usda")(folder / "real"))
    return folder / "link.usda"


FORMS = {
    "CRLF": lambda folder: written(folder / "a.usda", SCENE.replace("\n", "\r\n")),
    "upper-case extension": lambda folder: written(folder / "A.USDA", SCENE),
    "text named .usd": lambda folder: written(folder / "a.usd", SCENE),
    "usdz": packaged,
    "accents and spaces": with_part("pièces détachées/la boule.usda", "./pièces détachées/la boule.usda"),
    "read-only folder": read_only,
    "linked folder": linked,
    "linked file": linked_file,
}


def rest_height(simulation, axis=2):
    simulation.step(60)
    return simulation.bodies()["/ball"]["position"][axis]


@pytest.mark.parametrize("form", FORMS)
def test_the_ball_lands_whatever_the_form(simulate, tmp_path, form):
    """None of these stages has a default prim."""
    assert rest_height(simulate(FORMS[form](tmp_path))) == pytest.approx(0.25, abs=0.01)


def test_centimetres_with_y_up(simulate):
    prims = (
        (FLOOR + BALL)
        .replace("(0, 0, 1)", "(0, 100, 0)")
        .replace("0.25", "25")
        .replace('API"]) {}', 'API"]) {\nuniform token axis = "Y"\n}')
    )
    assert rest_height(simulate(stages.in_memory(prims, meters_per_unit=0.01, up_axis="Y")), axis=1) == pytest.approx(
        25, abs=1
    )


def test_a_decimal_comma_locale(simulate, tmp_path, monkeypatch):
    if subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], capture_output=True
    ).returncode:
        stages.unavailable("the locale sources are not installed: apt install locales")
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    earlier = locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
        assert locale.localeconv()["decimal_point"] == ","
        assert rest_height(simulate(written(tmp_path / "a.usda", SCENE))) == pytest.approx(0.25, abs=0.01)
    finally:
        locale.setlocale(locale.LC_ALL, earlier)


@pytest.mark.parametrize(
    ("asset", "content", "said"),
    [
        ("./part.usda", "\ufeff" + SCENE, "byte-order mark"),
        ("./part.usda", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (r".\parts\ball.usda", SCENE, "backslashes"),
        ("omniverse://server.invalid/part.usd", None, "server.invalid/part.usd"),
        ("https://server.invalid/part.usd", None, "server.invalid/part.usd"),
    ],
)
def test_a_layer_that_cannot_be_read_is_named_with_its_cause(simulate, tmp_path, asset, content, said):
    if content:
        written(tmp_path / asset.replace("\\", "/"), content)
    findings = simulate(written(tmp_path / "scene.usda", referring_to(asset))).findings()
    assert [said in each.message + each.fix for each in findings if each.id == "layer-missing"] == [True]


def bound_by_permissions():
    """Root is not, until it drops CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH (1 and 2) with PR_CAPBSET_DROP (24)."""
    for capability in (1, 2):
        ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)


@pytest.mark.parametrize(
    ("locked", "mode", "arguments", "status", "said"),
    [
        (".", 0o555, ["run", "scene.usda"], 0, "Built 1 body"),
        ("scene.usda", 0, ["run", "scene.usda"], 2, "scene.usda cannot be read: Permission denied"),
        ("parts", 0, ["run", "parts/ball.usda"], 2, "ball.usda cannot be read: Permission denied"),
        ("parts/ball.usda", 0, ["run", "scene.usda"], 0, "cannot be read: Permission denied"),
        ("parts", 0, ["run", "scene.usda"], 0, "[layer-missing]"),
        ("out", 0, ["run", "scene.usda", "--record", "out/motion.usda"], 2, "motion.usda cannot be written"),
        ("out", 0, ["check", "scene.usda", "--fix", "out/fix.usda"], 2, "fix.usda cannot be written"),
    ],
)
def test_permissions(tmp_path, locked, mode, arguments, status, said):
    with_part("parts/ball.usda", "./parts/ball.usda")(tmp_path)
    (tmp_path / "out").mkdir()
    (tmp_path / locked).chmod(mode)
    result = command(*arguments, cwd=tmp_path, preexec_fn=bound_by_permissions)
    (tmp_path / locked).chmod(0o755)
    assert result.returncode == status and said in " ".join((result.stdout + result.stderr).split())


def under_caps():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def multiplying(levels):
    copies = "\n".join(f'def "c{index}" (references = </level{{0}}>) {{{{}}}}' for index in range(10))
    return "\n".join(
        [f'class "level0" {{\n{BALL}\n}}', *(f'def "level{n + 1}" {{\n{copies.format(n)}\n}}' for n in range(levels))]
    )


DEEP = 'def "ball" {\n' * 50_000 + "}\n" * 50_000
AS_SUBLAYER = "#usda 1.0\n(\nsubLayers = [@./part.usda@]\n)\n"


@pytest.mark.parametrize(
    ("prims", "outer", "said"),
    [
        pytest.param(multiplying(12), None, "--limit prims=", id="a million million prims"),
        pytest.param(multiplying(12), AS_SUBLAYER, "--limit prims=", id="the same in a sublayer"),
        pytest.param(DEEP, None, "--limit depth=", id="50,000 levels"),
        pytest.param(DEEP, referring_to("./part.usda"), "--limit depth=", id="the same behind a reference"),
        pytest.param(f'def "a" {{\nint[] x = {"[" * 50_000}\n}}', None, "--limit depth=", id="50,000 brackets"),
    ],
)
def test_a_runaway_stage_is_refused_under_caps_on_memory_and_time(tmp_path, prims, outer, said):
    file = written(tmp_path / "part.usda", stages.usda(prims))
    result = command("run", written(tmp_path / "a.usda", outer) if outer else file, preexec_fn=under_caps)
    assert result.returncode == 2 and said in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        'string a{} = "Bolt (M6"',
        "string a{} = 'it\\'s [open'",
        'string a{} = """\n"(\n{{"""',
        "asset a{} = @bolt(.png@",
        "asset a{} = @@@bolt@(.png@@@",
        "# {} (",
        "// {} [",
        "/* {} \n( */",
    ],
)
def test_brackets_in_text_are_no_nesting(simulate, tmp_path, line):
    lines = "\n".join(map(line.format, range(500)))
    assert rest_height(simulate(written(tmp_path / "a.usda", f'{SCENE}def "notes" {{\n{lines}\n}}'))) < 0.3


def test_brackets_in_text_hide_no_nesting(tmp_path):
    file = written(tmp_path / "a.usda", stages.usda('def "a" { # }\n' * 500 + "}\n" * 500))
    with pytest.raises(InputError, match="--limit depth="):
        open_stage(file)


@pytest.mark.parametrize("limit", ["prims=50", "depth=2", "mesh=20"])
def test_each_limit_holds_for_a_stage_in_memory(monkeypatch, limit):
    stage = stages.in_memory(multiplying(2))
    mesh = stage.DefinePrim("/mesh", "Mesh")
    mesh.AddAppliedSchema("PhysicsCollisionAPI")
    mesh.CreateAttribute("points", Sdf.ValueTypeNames.Point3fArray).Set([(0, 0, 0)] * 7)
    monkeypatch.setitem(os.environ, "OVSTAGE_PHYSICS_LIMITS", limit)
    with pytest.raises(InputError, match=f"--limit {limit}0"):
        Simulation(stage, "cpu")


@pytest.mark.skipif(stages.IS_OLD_USD, reason="the parser of this OpenUSD has a lower limit of its own")
def test_a_limit_can_be_raised(tmp_path):
    file = written(tmp_path / "a.usda", stages.usda(FLOOR + 'def Xform "a" {\n' * 210 + BALL + "\n}" * 210))
    assert command("run", file).returncode == 2
    assert "Built 1 body" in command("--limit", "depth=300", "run", file).stdout
