"""Which settings a file gets, and what is said of bad ones."""

from pathlib import Path

import pytest

from omni.ovstage_physics import Finding, InputError, Severity
from omni.ovstage_physics.checker.configs import CheckConfigs
from omni.ovstage_physics.model.check_config import CheckConfig

ARM = Path("robots/arm/arm.usda")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / ARM.parent).mkdir(parents=True)
    monkeypatch.chdir(tmp_path)


def config(text, file=ARM, **options):
    Path("ovstage-physics.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return CheckConfigs(options).config_of(file)


def test_the_nearest_file_wins_whole_and_a_pyproject_needs_our_table():
    assert config("steps = 5\nstatic = true") == CheckConfig(steps=5, static=True)
    Path("robots/pyproject.toml").write_text("[project]\nname = 'robots'")
    assert CheckConfigs({}).config_of(ARM).steps == 5
    Path("robots/pyproject.toml").write_text("[tool.ovstage-physics]\nsteps = 7")
    assert CheckConfigs({}).config_of(ARM) == CheckConfig(steps=7)
    assert CheckConfigs({}, Path("ovstage-physics.toml")).config_of(ARM).steps == 5
    assert CheckConfigs({}, no_config=True).config_of(ARM) == CheckConfig()


def test_options_override_settings():
    settings = 'steps = 5\nstatic = true\nignore = ["RB"]\nfail-on = "warning"'
    assert config(settings, steps=0, static=False, ignore=["trial-*"]) == CheckConfig(
        0, ignore=("trial-*",), fail_on="warning"
    )
    assert config(settings, select=["RB.007"]).ignore == ()


@pytest.mark.parametrize(
    ("pattern", "holds"),
    [
        *((one, True) for one in ("robots", "robots/", "./robots/arm", "arm.usda", "*.usda", "robots/**/arm.usda")),
        (r"robots\arm", True),
        *((one, False) for one in ("props", "robot", "arm/arm.usda", "*.usdc")),
    ],
)
def test_ignores_for_files(pattern, holds):
    assert config(f"[per-file-ignores]\n'{pattern}' = ['RB']").ignore == ("RB",) * holds


def test_ignores_for_prims_hold_below_them_and_only_in_their_files():
    settings = '[per-prim-ignores]\n"/a" = ["RB"]\n"arm.usda:/*/b" = "RB.007"\n"other.usda:/c" = ["RB"]'
    finding = Finding("RB.007", Severity.WARNING, ("/a", "/a/x", "/ab", "/x/b/y", "/c"), "", "")
    assert [one.prims for one in config(settings).standing([finding])] == [("/ab", "/c")]


@pytest.mark.parametrize("text", [b"\xef\xbb\xbfsteps = 5\r\n", "[tool.ovstage_physics]\nsteps = 5"])
def test_a_file_as_users_save_it(text):
    assert config(text).steps == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('fail_on = "warning"', "Did you mean fail-on"),
        ('ignore = ["limit-in-radian"]', "Did you mean limit-in-radians"),
        ('fail-on = "warn"', "not a threshold. Use one of: error, warning"),
        ('steps = "5"', "Write it like 60"),
        ("simready = 2026.10", "with the quotes"),
        ("[per-file-ignores]\nsteps = 5", "Move it above"),
        ("[per-prim-ignores]\narm = ['RB']", "not a prim path"),
        ("steps: 5", "not valid TOML.*line 1"),
        ("steps = 5".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_bad_settings_name_the_file_and_the_remedy(text, message):
    with pytest.raises(InputError, match=f"ovstage-physics.toml.*{message}"):
        config(text)


def test_logs_are_found_from_the_settings_folder_and_code_is_refused():
    assert config('[commands]\n"robots" = "motions/pick.csv"').commands == (str(Path("motions/pick.csv").absolute()),)
    assert config('[commands]\n"props" = ["motions/pick.csv"]').commands == ()
    for text in ('[commands]\n"robots" = ["pick.py:pick"]', 'controller = "pick.py:pick"'):
        with pytest.raises(InputError, match=r"no settings can run|not a setting"):
            config(text)
