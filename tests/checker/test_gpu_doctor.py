"""`doctor --gpu`."""

import pretend_gpu
import pytest
from commands import command, document

from omni.ovstage_physics.checker import gpu_doctor
from omni.ovstage_physics.engine import cuda
from omni.ovstage_physics.report.gpu_table import gpu_table

pytestmark = [pytest.mark.engine, pytest.mark.slow]
without_a_gpu = pytest.mark.skipif(cuda.gpu_count(), reason="this machine has a GPU")


@pytest.fixture
def verdicts_of(monkeypatch, tmp_path):
    def run(pretence):
        worker = pretend_gpu.worker_with(pretence, tmp_path)
        monkeypatch.setattr(gpu_doctor, "Worker", lambda **_: worker)
        return list(gpu_doctor.verdicts())

    return run


@without_a_gpu
def test_with_no_gpu_it_says_so():
    result = command("doctor", "--gpu")
    assert result.returncode == 0 and result.stdout.startswith("CUDA finds no GPU")
    assert document("doctor", "--gpu")["verdicts"] == []


@without_a_gpu
def test_a_gpu_that_does_as_the_cpu_passes_every_probe(verdicts_of):
    verdicts = verdicts_of(pretend_gpu.SOUND)
    assert [verdict for verdict in verdicts if not verdict.agrees] == []
    (row,) = [line for line in gpu_table({}, verdicts).splitlines() if "edit a mass" in line]
    assert "mm, update" in row and "mm, re-attach" in row


@without_a_gpu
def test_each_edit_s_probe_fails_on_a_gpu_that_takes_no_edit(verdicts_of):
    passed = {verdict.probe for verdict in verdicts_of(pretend_gpu.DEAF) if verdict.agrees}
    assert passed == {probe.name for probe in gpu_doctor.PROBES if not probe.edit}


@without_a_gpu
def test_a_gpu_that_cannot_be_used_gives_a_table_with_the_cause(verdicts_of):
    table = gpu_table({"gpu": "unnamed"}, verdicts_of(pretend_gpu.UNUSABLE))
    assert "FAILED (1)" in table and "CUDA context manager" in table and "| ok" not in table


@pytest.mark.gpu
def test_the_gpu_passes_every_probe():
    assert [verdict for verdict in document("doctor", "--gpu")["verdicts"] if not verdict["agrees"]] == []
