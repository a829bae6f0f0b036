"""Ways to reach the GPU's code on a machine that has none. PhysX itself runs on the CPU in each."""

import logging
import sys

from omni.ovstage_physics import Worker

# CUDA counts a GPU, and the real engine is set up for it and cannot use it.
UNUSABLE = "from omni.ovstage_physics.engine import cuda\ncuda.gpu_count = lambda: 1\n"
# The engine's fall back goes unnoticed too, so it passes for a GPU that agrees.
SOUND = f"""{UNUSABLE}
from omni.ovstage_physics.engine.physx import backend
backend.PhysxBackend._leave_gpu = lambda *_: None
"""
_ON_THE_GPU = """{sound}
real = backend.PhysxBackend.{method}
def faulty(self, *arguments, **options):
    if self.device == "gpu":
        {fault}
    return real(self, *arguments, **options)
backend.PhysxBackend.{method} = faulty
"""
FROZEN = _ON_THE_GPU.format(sound=SOUND, method="step", fault="return")
CRASHING = _ON_THE_GPU.format(sound=SOUND, method="step", fault="import os; os.abort()")
DEAF = f"""{SOUND}
from omni.ovstage_physics.engine import local
from omni.ovstage_physics.model.changeset import Outcome
real = local.LocalEngine.apply
local.LocalEngine.apply = lambda self, changes: (
    Outcome() if self.backend.device == "gpu" and self.backend.is_attached else real(self, changes)
)
"""


def worker_with(pretence, folder):
    """A Worker whose interpreter runs that code first."""
    (folder / "pretence.py").write_text(f"import sys\n{pretence}\ndel sys.argv[:3]\nexec(sys.argv[0])\n")
    script = folder / "python.sh"
    script.write_text(f'#!/bin/sh\necho >> {folder}/starts\nexec {sys.executable} {folder}/pretence.py "$@"\n')
    script.chmod(0o755)
    return Worker(str(script))


def physx_logs(simulation, text):
    """Delivers a line as ovphysx does."""
    simulation._pipeline.engine.backend.listen()
    logging.getLogger("omni.ovstage_physics.native.inlet").log(logging.ERROR, "%s", text)
