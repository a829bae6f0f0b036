"""Baselines as users save, link and move them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from omni.ovstage_physics import Finding, InputError
from omni.ovstage_physics.checker.baseline import BASELINE, Baseline
from omni.ovstage_physics.files.writer import Writer
from omni.ovstage_physics.model.finding import Severity

pytestmark = pytest.mark.engine

FOUND = [Finding("too-heavy", Severity.ERROR, ("/é",), "Heavy.", "Lighten it.")]
ASSET = Path("mes pièces/A.USDA")
KNOWN = Path("KNOWN.JSON")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    (tmp_path / "project" / ASSET.parent).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    ASSET.touch()


def text(file=str(ASSET)):
    entry = {"file": file, "id": "too-heavy", "column": None, "prims": ["/é"]}
    content = {"format": "ovstage-physics-baseline", "version": 1, "findings": [entry]}
    return json.dumps(content, indent=2, ensure_ascii=False)


def hides(baseline, asset):
    return FOUND[0].without(Baseline(baseline).read().accepted_in(asset)) is None


def written_name(baseline, asset):
    Writer().claim(baseline, BASELINE).write([Baseline(baseline).text([(asset, FOUND)])])
    return json.loads(baseline.read_text())["findings"][0]["file"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("file", [str(ASSET), ".\\mes pièces\\A.USDA", "mes pie\u0300ces/A.USDA"])
def test_as_people_save_them(encoding, file):
    KNOWN.write_text(text(file), encoding=encoding, newline="\r\n")
    KNOWN.chmod(0o444)
    Path().chmod(0o555)
    assert hides(KNOWN, ASSET) and not hides(KNOWN, ASSET.with_name("B.USDA"))


def test_the_locale_makes_no_difference():
    KNOWN.write_text(text(), encoding="utf-8")
    script = (
        "from test_baseline_files import *; (asset,) = Path().glob('*/*.USDA'); assert hides(KNOWN, asset); "
        "assert written_name(KNOWN, asset) == str(ASSET)"
    )
    ascii_only = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "PYTHONPATH": os.path.dirname(__file__)}
    assert subprocess.run([sys.executable, "-c", script], env=os.environ | ascii_only).returncode == 0


@pytest.mark.parametrize(("link", "target", "asset"), [("lib", "", "lib/a.usda"), ("b.usda", "a.usda", "b.usda")])
def test_a_linked_asset_stays_known_when_its_link_leads_elsewhere(tmp_path, link, target, asset):
    """As in another checkout, or after an edit under git-annex or DVC."""
    for store in ("old", "new"):
        (tmp_path / store).mkdir()
        (tmp_path / store / "a.usda").touch()
    Path(link).symlink_to(tmp_path / "old" / target)
    assert written_name(KNOWN, Path(asset)) == asset
    Path(link).unlink()
    Path(link).symlink_to(tmp_path / "new" / target)
    assert hides(KNOWN, Path(asset))
    KNOWN.write_text(text("../new/a.usda"), encoding="utf-8")  # named by the link's target
    assert hides(KNOWN, Path(asset))


def test_a_linked_baseline(tmp_path):
    KNOWN.symlink_to(real := tmp_path / "real.json")
    assert written_name(KNOWN, ASSET) == f"project/{ASSET}" and KNOWN.is_symlink()
    assert hides(KNOWN, ASSET) and hides(real, ASSET)
    real.write_text(text(), encoding="utf-8")  # written in the project, then moved away behind a link
    assert hides(KNOWN, ASSET)


def test_places_that_cannot_be_used():
    with pytest.raises(InputError, match=r"known\.json cannot be written"):
        Writer().claim(ASSET / "known.json", BASELINE)
    KNOWN.write_text(text("a\0.usda"), encoding="utf-8")
    with pytest.raises(InputError, match="finding 1 needs a file"):
        Baseline(KNOWN).read()
