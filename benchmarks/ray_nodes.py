"""A batch of 200 files on three Ray nodes, against a local one. A node joins late, and another is killed half way.

    python benchmarks/ray_nodes.py

Ray asks cloud metadata addresses as it starts, so all of this runs in namespaces that have loopback and no other
network. They end every process when the script ends. Making them needs root.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FILES = 200
HEAD = "127.0.0.1:6379"
EXAMPLES = Path(__file__).parents[1] / "data/examples"
NAMESPACES = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
RAY = [str(Path(sys.executable).with_name("ray")), "start", "--block", "--disable-usage-stats"]
SMALL = ["--node-ip-address=127.0.0.1", f"--object-store-memory={100 * 2**20}"]


def node(*options, prefix=()):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([*prefix, *RAY, *SMALL, *options], start_new_session=True, **quiet)


def worker(**options):
    return node(f"--address={HEAD}", "--num-cpus=1", **options)


def kill(process):
    subprocess.run(["pkill", "-KILL", "--session", str(process.pid)], check=True)


def batch(inputs, out, *options):
    line = [sys.executable, "-m", "omni.ovstage_physics", "batch", inputs, "--out", out, "--device", "cpu"]
    return subprocess.Popen(
        [*line, "--no-pages", "--steps", "10", "--budget", "0", *options], stdout=subprocess.DEVNULL
    )


def results(out):
    file = Path(out, "results.jsonl")
    lines = map(json.loads, file.read_text().split("\n")[:-1] if file.exists() else ())
    return {one["file"]: {key: one[key] for key in one.keys() - {"seconds", "timings"}} for one in lines}


def wait_for(count, out, process):
    while len(results(out)) < count:
        assert process.poll() is None, "The batch ended early."
        time.sleep(0.2)


def write_library():
    text = (EXAMPLES / "arm_and_crates.usda").read_text()
    os.mkdir("assets")
    for index in range(FILES):
        Path(f"assets/{index:03}.usda").write_text(text.replace("targetPosition = 90", f"targetPosition = {index}"))
    os.mkdir("private")
    Path("private/layer.usda").write_text(text)
    Path("uses_private.usda").write_text("#usda 1.0\n(\nsubLayers = [@private/layer.usda@]\n)\n")


def compare():
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    write_library()
    batch("assets", "local").wait()
    node("--head", "--num-cpus=0", "--include-dashboard=false", "--ray-client-server-port=10001")
    time.sleep(20)
    first = worker()
    running = batch("assets", "cluster", "--ray", "ray://127.0.0.1:10001")
    wait_for(10, "cluster", running)
    # The late one is given an empty folder in place of one of ours.
    worker(prefix=["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none private && exec "$@"', "sh"])
    wait_for(FILES // 2, "cluster", running)
    kill(first)
    running.wait()
    local, cluster = results("local"), results("cluster")
    print(f"{sum(cluster.get(file) == local[file] for file in local)} of {len(local)} results are the same.")
    for file in ("private/layer.usda", "uses_private.usda"):
        batch(file, "unseen", "--ray", HEAD).wait()
        print(f"{file}: {results('unseen')[file]['reason']}")


if __name__ == "__main__":
    if sys.argv[1:] == ["inside"] and os.getpid() == 1:
        compare()
    elif subprocess.run([*NAMESPACES, "true"], capture_output=True).returncode:
        print("Skipped: this machine does not allow network namespaces.")
    else:
        with tempfile.TemporaryDirectory() as folder:
            line = [*NAMESPACES, sys.executable, os.path.abspath(__file__), "inside"]
            # With gRPC's fork handlers on, the head's server for ray:// can abort as it forks.
            variables = {"RAY_TMPDIR": folder, "GRPC_ENABLE_FORK_SUPPORT": "0"}
            sys.exit(subprocess.run(line, cwd=folder, env=os.environ | variables).returncode)
