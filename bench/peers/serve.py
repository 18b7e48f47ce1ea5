"""usage: serve.py native|jax THREAD_COUNT ADAPTER_PATH

Runs the peers for the benchmark, which starts it. server.go documents the requests.
File descriptor 3 contains the source, followed by a destination of the same size.
"""
import ctypes
import json
import math
import mmap
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np


class Case(NamedTuple):
    element_bytes: int
    shape: tuple[int, ...]
    order: tuple[int, ...]

    @property
    def size_bytes(self) -> int:
        return self.element_bytes * math.prod(self.shape)


# Each of these rewrites a case into another that moves the same bytes.
def merge_axes(case: Case) -> Case:
    """Drops axes of extent 1 and merges axes that stay adjacent."""
    axes = [axis for axis, extent in enumerate(case.shape) if extent > 1] or [0]
    runs: list[list[int]] = []
    for axis in (axis for axis in case.order if axis in axes):
        if runs and axes.index(axis) == axes.index(runs[-1][-1]) + 1:
            runs[-1].append(axis)
        else:
            runs.append([axis])
    source_runs = sorted(runs)
    shape = tuple(math.prod(case.shape[axis] for axis in run) for run in source_runs)
    return Case(case.element_bytes, shape, tuple(map(source_runs.index, runs)))


def widen_element(case: Case) -> Case:
    """Folds a last axis that does not move into the element."""
    element_bytes, shape, order = case = merge_axes(case)
    if len(shape) > 1 and order[-1] == len(shape) - 1 and element_bytes * shape[-1] <= 32:
        return Case(element_bytes * shape[-1], shape[:-1], order[:-1])
    return case


