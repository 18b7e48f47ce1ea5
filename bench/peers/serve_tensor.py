"""Runs NumPy and PyTorch for `bench tensor`, which starts it. server.go documents the requests.

File descriptor 3 contains the source, followed by a destination of the same size. Views are built
beforehand, and a variant writes to the destination unless it returns a new array.
"""
import json
import math
import mmap
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

type Case = dict[str, Any]
type Variants = dict[str, Callable[[], Any]]

# NumPy lacks these, so only PyTorch runs their cases.
STORAGE_DTYPES = {"bfloat16": "uint16", "float8_e4m3fn": "uint8"}


def view_array(memory: np.ndarray, operand: dict[str, Any]) -> np.ndarray:
    """Int24 becomes a last axis of three bytes."""
    name, shape = operand["DType"], operand["Shape"]
    dtype, shape = (np.dtype(np.uint8), [*shape, 3]) if name == "int24" else (np.dtype(STORAGE_DTYPES.get(name, name)), shape)
    if operand["BigEndian"]:
        dtype = dtype.newbyteorder(">")
    return memory[operand["OffsetBytes"]:][:math.prod(shape) * dtype.itemsize].view(dtype).reshape(shape)


def view_tensor(array: np.ndarray, operand: dict[str, Any]) -> torch.Tensor:
    return torch.from_numpy(array).view(getattr(torch, operand["DType"], torch.uint8))


def run_all(calls: list[Callable[[], Any]]) -> None:
    for call in calls:
        call()


def list_pad_widths(case: Case) -> list[tuple[int, int]]:
    lengths = zip(case["Before"], case["Inputs"][0]["Shape"], case["Outputs"][0]["Shape"])
    return [(before, dst_length - src_length - before) for before, src_length, dst_length in lengths]


def get_interior(case: Case, dst: Any) -> Any:
    return dst[tuple(slice(before, before + length) for before, length in zip(case["Before"], case["Inputs"][0]["Shape"]))]


def list_numpy_variants(case: Case, inputs: list[np.ndarray], outputs: list[np.ndarray]) -> Variants:
    src, dst, axis = inputs[0], outputs[0], case["Axis"]
    match case["Operation"]:
        case "cast" | "transpose" as operation:
            return {"copyto": partial(np.copyto, dst, src.T if operation == "transpose" else src, "unsafe")}
        case "concat":
            return {"concatenate": partial(np.concatenate, inputs, axis, dst)}
        case "split":
            parts = np.split(src, np.cumsum([output.shape[axis] for output in outputs])[:-1], axis)
            return {"copyto": partial(run_all, [partial(np.copyto, output, part) for output, part in zip(outputs, parts)])}
        case "take":  # mode "raise" with out would buffer the result
            return {"take": partial(src.take, inputs[1], axis, dst, "clip"), "take, allocating": partial(src.take, inputs[1], axis)}
        case "put" if axis == 1 and len(dst) == 1:
            return {"setitem": partial(dst[0].__setitem__, inputs[1], src[0])}
        case "put":
            return {"setitem": partial(dst.__setitem__, (slice(None),) * axis + (inputs[1],), src)}
        case "pad":
            variants: Variants = {"pad": partial(np.pad, src, list_pad_widths(case), case["Mode"])}
            if case["Mode"] == "constant":
                variants["fill and copyto"] = partial(run_all, [partial(dst.fill, 0), partial(np.copyto, get_interior(case, dst), src)])
            return variants
        case "pcm":
            if src.ndim == 2:
                return {"multiply": partial(run_all, [partial(np.multiply, src[:, i], np.float32(2**-15), output[:, 0]) for i, output in enumerate(outputs)])}
            words = np.ndarray(src.shape[:2], np.int32, SRC, case["Inputs"][0]["OffsetBytes"] - 1, src.strides[:2])  # samples in the high bytes
            return {"shift and multiply": lambda: [np.multiply(words[:, i] >> 8, np.float32(2**-23), output[:, 0], dtype=np.float32) for i, output in enumerate(outputs)]}
    raise ValueError(f"unknown operation {case['Operation']!r}")


