"""Which files a batch takes for assets."""

import codecs
import os

import pytest
import stages
from batches import ball

from omni.ovstage_physics import InputError
from omni.ovstage_physics.batch.asset_roots import part_layers
from omni.ovstage_physics.batch.assets import files_to_check
from omni.ovstage_physics.batch.inputs import gather, identity
from omni.ovstage_physics.batch.layer_outline import outline
from omni.ovstage_physics.checker.configs import CheckConfigs

pytestmark = pytest.mark.engine

BODY = f'def Cube "top" ({stages.SOLID}) {{}}'


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("lib/a.usda", "lib/é [1], b.usda", "lib/deep/c.USD", "lib/.thumbs/d.usda"):
        ball(tmp_path / name)


def names(*arguments):
    return [each.name for each in gather(arguments)]


def assets(folder):
    files = {identity(name): os.path.relpath(name, folder) for name in names(str(folder))}
    return {files[file] for file in files.keys() - part_layers({file: outline(file) for file in files})}


def test_folders_globs_and_files_give_each_file_once(tmp_path):
    (tmp_path / "lib/deep/loop").symlink_to("..")
    everything = ["lib/a.usda", "lib/deep/c.USD", "lib/é [1], b.usda"]
    assert names("lib") == names("./lib/", "lib/*.usda", "lib/é [1], b.usda") == everything
    assert len(names("lib", str(tmp_path / "lib/a.usda"))) == 3
    assert names("lib/?.usda") == ["lib/a.usda"]


@pytest.mark.parametrize(
    "content",
    [
        "a.usda\né [1], b.usda".encode(),
        codecs.BOM_UTF8 + '# tonight\r\n\r\n  a.usda \r\n"é [1], b.usda"\r\n'.encode(),
        ".\\a.usda\r\né [1], b.usda\r\n".encode("utf-16"),
        b"lib/*.usda\n",
        codecs.BOM_UTF16_BE + "a.usda\ré [1], b.usda\r".encode("utf-16-be"),
        "a.usda\ne\u0301 [1], b.usda".encode(),
        "a.usda\n".encode("utf-8-sig") + "é [1], b.usda\n".encode("utf-8-sig"),
    ],
)
def test_lists_as_people_save_them(tmp_path, content):
    (tmp_path / "lib/list.txt").write_bytes(content)
    assert names("lib/list.txt") == ["lib/a.usda", "lib/é [1], b.usda"]


def test_a_list_in_a_read_only_folder_with_brackets_and_an_upper_case_name(tmp_path):
    folder = ball(tmp_path / "set [1]/A.USDA").parent
    ball(folder / "deep/b.usda"), ball(folder / "c.usd")
    (folder / "ALL.TXT").write_text("A.USDA\n*/*.usda\n*.usd\ngone.usda")
    folder.chmod(0o555)
    assert names("set [1]/ALL.TXT") == [f"set [1]/{each}" for each in ("A.USDA", "c.usd", "deep/b.usda", "gone.usda")]


def test_a_list_behind_a_link_finds_the_files_beside_itself(tmp_path):
    (tmp_path / "lib/deep/list.txt").write_text("../a.usda")
    (tmp_path / "folder").symlink_to("lib/deep")
    (tmp_path / "file.txt").symlink_to("lib/deep/list.txt")
    ball(tmp_path / "a.usda")  # a decoy
    assert names("folder/list.txt") == ["lib/a.usda"]
    assert list(map(os.path.relpath, names("file.txt"))) == ["lib/a.usda"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"# none\n", "lists nothing"),
        ("é.usda".encode("cp1252"), "Save it as UTF-8"),
        (b"# title\r\nAssets", "lists Assets.*line 2"),
    ],
)
def test_bad_lists_are_explained(tmp_path, content, message):
    (tmp_path / "list.txt").write_bytes(content)
    with pytest.raises(InputError, match=f"list.txt.*{message}"):
        names("list.txt")


@pytest.mark.parametrize("argument", ["lib/*.usdz", "nowhere", "nowhere.txt"])
def test_an_argument_that_names_nothing_is_an_error(argument):
    with pytest.raises(InputError) as refusal:
        names("lib", argument)
    assert argument in str(refusal.value)


def test_the_layers_of_an_asset_are_not_assets_but_what_a_scene_places_is(tmp_path):
    layers = {
        "robot": (
            "subLayers = [@./physics.usda@]",
            """def "top" (payload = @./contents.usda@; variantSets = "hand") {
                def "arm" (payload = @./arm.usda@) {}
                def "mesh" (references = @./mesh.usda@) {}
                variantSet "hand" = { "long" { def "hand" (references = @./hands.usda@</long>) {}\n }\n }
            }""",
        ),
        "physics": ("", BODY),
        "contents": ("", BODY),
        "arm": ("", BODY),
        "mesh": ("", 'def Mesh "top" {}'),
        "hands": ("", BODY),
        "scene": (
            "",
            'def "top" {\ndef "r" (references = @./robot.usda@) {}\ndef "c" (payload = @./crate.usda@) {}\n}',
        ),
        "crate": ("", 'def Cube "top" (kind = "component") {}'),
        "hen": ("subLayers = [@./egg.usda@]", ""),
        "egg": ("subLayers = [@./hen.usda@]", ""),
    }
    (folder := tmp_path / "library").mkdir()
    for name, (metadata, prims) in layers.items():
        (folder / f"{name}.usda").write_text(f'#usda 1.0\n(\ndefaultPrim = "top"\n{metadata}\n)\n{prims}\n')
    assert assets(folder) == {"robot.usda", "scene.usda", "crate.usda", "hen.usda", "egg.usda"}


def test_real_robots_are_told_from_their_layers():
    found = assets(stages.shared("assets"))
    assert {"anymal_c/usd/anymal_c.usda", "booster_t1/usd_structured/T1.usda", "ant_multi/ant_multi.usda"} <= found
    assert [file for file in found if {"Payload", "Props", "configuration"} & set(file.split("/"))] == []


@pytest.mark.parametrize(
    ("name", "metadata"), [("drafts/over.usda", ""), ("fixed.usda", "customLayerData = { int ovstagePhysicsFix = 1 }")]
)
def test_neither_an_excluded_file_nor_our_own_output_hides_the_asset_that_it_sublayers(tmp_path, name, metadata):
    (tmp_path / "ovstage-physics.toml").write_text('exclude = ["drafts"]')
    (over := tmp_path / "lib" / name).parent.mkdir(exist_ok=True)
    over.write_text(f"#usda 1.0\n(\n{metadata}\nsubLayers = [@{tmp_path}/lib/a.usda@]\n)\n")
    for arguments, used_in in ((["lib"], []), (["lib/a.usda"], ["."])):
        found = files_to_check(
            arguments, used_in, CheckConfigs({}), lambda files: {file: outline(file) for file in files}
        )
        assert "lib/a.usda" in map(str, found)