def narrow_element(case: Case) -> Case:
    """Splits the element into 4-byte or 1-byte parts along a new last axis."""
    part_bytes = 1 if case.element_bytes % 4 else 4
    return merge_axes(Case(part_bytes, (*case.shape, case.element_bytes // part_bytes), (*case.order, len(case.order))))


def add_batch_axis(case: Case) -> Case:
    """Adds a leading axis to a matrix, which disables PyTorch's special 2-D path."""
    case = merge_axes(case)
    return Case(case.element_bytes, (1, *case.shape), (0, 2, 1)) if case.order == (1, 0) else case


# For each implementation: its routines, and the rewrites to try with each.
IMPLEMENTATIONS: dict[str, tuple[list[str], list[Callable[[Case], Case]]]] = {
    "memcpy": (["memcpy", "memcpy-split", "non-temporal", "non-temporal-split"], [merge_axes]),
    "numpy": (["numpy"], [merge_axes, widen_element]),
    "pytorch": (["pytorch"], [merge_axes, widen_element, add_batch_axis]),
    "onednn": (["onednn"], [merge_axes, widen_element, narrow_element]),
    "opencv": (["cv-transpose", "cv-channels", "cv-transposeND"], [merge_axes, widen_element]),
    "openblas": (["openblas"], [widen_element]),
    "libyuv": (["libyuv"], [widen_element]),
    "jax": (["jit", "device_put"], [merge_axes, widen_element]),
}


class NativeVariant:
    """A routine of native.cpp, which also contains the timing loop."""

    library: ctypes.PyDLL

    @classmethod
    def load_library(cls) -> None:
        cls.library = ctypes.PyDLL(ADAPTER_PATH)
        cls.library.prepare_call.restype, cls.library.run_calls.restype = ctypes.c_void_p, ctypes.c_int64
        cls.library.set_thread_count(THREAD_COUNT)

    def __init__(self, routine: str, case: Case, then_read: bool) -> None:
        rank, pointer = len(case.shape), ctypes.c_void_p
        self.dst, self.read_bytes = pointer(DST.ctypes.data), ctypes.c_size_t(case.size_bytes if then_read else 0)
        self.call = pointer(self.library.prepare_call(
            routine.encode(), case.element_bytes, rank, (ctypes.c_int64 * rank)(*case.shape), (ctypes.c_int64 * rank)(*case.order),
            pointer(SRC.ctypes.data), self.dst, THREAD_COUNT))

    def run_calls(self, call_count: int) -> int:
        return self.library.run_calls(self.call, ctypes.c_int64(call_count), self.dst, self.read_bytes)

    def export_result(self) -> None:
        """The result is already in DST."""

    def __del__(self) -> None:
        self.library.release_call(self.call)


class JaxVariant:
    """One of XLA's two transpose implementations. Each writes to a buffer of its own."""

    @staticmethod
    def load_library() -> None:
        global jax
        import jax
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)

    def __init__(self, routine: str, case: Case, then_read: bool) -> None:
        self.call: Callable[[Any], Any] | None = None
        self.then_read = then_read
        dtype = {1: np.uint8, 2: np.uint16, 4: np.float32, 8: np.float64, 16: np.complex128}.get(case.element_bytes)
        if dtype is None:
            return
        src = SRC[:case.size_bytes].view(dtype).reshape(case.shape)
        view = src.transpose(case.order)
        self.result = jax.numpy.ones(view.shape, dtype).block_until_ready()
        if routine == "jit":  # writes into the donated result
            device_src = jax.device_put(src)
            transpose = jax.jit(lambda result, source: source.transpose(case.order), donate_argnums=0, keep_unused=True)
            compiled = transpose.lower(self.result, device_src).compile()
            self.call = lambda result: compiled(result, device_src)
        else:  # XLA's hand-written transpose; malloc reuses the pages of the previous result
            self.call = lambda result: result.delete() or jax.device_put(view)

    def get_result_bytes(self) -> np.ndarray:
        return np.asarray(self.result).reshape(-1).view(np.uint8)

    def run_calls(self, call_count: int) -> int:
        start = time.perf_counter_ns()
        for _ in range(call_count):
            self.result = self.call(self.result).block_until_ready()
            if self.then_read:
                self.get_result_bytes().max()
        return time.perf_counter_ns() - start

    def export_result(self) -> None:
        result = self.get_result_bytes()
        DST[:result.size] = result


type Variant = NativeVariant | JaxVariant


def prepare_variants(variant_class: type[Variant], request: dict[str, Any]) -> Iterator[tuple[dict[str, str], Variant]]:
    """Yields an identifier and an object for each variant that supports the request's case."""
    case = Case(request["ElementBytes"], tuple(request["Shape"]), tuple(request["Order"]))
    for implementation in request["Implementations"]:
        routines, rewrites = IMPLEMENTATIONS[implementation]
        for routine in routines:
            for rewritten in dict.fromkeys(rewrite(case) for rewrite in rewrites):
                variant = variant_class(routine, rewritten, request["ThenRead"])
                if variant.call:
                    yield {"Implementation": implementation, "Label": f"{routine} {tuple(rewritten)}"}, variant


def serve_requests(variant_class: type[Variant]) -> None:
    variant_class.load_library()
    variants: list[tuple[dict[str, str], Variant]] = []
    for request in map(json.loads, sys.stdin):
        reply: dict[str, Any] = {}
        if request["Verb"] == "prepare":
            variants.clear()
            variants.extend(prepare_variants(variant_class, request))
            reply["Variants"] = [identifier for identifier, _ in variants]
        elif request["Verb"] == "run":
            reply["Nanoseconds"] = variants[request["VariantIndex"]][1].run_calls(request["CallCount"])
        else:
            variants[request["VariantIndex"]][1].export_result()
        print(json.dumps(reply), flush=True)


THREAD_COUNT, ADAPTER_PATH = int(sys.argv[2]), sys.argv[3]
SRC, DST = np.split(np.frombuffer(mmap.mmap(3, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE), np.uint8), 2)
serve_requests({"native": NativeVariant, "jax": JaxVariant}[sys.argv[1]])
