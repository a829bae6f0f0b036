"""Bad files, killed parents and full disks, with real processes."""

import json
import os
import resource
import signal
import sys
from xml.etree import ElementTree

import batches
import pytest
import stages
from batches import ball, results, run, summary

from omni.ovstage_physics import InputError
from omni.ovstage_physics.batch.merge import merge_shards
from omni.ovstage_physics.batch.pool import Pool
from omni.ovstage_physics.batch.request import WorkerLimits
from omni.ovstage_physics.batch.tasks import Job
from omni.ovstage_physics.model.check_config import CheckConfig

pytestmark = [pytest.mark.engine, pytest.mark.slow]

ONE_JOB = ("--out", "out", "--jobs", 1, "--device", "cpu")


def test_a_bad_file_costs_only_itself(tmp_path):
    library = ball(tmp_path / "lib/a_first.usda").parent
    batches.crasher(library / "crashes.usda")
    batches.glutton(library / "eats.usda")
    (library / "garbage.usd").write_bytes(b"\x00\x01 not USD")
    ball(library / "z_last.usda")
    done = run(tmp_path, "batch", "lib", "gone.usda", *ONE_JOB, "--max-memory", "600M")
    found = results(tmp_path / "out")
    assert done.returncode == 1 and len(found) == 6
    for file, status, reason in (
        ("lib/crashes.usda", "crashed", "Segmentation fault"),
        ("lib/eats.usda", "crashed", "--max-memory"),
        ("lib/garbage.usd", "error", "lib/garbage.usd is not a USD file"),
        ("gone.usda", "error", "gone.usda does not exist"),
    ):
        assert found[file]["status"] == status and reason in found[file]["reason"] and file in done.stdout
    assert found["lib/crashes.usda"]["log"] == "Opening lib/crashes.usda"
    assert found["lib/a_first.usda"]["poses"] == found["lib/z_last.usda"]["poses"]
    assert found["lib/z_last.usda"]["poses"]["sample"]["/ball"] == pytest.approx([0, 0, 0.1], abs=0.01)
    assert found["lib/z_last.usda"]["built"] == {"bodies": 1, "shapes": 2, "joints": 0, "articulations": 0}
    assert len(ElementTree.parse(tmp_path / "out/junit.xml").findall(".//error")) == 4
    assert batches.processes_of(tmp_path) == []


def test_a_hang_is_timed_out(tmp_path):
    batches.hanger(tmp_path / "hangs.usda")
    ball(tmp_path / "next.usda")
    assert run(tmp_path, "batch", ".", *ONE_JOB, "--timeout", 6).returncode == 1
    hung, following = results(tmp_path / "out").values()
    assert (hung["status"], hung["log"]) == ("timeout", "Opening hangs.usda")
    assert following["built"]["bodies"] == 1
    assert batches.processes_of(tmp_path) == []


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_a_stopped_batch_resumes(tmp_path, stop, status):
    ball(tmp_path / "a.usda"), ball(tmp_path / "b.usda"), ball(tmp_path / "d.usda")
    batches.hanger(tmp_path / "c.usda")
    lines = tmp_path / "out/results.jsonl"
    parent = batches.start(tmp_path, "batch", ".", *ONE_JOB)
    try:
        batches.wait_until(lambda: lines.exists() and lines.read_text().count("\n") == 2)
        rival = run(tmp_path, "batch", ".", *ONE_JOB)
        assert len(batches.processes_of(tmp_path)) == 2  # the parent, and its worker, which is stuck
    finally:
        parent.send_signal(stop)
    assert batches.finish(parent).returncode == status
    assert rival.returncode == 2 and "Another batch is writing to out" in rival.stderr
    batches.wait_until(lambda: not batches.processes_of(tmp_path))

    before = results(tmp_path / "out")
    lines.write_text(lines.read_text() + '{"file": "d.usda", "status": "o')
    ball(tmp_path / "c.usda")
    resumed = summary(tmp_path, "batch", ".", *ONE_JOB)
    after = results(tmp_path / "out")
    assert (resumed["kept"], resumed["ran"]) == (2, 2)
    assert list(after) == ["a.usda", "b.usda", "c.usda", "d.usda"] and before.items() < after.items()


def test_a_full_disk_loses_nothing(tmp_path):
    for index in range(5):
        ball(tmp_path / f"{index}.usda")
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}  # or Python would cache modules cut short
    parent = batches.start(tmp_path, "batch", ".", *ONE_JOB, "--no-pages", env=environment)
    batches.wait_until((tmp_path / "out/batch.json").exists)
    resource.prlimit(parent.pid, resource.RLIMIT_FSIZE, (3000, 3000))  # only now, so that its worker is spared
    full = batches.finish(parent)
    assert full.returncode == 2 and "results.jsonl cannot be written" in full.stderr
    whole_lines = (tmp_path / "out/results.jsonl").read_text().count("\n")
    assert summary(tmp_path, "batch", ".", *ONE_JOB)["kept"] == whole_lines > 0
    assert len(results(tmp_path / "out")) == 5


