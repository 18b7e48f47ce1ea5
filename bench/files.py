"""Times strided convert and strided permute against NumPy, and prints a Markdown table.

    python bench/files.py STRIDED DIRECTORY [SIDE [RUNS [MATCH]]]

STRIDED is the built command. The input is a SIDE×SIDE float32 matrix, created in DIRECTORY.
It needs Linux, GNU time, and the Python packages numpy, ml_dtypes and safetensors.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

# Each job has a label, the input's extension, the output's, the command's arguments, and NumPy's equivalent.
JOBS = [
    ("transpose .npy", "npy", "npy", ["permute"], "np.save(dst, np.ascontiguousarray(np.load(src).T))"),
    (".npy to float16", "npy", "npy", ["convert", "--dtype", "float16"], "np.save(dst, np.load(src).astype('f2'))"),
    (".safetensors to bfloat16", "safetensors", "safetensors", ["convert", "--dtype", "bfloat16"],
     "save_file({'w': load_file(src)['w'].astype(ml_dtypes.bfloat16)}, dst)"),
    (".safetensors to float8", "safetensors", "safetensors", ["convert", "--dtype", "float8_e4m3fn"],
     "save_file({'w': load_file(src)['w'].astype(ml_dtypes.float8_e4m3fn)}, dst)"),
    (".safetensors to .npz", "safetensors", "npz", ["convert"], "np.savez(dst, **load_file(src))"),
    (".npz to .safetensors", "npz", "safetensors", ["convert"], "save_file(dict(np.load(src)), dst)"),
]

# The peer reports its own times, so that they exclude the interpreter's start and the imports.
PEER = """
import os, sys, time
import ml_dtypes, numpy as np
from safetensors.numpy import load_file, save_file
src, dst = sys.argv[1:]
start = time.perf_counter()
{statement}
written = time.perf_counter()
os.fsync(os.open(dst, os.O_RDONLY))
print(written - start, time.perf_counter() - start)
"""

CREATE_INPUT = """
import os, sys
import numpy as np
from safetensors.numpy import save_file
path, side = sys.argv[1], int(sys.argv[2])
w = np.resize(np.random.default_rng(1).standard_normal(1_000_003, "f4"), (side, side))
{"npy": lambda: np.save(path, w), "npz": lambda: np.savez(path, w=w), "safetensors": lambda: save_file({"w": w}, path)}[path.split(".")[-1]]()
os.fsync(os.open(path, os.O_RDONLY))
"""


def run_command(command: list[str], output_path: str) -> tuple[float, float, str]:
    """Returns the elapsed seconds, the peak resident MiB and the standard output."""
    start = time.perf_counter()
    result = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True, capture_output=True, text=True)
    elapsed_seconds = time.perf_counter() - start
    os.remove(output_path)
    return elapsed_seconds, int(result.stderr.split()[-1]) / 1024, result.stdout


def main(strided: str, directory: str, side: str = "12000", run_count: str = "3", match: str = "") -> None:
    print("| job | strided, synced (s) | NumPy, synced (s) | NumPy, not synced (s) | strided peak RSS (MiB) | NumPy peak RSS (MiB) |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=directory) as work_directory:
        for label, input_extension, output_extension, args, statement in JOBS:
            if match not in label:
                continue
            src, dst = f"{work_directory}/in.{input_extension}", f"{work_directory}/out.{output_extension}"
            if not os.path.exists(src):
                subprocess.run([sys.executable, "-c", CREATE_INPUT, src, side], check=True)
            samples = []
            for _ in range(int(run_count)):
                own_seconds, own_mib, _ = run_command([strided, *args, src, dst], dst)
                _, peer_mib, output = run_command([sys.executable, "-c", PEER.format(statement=statement), src, dst], dst)
                unsynced_seconds, synced_seconds = map(float, output.split())
                samples.append((own_seconds, synced_seconds, unsynced_seconds, own_mib, peer_mib))
            print("| {} | {:.2f} | {:.2f} | {:.2f} | {:.0f} | {:.0f} |".format(label, *map(statistics.median, zip(*samples))), flush=True)


main(*sys.argv[1:])
