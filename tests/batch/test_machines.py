"""One batch gives the same results in plain Python, in Kit, on Ray and in shards."""

import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import batches
import pytest
import stages
from batches import ball, results, run, summary, untimed
from pxr import UsdUtils

from omni.ovstage_physics.batch import ray_pool
from omni.ovstage_physics.batch.fingerprints import fingerprint
from omni.ovstage_physics.batch.pool import Pool
from omni.ovstage_physics.batch.request import Request, WorkerLimits
from omni.ovstage_physics.batch.tasks import Job
from omni.ovstage_physics.model.check_config import CheckConfig
from omni.ovstage_physics.model.options import Device

pytestmark = [pytest.mark.engine, pytest.mark.slow]

LIBRARY = ("batch", "lib", "--device", "cpu")
AWKWARD = 'lib/it\'s "a", [b]=${app} é.usda'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a library in `lib`, and the results of a plain run in `plain`."""
    folder = tmp_path_factory.mktemp("machines")
    ball(folder / AWKWARD)
    ball(folder / "lib/centimetres.usda", height=900, meters_per_unit=0.01)
    ball(folder / "lib/incomplete.usda", prims='def "part" (references = @./gone.usda@) {}')
    shutil.copy(stages.EXAMPLE, folder / "lib")
    UsdUtils.CreateNewUsdzPackage(str(ball(folder / "packed.usda", height=20)), str(folder / "lib/packed.usdz"))
    batches.crasher(folder / "lib/z_crashes.usda")
    assert summary(folder, *LIBRARY, "--out", "plain", "--jobs", 1)["files"] == 6
    assert len({each["poses"]["digest"] for each in results(folder / "plain").values() if "poses" in each}) >= 4
    return folder


@pytest.fixture(scope="module")
def kit():
    if not find_spec("omni.kit_app"):
        stages.unavailable("omniverse-kit is not installed; it needs Python 3.12")
    if os.environ.get("OMNI_KIT_ACCEPT_EULA", "").lower() not in ("yes", "y", "1"):
        stages.unavailable("set OMNI_KIT_ACCEPT_EULA=yes if you accept Kit's licence")


def test_three_shards_merge_into_the_plain_run(folder):
    sizes = [summary(folder, *LIBRARY, "--out", f"s{i}", "--shard", f"{i}/3", "--jobs", 1)["files"] for i in (1, 2, 3)]
    assert sizes == [2, 2, 2]
    assert summary(folder, "merge", "s3", "s1", "s2", "--out", "merged", "--compare", "plain")["changes"] == {}
    assert untimed(folder / "merged") == untimed(folder / "plain")

    lines = folder / "s2/results.jsonl"
    lines.write_text(lines.read_text()[:-20])
    for shards, message in (
        (("s1", "s2"), "s2 has 1 of its 2 results; shard 3/3 is missing"),
        (("s1", "plain"), "not shards"),
    ):
        refused = run(folder, "merge", *shards, "--out", "merged")
        assert refused.returncode == 2 and message in refused.stderr
    assert summary(folder, "merge", "s1", "s2", "--out", "merged", "--partial")["files"] == 3


def test_a_local_ray_cluster_matches_the_plain_run(folder):
    if not find_spec("ray"):
        stages.unavailable("ray is not installed")
    assert summary(folder, *LIBRARY, "--out", "ray", "--ray", "local", "--jobs", 2)["ran"] == 6
    assert untimed(folder / "ray") == untimed(folder / "plain")
    batches.wait_until(lambda: not batches.processes_of(folder))


def test_a_ray_node_follows_the_limits_of_the_command(monkeypatch):
    monkeypatch.setattr(ray_pool, "_pools", pools := {})
    job = Job("a.usda", str(stages.EXAMPLE), CheckConfig(device=Device.CPU))
    try:
        assert "more than 3 prims" in ray_pool._examine(job, WorkerLimits(60), "prims=3")[0]["reason"]
    finally:
        pools.popitem()[1].close()


def test_a_node_that_lacks_a_layer_or_has_another_fails_the_file():
    def held(seen):
        result = {"file": "a.usda", "status": "ok", "layers": seen, "seconds": 1, "options": {}, "versions": {}}
        return ray_pool._with_layers_verified(result, "node7")

    layer = str(stages.EXAMPLE)
    assert held({layer: fingerprint(layer), "missing.usda": None})["status"] == "ok"
    assert f"node7 cannot see {layer}" in held({layer: None})["reason"]
    assert "node7 has another version of" in held({layer: "0" * 64})["reason"]


def test_a_cluster_that_has_no_gpu_yet_is_waited_for(capsys):
    ray = SimpleNamespace(cluster_resources=lambda: {"CPU": 2})
    assert [ray_pool._gpus_for(ray, "ray://head:10001", device) for device in (Device.AUTO, Device.GPU)] == [0, 0.5]
    assert "waits for one" in capsys.readouterr().err


def test_ray_does_not_ship_the_current_folder_under_uv(monkeypatch):
    seen = []
    ray = SimpleNamespace(init=lambda *_, **__: seen.append(os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"]), shutdown=list)
    monkeypatch.setitem(sys.modules, "ray", ray)
    with ray_pool._connected(Request(["a.usda"], "out", ray="auto")):
        assert seen == ["0"]


def test_workers_are_spread_over_the_gpus(tmp_path):
    with Pool(3, WorkerLimits(60), gpus=["GPU-a", "GPU-b"]) as pool:
        assert len(list(pool.run("outline", [str(stages.EXAMPLE)] * 3))) == 3
        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        environments = []
        for child in children:
            with suppress(OSError):  # a child of an earlier test that has ended
                environments += Path(f"/proc/{child}/environ").read_bytes().split(b"\0")
    assert [environments.count(b"CUDA_VISIBLE_DEVICES=GPU-" + gpu) for gpu in (b"a", b"b")] == [2, 1]


@pytest.mark.kit
def test_the_kit_app_takes_any_name_and_exits_with_our_status(folder, kit):
    done = run(folder, "batch", AWKWARD, "lib/z_crashes.usda", "--device", "cpu", "--out", "kit", "--kit", "--json")
    assert (done.returncode, json.loads(done.stdout)["ran"]) == (1, 2) and "[Error]" not in done.stderr
    assert untimed(folder / "kit").items() < untimed(folder / "plain").items()
    refused = run(folder, "batch", "nowhere", "--out", "kit", "--kit")
    assert refused.returncode == 2 and "nowhere does not exist" in refused.stderr


@pytest.mark.kit
def test_the_kit_app_matches_plain_python_on_real_assets(tmp_path, kit):
    briefly = ("--device", "cpu", "--jobs", 1, "--steps", 10, "--budget", 0, "--no-pages")
    inputs = ("batch", stages.shared("assets"), stages.shared("cases"), *briefly)
    runs = [
        batches.start(tmp_path, *inputs, "--out", "plain"),
        batches.start(tmp_path, *inputs, "--out", "kit", "--kit"),
    ]
    plain, in_kit = map(batches.finish, runs)
    assert plain.returncode == in_kit.returncode != 2
    assert untimed(tmp_path / "kit") == untimed(tmp_path / "plain")
    assert sum("poses" in each for each in results(tmp_path / "kit").values()) > 60


def test_ctrl_c_stops_the_kit_app(tmp_path, kit):
    batches.hanger(tmp_path / "hangs.usda")
    app = batches.start(tmp_path, "batch", "hangs.usda", "--out", "out", "--kit")
    try:
        batches.wait_until((tmp_path / "out/batch.json").exists)
    finally:
        app.send_signal(signal.SIGINT)
    assert batches.finish(app).returncode == 130
    assert batches.processes_of(tmp_path) == []


@pytest.mark.parametrize(
    ("settings", "status"), [(["inputs/0=a.usda", "inputs/1=2024", "out=7", "steps=5", "all_layers=true"], 0), ([], 2)]
)
@pytest.mark.kit
def test_the_kit_app_takes_settings_from_its_command_line(tmp_path, kit, settings, status):
    ball(tmp_path / "a.usda"), ball(tmp_path / "2024/b.usda")
    (tmp_path / "exts").mkdir()
    (tmp_path / "exts/omni.ovstage_physics").symlink_to(stages.PROJECT)
    script = (
        "import sys; from omni.ovstage_physics.kit.kernel import start_kernel\n"
        "app = start_kernel('home', sys.argv[1:])\nwhile app.is_running(): app.update()\nsys.exit(app.shutdown())"
    )
    arguments = [stages.PROJECT / "apps/omni.ovstage_physics.batch.kit", "--ext-folder", tmp_path / "exts"]
    arguments += (f"--/exts/omni.ovstage_physics/batch/{each}" for each in settings)
    done = subprocess.run(
        [*batches.offline(), sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True, timeout=300
    )
    assert done.returncode == status, done.stderr
    if settings:
        assert [each["options"]["steps"] for each in results(tmp_path / "7").values()] == [5, 5]
    else:
        assert b"A batch needs inputs" in done.stderr


def test_kit_that_is_missing_or_not_accepted_says_what_to_do(tmp_path):
    spec = find_spec("omni.kit_app")
    if spec and Path(spec.origin).with_name("EULA_ACCEPTED").exists():
        pytest.skip("Kit's licence has been accepted in this installation")
    environment = {name: value for name, value in os.environ.items() if name != "OMNI_KIT_ACCEPT_EULA"}
    done = run(tmp_path, "batch", "a.usda", "--out", "out", "--kit", env=environment)
    assert done.returncode == 2 and ("has not been accepted" if spec else "pip install 'omniverse-kit") in done.stderr