def test_only_what_is_unchanged_is_skipped(tmp_path):
    def ran(*options):
        before = results(tmp_path / "out")
        summary(tmp_path, "batch", "lib", *ONE_JOB, *options)
        return {file for file, result in results(tmp_path / "out").items() if result != before.get(file)}

    for name in ("edited", "same", "upgraded"):
        ball(tmp_path / f"lib/{name}.usda")
    ball(tmp_path / "lib/layered.usda", prims='def "part" (references = @../part.usda@</ball>) {}')
    ball(tmp_path / "lib/awaits.usda", prims='def "part" (references = @late/part.usda@</ball>) {}')
    ball(tmp_path / "part.usda", height=2)
    summary(tmp_path, "batch", "lib", *ONE_JOB)
    first = results(tmp_path / "out")
    assert "layer-missing" in [each["id"] for each in first["lib/awaits.usda"]["findings"]]

    first["lib/upgraded.usda"]["versions"]["ovphysx"] = "0.6.3"
    (tmp_path / "out/results.jsonl").write_text("".join(json.dumps(each) + "\n" for each in first.values()))
    ball(tmp_path / "lib/same.usda")  # a new date, and the same content
    for changed in ("lib/edited.usda", "part.usda", "lib/late/part.usda"):
        ball(tmp_path / changed, height=3)
    assert ran() == first.keys() - {"lib/same.usda"}
    assert ran("--steps", 5) == first.keys()
    assert summary(tmp_path, "batch", "lib", *ONE_JOB)["ran"] == 0  # the results for 60 steps were only set aside


def test_a_variant_is_selected_in_each_file_and_one_that_lacks_it_fails(tmp_path):
    extra = f'def Sphere "extra" ({stages.SOLID}) {{}}'
    choices = f'variantSet "size" = {{\n"small" {{\n}}\n"big" {{\n{extra}\n}}\n}}'
    ball(tmp_path / "a.usda", prims=f'def "set" (variantSets = "size") {{\n{choices}\n}}'), ball(tmp_path / "b.usda")
    done = run(tmp_path, "batch", ".", *ONE_JOB, "--variant", "/set{size=big}", "--steps", 1)
    chosen, lacking = results(tmp_path / "out").values()
    assert chosen["built"]["bodies"] == 2 and chosen["options"]["variants"] == ["/set{size=big}"]
    assert lacking["status"] == "error" and "b.usda has no prim /set" in lacking["reason"]
    assert done.returncode == 1 and "selecting /set{size=big}" in done.stdout
    assert "variants" not in CheckConfig().options()


def test_a_wrapper_that_prints_and_an_answer_that_is_garbled(tmp_path):
    """The script greets as Isaac Sim's python.sh can. The stand-in for a corrupt worker then answers nonsense."""
    corrupt = (
        "import sys; from omni.ovstage_physics.workers.messages import receive, send; "
        "pipe = open(int(sys.argv[-1]), 'wb'); send(pipe, {'format': 1}); receive(sys.stdin.buffer); "
        "pipe.write(bytes([1, 0, 0, 0, 0, 0, 0, 0, 255])); pipe.flush(); sys.stdin.read()"
    )
    (wrapper := tmp_path / "python.sh").write_text(
        f'#!/bin/sh\necho Hello\nexec "{sys.executable}" -c "{corrupt}" "$@"'
    )
    wrapper.chmod(0o755)
    with Pool(1, WorkerLimits(60), python=str(wrapper)) as pool:
        (result,) = pool.examine([Job("a.usda", "a.usda", CheckConfig())])
    assert (result["status"], result["versions"]) == ("crashed", {"format": 1}) and "corrupt" in result["reason"]


def test_merge_refuses_a_damaged_manifest(tmp_path):
    (tmp_path / "results.jsonl").touch()
    (tmp_path / "batch.json").write_text('{"format": 1, "shard": "1/2"}')
    with pytest.raises(InputError, match=r"batch\.json is missing or damaged"):
        merge_shards([tmp_path], tmp_path / "out", "", partial=False, as_json=False, force=False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"file": "a", "status": "ok", "findings": [], "versions": {"format": 2}}', "is in format 2"),
        ('{"loss": 0.1}', "did not write it"),
    ],
)
def test_results_that_cannot_be_read_are_left_alone(tmp_path, line, message):
    ball(tmp_path / "a.usda")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/results.jsonl").write_text(line)
    done = run(tmp_path, "batch", "a.usda", *ONE_JOB)
    assert done.returncode == 2 and message in done.stderr
    assert (tmp_path / "out/results.jsonl").read_text() == line


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--shard", "0/3"), "from 1 to N"),
        (("--max-memory", "4"), "like 4G"),
        (("--max-memory", "10M"), "before it opens any file"),
        (("--timeout", "0"), "above zero"),
        (("--variant", "size=big"), "not a variant selection"),
        (("--compare", "nowhere"), "nowhere has no results.jsonl"),
        (("--compare", "./out"), "with itself"),
        (("--out", "a.usda"), "a.usda is a file, and --out takes a folder"),
    ],
)
def test_bad_options_are_explained(tmp_path, options, message):
    ball(tmp_path / "a.usda")
    done = run(tmp_path, "batch", "a.usda", "--out", "out", *options)
    assert done.returncode == 2 and message in done.stderr
    assert batches.processes_of(tmp_path) == []
