"""Times torch.compile on the cases of strided gpu bench, and prints a Markdown table of both.

    strided gpu bench --random 40 --candidates 10 --json > timings.jsonl
    python bench/gpu.py timings.jsonl

It needs PyTorch with CUDA. Several processes compile at once, and a lock serializes their use of the GPU.
"""

import json
import math
import multiprocessing
import os
import statistics
import sys
from collections.abc import Callable
from multiprocessing.synchronize import Lock
from typing import Any

import torch
from torch._inductor.runtime.triton_heuristics import CachingAutotuner

DTYPES = {1: torch.uint8, 2: torch.float16, 4: torch.float32, 8: torch.float64}
CALLS_PER_SAMPLE = 16
SAMPLE_COUNT = 15
MAX_PROCESS_COUNT = 14  # each keeps a CUDA context and the tensors of one case

gpu_lock: Lock


def initialize_worker(lock: Lock) -> None:
    """Makes the autotuner take the lock too: another process's kernels would distort its timings."""
    global gpu_lock
    gpu_lock = lock
    benchmark_configuration = CachingAutotuner.bench

    def benchmark_exclusively(*args: Any, **kwargs: Any) -> float:
        with lock:
            return benchmark_configuration(*args, **kwargs)

    CachingAutotuner.bench = benchmark_exclusively
    torch._inductor.config.compile_threads = 1


def measure_nanos(call: Callable[[], torch.Tensor]) -> float:
    """Returns the median time of a call by the GPU's clock. A CUDA graph excludes the host's overhead."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(CALLS_PER_SAMPLE):
            call()
    samples = []
    for _ in range(SAMPLE_COUNT):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        graph.replay()  # keeps the GPU busy while the host submits the timed replay
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        samples.append(start.elapsed_time(end) * 1e6 / CALLS_PER_SAMPLE)
    return statistics.median(samples)


def measure_case(case: dict[str, Any]) -> tuple[float, float]:
    """Returns the nanoseconds of CUDA's contiguous copy and of the compiled permutation."""
    order = tuple(case["order"])
    with gpu_lock:
        src = torch.randint(0, 256, case["shape"], device="cuda", dtype=torch.uint8).to(DTYPES[case["element_bytes"]])
        expected = src.permute(order).contiguous()
        torch.cuda.synchronize()
    torch.compiler.reset()
    permute = torch.compile(lambda x: x.permute(order).contiguous(), dynamic=False, mode="max-autotune-no-cudagraphs")
    actual = permute(src)
    with gpu_lock:
        if not actual.is_contiguous() or not torch.equal(actual, expected):
            raise RuntimeError(f"{case['case']}: the result of torch.compile differs from that of permute")
        return measure_nanos(lambda: actual.copy_(expected)), measure_nanos(lambda: permute(src))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with open(sys.argv[1], encoding="utf-8") as file:
        cases = [json.loads(line) for line in file if line.strip()]
    for case in cases:
        if case["element_bytes"] not in DTYPES:
            sys.exit(f"{case['case']}: element_bytes = {case['element_bytes']}, expected one of {list(DTYPES)}")
    print(f"{cases[0]['device']}, PyTorch {torch.__version__}\n")
    print("| case | copy shader, GB/s | CUDA's copy, GB/s | strided, × copy | torch.compile, × copy | strided, × torch.compile | behind the best |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    context = multiprocessing.get_context("spawn")
    rows = []
    with context.Pool(min(len(cases), os.cpu_count() or 1, MAX_PROCESS_COUNT), initialize_worker, (context.Lock(),)) as pool:
        for case, (cuda_copy_nanos, torch_nanos) in zip(cases, pool.imap(measure_case, cases)):
            traffic_bytes = 2 * case["element_bytes"] * math.prod(case["shape"])
            copy_nanos = min(case["copy_ns"], cuda_copy_nanos)
            nanos = case["candidates"][0]["ns"]
            gap = nanos / min(candidate["ns"] for candidate in case["candidates"]) - 1
            rows.append((copy_nanos / nanos, copy_nanos / torch_nanos, torch_nanos / nanos))
            ratios = " | ".join(f"{ratio:.3f}" for ratio in rows[-1])
            print(f"| `{case['case']}` | {traffic_bytes / case['copy_ns']:,.0f} | {traffic_bytes / cuda_copy_nanos:,.0f} | {ratios} | {gap:.1%} |", flush=True)
    for label, summarize in (("geometric mean", statistics.geometric_mean), ("minimum", min)):
        print(f"| {label} | | | " + " | ".join(f"{summarize(column):.3f}" for column in zip(*rows)) + " | |")


if __name__ == "__main__":
    main()
