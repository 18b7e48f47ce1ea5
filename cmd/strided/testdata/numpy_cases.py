"""NumPy's side of TestRewriteMatchesNumPy.

`write DIR` saves the inputs and prints each command line as JSON.
`check DIR` compares the outputs with NumPy's results for the same inputs.
"""

import io
import json
import os
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

try:
    import ml_dtypes
    import safetensors
    import safetensors.numpy
except ImportError:
    safetensors = None

Arrays = dict[str, np.ndarray]

warnings.simplefilter("ignore")  # NumPy warns of versions 2.0 and 3.0
rng = np.random.default_rng(1)

NUMBERS = "u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split()
RECORDS = [
    [("x", "<f4"), ("y", ">i2", (2, 3))],
    np.dtype([("a", "u1"), ("b", "f8"), ("c", "S3")], align=True),
    [(("a title", "p"), [("q", "M8[ms]"), ("r", "U2")], (2,)), ("it's \"]\\", "?")],
    [("größe", "i4")],  # Latin-1
    [("温度", "f4")],  # needs version 3.0
    [(f"field_{i:020}", "u1") for i in range(2000)],  # needs version 2.0
]


def make_random(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    dtype = np.dtype(dtype)
    size = int(np.prod(shape)) * dtype.itemsize
    return np.frombuffer(rng.bytes(size), dtype).reshape(shape)


def encode_npy(a: np.ndarray, version: tuple[int, int] | None = None) -> bytes:
    out = io.BytesIO()
    np.lib.format.write_array(out, a, version)
    return out.getvalue()


def encode_npz(save: Callable[..., None], arrays: Arrays) -> bytes:
    out = io.BytesIO()
    save(out, **arrays)
    return out.getvalue()


def list_permute_cases() -> Iterator[tuple[bytes, list[str], np.ndarray | Arrays]]:
    """Yields a file's bytes, the arguments, and the expected array or arrays."""
    others = "? c8 c16 g G S1 S7 U3 V5 V40 M8[ns] m8[25s]".split()
    for dtype in [order + code for code in NUMBERS + others for order in "<>"] + RECORDS:
        a = make_random((3, 4, 5), dtype)
        for stored in a, np.asfortranarray(a):
            yield encode_npy(stored), ["--axes", "2,0,1"], a.transpose(2, 0, 1)

    a = make_random((5, 6, 7), "f4")
    for version in (1, 0), (2, 0), (3, 0):
        yield encode_npy(a, version), [], a.T
    yield encode_npy(a), ["--axes", "-1,0,-2"], a.transpose(-1, 0, -2)
    for shape in (), (0,), (1,), (7,), (3, 0, 2), (1,) * 30 + (2, 3), (2,) * 12, (1031, 517), (3, 300, 401):
        b = make_random(shape, "i2")
        yield encode_npy(b), [], b.T
    yield encode_npy(np.zeros((2, 3), [])), [], np.zeros((3, 2), [])

    for stored in a, np.asfortranarray(a):
        for args, expected in [
            (["a b c -> c a b"], a.transpose(2, 0, 1)),
            (["a b c -> (c a) b"], a.transpose(2, 0, 1).reshape(35, 6)),
            (["a (h d) c -> h (c a d)", "--sizes", "h=2"], a.reshape(5, 2, 3, 7).transpose(1, 3, 0, 2).reshape(2, -1)),
            (["... c -> c 1 ..."], a.transpose(2, 0, 1)[:, None]),
            (["a b c -> b (a r) c", "--sizes", "r=3"], a.transpose(1, 0, 2).repeat(3, 1)),
        ]:
            yield encode_npy(stored), ["--pattern", *args], expected

    small = rng.integers(0, 128, (9, 11))
    for source in NUMBERS + ["?", ">f4", ">i8", ">u2"]:
        for target in NUMBERS:
            b, target = small.astype(source), np.dtype("<" + target)
            yield encode_npy(b), ["--axes", "1,0", "--dtype", target.name], b.T.astype(target)
    for b in rng.normal(0, 1e3, (200, 300)), make_random((200, 300), "i8"), make_random((200, 300), "u4"):
        for target in "float16", "float32", "float64":
            yield encode_npy(b), ["--axes", "1,0", "--dtype", target], b.T.astype(target)

    arrays = {"a.weight": a, "dir/b.weight": np.asfortranarray(make_random((2, 3, 4), ">i2")), "größe": make_random((4, 5), "U2")}
    unsuffixed = io.BytesIO()
    with zipfile.ZipFile(unsuffixed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("first.npy", encode_npy(a))
        archive.writestr("second", encode_npy(a))
    yield unsuffixed.getvalue(), [], {"first": a.T, "second": a.T}
    for save in np.savez, np.savez_compressed:
        yield encode_npz(save, arrays), [], {k: v.T for k, v in arrays.items()}
        yield encode_npz(save, {}), [], {}
        mixed = {**arrays, "objects": np.array([{}, None])}
        expected = {k: v.transpose(1, 0, 2) if k.endswith("weight") else v for k, v in mixed.items()}
        yield encode_npz(save, mixed), ["--tensors", "*.weight", "--axes", "1,0,2"], expected


def list_convert_cases() -> Iterator[tuple[bytes, str, list[str], np.ndarray | Arrays]]:
    """Yields a file's bytes, the output's extension, the arguments, and the expected result."""
    mask = np.frombuffer(bytes([0, 255, 255, 1]), "?")
    yield encode_npy(mask), ".npy", ["--dtype", "<f4"], mask.astype("<f4")
    records = make_random((2, 3), RECORDS[0])
    yield encode_npz(np.savez_compressed, {"records": records}), ".npy", [], records
    objects = {"objects": np.array([{}, None]), "mask": mask}
    yield encode_npz(np.savez, objects), ".npz", [], objects
    if safetensors is None:
        return

    arrays = {code: make_random((3, 5), "<" + code) for code in NUMBERS + ["c8"]}
    yield safetensors.numpy.save(arrays), ".npz", [], arrays
    swapped = {name: np.asfortranarray(a.astype(a.dtype.newbyteorder(">"))) for name, a in arrays.items()}
    for save in np.savez, np.savez_compressed:
        yield encode_npz(save, swapped), ".safetensors", [], arrays

    ids = np.array([2049, 70000])
    for dtype in ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.bfloat16:
        size = np.dtype(dtype).itemsize
        codes = np.arange(256**size, dtype=f"<u{size}").view(dtype)
        codes = codes[np.isfinite(codes.astype("f4"))]
        yield safetensors.numpy.save({"w": codes}), ".npy", ["--dtype", "float32"], codes.astype("f4")
        values = np.sort(codes.astype("f4"))
        ties = values[:-1] / 2 + values[1:] / 2
        values = np.concatenate([values, ties, np.nextafter(ties, -np.inf), np.nextafter(ties, np.inf)])
        data = encode_npz(np.savez, {"w": values, "ids": ids})
        yield data, ".safetensors", ["--dtype", np.dtype(dtype).name], {"w": values.astype(dtype), "ids": ids}


def fields_equal(a: np.ndarray, b: np.ndarray) -> bool:
    """Compares bits, including those of NaNs, but not the padding between fields."""
    if a.dtype.names:
        return all(fields_equal(a[name], b[name]) for name in a.dtype.names)
    return a.tolist() == b.tolist() if a.dtype.hasobject else a.tobytes() == b.tobytes()


def check_array(actual: np.ndarray, expected: np.ndarray) -> None:
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    assert actual.flags.c_contiguous and fields_equal(actual, expected)


def check_safetensors(path: str, expected: Arrays) -> None:
    """Compares raw tensors, because the library's NumPy loader lacks float8."""
    with open(path, "rb") as f:
        assert dict(safetensors.deserialize(f.read())) == dict(safetensors.deserialize(safetensors.numpy.save(expected)))


def check_output(command: str, source: str, result: str, expected: np.ndarray | Arrays) -> None:
    if not isinstance(expected, dict):
        check_array(np.load(result, allow_pickle=True), expected)  # the flag also lifts the header size limit
    elif result.endswith(".safetensors"):
        check_safetensors(result, expected)
    else:
        actual = np.load(result, allow_pickle=True)
        assert sorted(actual) == sorted(expected)
        for name in expected:
            check_array(actual[name], expected[name])
        if command == "permute":
            members = [[(m.filename, m.compress_type) for m in zipfile.ZipFile(p).infolist()] for p in (source, result)]
            assert members[0] == members[1]


def main(action: str, directory: str) -> None:
    cases = [("permute", data, ".npz" if isinstance(e, dict) else ".npy", args, e) for data, args, e in list_permute_cases()]
    cases += [("convert", *case) for case in list_convert_cases()]
    for i, (command, data, extension, args, expected) in enumerate(cases):
        source, result = os.path.join(directory, f"in{i}"), os.path.join(directory, f"out{i}{extension}")
        print(json.dumps([command, source, result, *args]))
        if action == "write":
            with open(source, "wb") as f:
                f.write(data)
        else:
            check_output(command, source, result, expected)


main(*sys.argv[1:])