def list_torch_variants(case: Case, inputs: list[torch.Tensor], outputs: list[torch.Tensor]) -> Variants:
    src, dst, axis = inputs[0], outputs[0], case["Axis"]
    if case["Operation"] in ("take", "put") and axis == 1 and len(dst) == 1:
        src, dst, axis = src[0], dst[0], 0
    match case["Operation"]:
        case "cast":
            return {"copy_": partial(dst.copy_, src)}
        case "transpose":  # a batch axis disables PyTorch's special 2-D path
            return {"copy_": partial(dst.copy_, src.T), "batched copy_": partial(dst[None].copy_, src.T[None])}
        case "concat":
            return {"cat": partial(torch.cat, inputs, axis, out=dst)}
        case "split":
            return {"split_with_sizes_copy": partial(torch.split_with_sizes_copy, src, [output.shape[axis] for output in outputs], axis, out=outputs)}
        case "take":
            return {"index_select": partial(torch.index_select, src, axis, inputs[1], out=dst)}
        case "put":
            return {"index_copy_": partial(dst.index_copy_, axis, inputs[1], src)}
        case "pad":
            widths = [width for pair in reversed(list_pad_widths(case)[1:]) for width in pair]
            mode = {"constant": "constant", "edge": "replicate", "reflect": "reflect", "wrap": "circular"}[case["Mode"]]
            return {"pad": partial(torch.nn.functional.pad, src[None], widths, mode)}
        case "dequantize":
            scales = inputs[1][:, None, :, None]
            blocks = (len(scales), -1, scales.shape[2], src.shape[1] // scales.shape[2])
            src, dst = src.view(blocks), dst.view(blocks)
            return {"float, mul_ and copy_": lambda: dst.copy_(src.float().mul_(scales))}
        case "pcm" if src.dim() == 2:
            return {"copy_ and mul_": partial(run_all, [call for i, output in enumerate(outputs) for call in (partial(output.copy_, src[:, i:i + 1]), partial(output.mul_, 2**-15))])}
    return {}


def list_variants(case: Case) -> list[tuple[dict[str, str], Callable[[], Any]]]:
    inputs, outputs = [view_array(SRC, operand) for operand in case["Inputs"]], [view_array(DST, operand) for operand in case["Outputs"]]
    by_implementation: dict[str, Variants] = {}
    if not any(operand["DType"] in STORAGE_DTYPES for operand in case["Inputs"] + case["Outputs"]):
        by_implementation["numpy"] = list_numpy_variants(case, inputs, outputs)
    if inputs[0].dtype.isnative:
        by_implementation["pytorch"] = list_torch_variants(case, list(map(view_tensor, inputs, case["Inputs"])), list(map(view_tensor, outputs, case["Outputs"])))
    return [({"Implementation": name, "Label": label}, call) for name, variants in by_implementation.items() for label, call in variants.items()]


def export_result(call: Callable[[], Any]) -> None:
    result = call()
    if isinstance(result, torch.Tensor):
        result = result.view(torch.uint8).numpy()
    if isinstance(result, np.ndarray) and not np.may_share_memory(result, DST):
        DST[:result.nbytes] = result.reshape(-1).view(np.uint8)


def serve_requests() -> None:
    variants: list[tuple[dict[str, str], Callable[[], Any]]] = []
    for request in map(json.loads, sys.stdin):
        reply: dict[str, Any] = {}
        if request["Verb"] == "prepare":
            variants = list_variants(request["Tensor"])
            reply["Variants"] = [identifier for identifier, _ in variants]
        elif request["Verb"] == "run":
            call, start = variants[request["VariantIndex"]][1], time.perf_counter_ns()
            for _ in range(request["CallCount"]):
                call()
            reply["Nanoseconds"] = time.perf_counter_ns() - start
        else:
            export_result(variants[request["VariantIndex"]][1])
        print(json.dumps(reply), flush=True)


torch.set_num_threads(1)
torch.set_grad_enabled(False)
SRC, DST = np.split(np.frombuffer(mmap.mmap(3, 0, mmap.MAP_SHARED | mmap.MAP_POPULATE), np.uint8), 2)
serve_requests()
