# mypy: disable-error-code="import-not-found, import-untyped"
"""Times real clients on each of several .icd files, and prints the first one's advantage.

Every measurement has a process and empty caches of its own, and checks its result.
"""

import ctypes
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.algorithm
import pyopencl.array
import pyopencl.scan

RANDOM = np.random.default_rng(1)
HASHCAT = ["hashcat", "-D1,2", "--backend-ignore-cuda", "--backend-ignore-hip", "--hwmon-disable"]
ROW_MAJOR, AS_IT_IS = 101, 111


def open_queue() -> tuple[Any, int]:
    """A queue, and how many times larger than on a CPU a problem should be."""
    device = cl.get_platforms()[0].get_devices()[0]
    return cl.CommandQueue(cl.Context([device])), 8 if device.type & cl.device_type.GPU else 1


def timings(queue: Any, work: Callable[[], Any]) -> list[float]:
    """Milliseconds for each of the runs that fit in a second after the first."""
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < 1000:
        start = time.perf_counter()
        work()
        queue.finish()
        times.append(1000 * (time.perf_counter() - start))
    return times


def clblast(routine: str, first: bool = False) -> float:
    queue, scale = open_queue()
    library = ctypes.CDLL("libclblast.so.1")
    size = scale * (512 if routine == "Sgemm" else 2048)
    left = RANDOM.integers(-2, 3, (size, size), dtype=np.int8).astype(np.float32)
    right = left.T.copy() if routine == "Sgemm" else left[0].copy()
    a, b, c = (cl.array.to_device(queue, host) for host in (left, right, right * 0))

    def operand(array: Any, step: int) -> list[Any]:
        return [ctypes.c_void_p(array.data.int_ptr), ctypes.c_size_t(0), ctypes.c_size_t(step)]

    count, step = ctypes.c_size_t(size), size if routine == "Sgemm" else 1
    shape = [AS_IT_IS, count, count, count] if routine == "Sgemm" else [count, count]
    arguments = [ROW_MAJOR, AS_IT_IS, *shape, ctypes.c_float(1), *operand(a, size)]
    arguments += [*operand(b, step), ctypes.c_float(0), *operand(c, step)]
    arguments += [ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None]
    function = library[f"CLBlast{routine}"]
    times = timings(queue, lambda: function(*arguments))
    assert (c.get()[-8:] == left[-8:] @ right).all()
    return times[0] if first else float(np.median(times[1:]))


def scan() -> float:
    queue, scale = open_queue()
    numbers = RANDOM.integers(0, 9, scale**2 << 20, dtype=np.int32)
    source, sums = cl.array.to_device(queue, numbers), cl.array.to_device(queue, numbers)
    kernel = cl.scan.InclusiveScanKernel(queue.context, np.int32, "a + b", "0")
    times = timings(queue, lambda: kernel(source, sums))
    assert (sums.get() == numbers.cumsum()).all()
    return float(np.median(times[1:]))


def sort() -> float:
    queue, scale = open_queue()
    numbers = RANDOM.integers(0, 1 << 16, scale**2 << 17, dtype=np.int32)
    keys = cl.array.to_device(queue, numbers)
    sorter = cl.algorithm.RadixSort(queue.context, "int *keys", "keys[i]", ["keys"])
    times = timings(queue, lambda: sorter(keys, key_bits=16))
    assert (sorter(keys, key_bits=16)[0][0].get() == np.sort(numbers)).all()
    return float(np.median(times[1:]))


def hashcat(*arguments: str) -> str:
    return subprocess.run([*HASHCAT, *arguments], capture_output=True, text=True, check=True).stdout


def hash_time(mode: int) -> float:
    """Milliseconds for a million hashes, in hashcat's benchmark, which has a self-test."""
    lines = hashcat("-b", f"-m{mode}", "--machine-readable", "--quiet").split()
    return 1e9 / float(lines[-1].split(":")[-1])


def first_hash() -> float:
    Path("words").write_text("one\ntwo\nthree\n")
    start = time.perf_counter()
    output = hashcat(
        "-m0", "--quiet", "--potfile-disable", hashlib.md5(b"two").hexdigest(), "words"
    )
    assert ":two" in output
    return 1000 * (time.perf_counter() - start)


WORKLOADS: dict[str, Callable[[], float]] = {
    "CLBlast SGEMM, first result": partial(clblast, "Sgemm", first=True),
    "hashcat MD5, first result": first_hash,
    "CLBlast SGEMM": partial(clblast, "Sgemm"),
    "CLBlast SGEMV": partial(clblast, "Sgemv"),
    "PyOpenCL scan": scan,
    "PyOpenCL sort": sort,
    "hashcat MD5, a million": partial(hash_time, 0),
    "hashcat SHA-256, a million": partial(hash_time, 1400),
    "hashcat bcrypt, a million": partial(hash_time, 3200),
}


def measure(name: str, icd: str) -> float:
    with tempfile.TemporaryDirectory() as home:
        folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"), home)
        settings = {**os.environ, **folders, "WORKLOAD": name}
        # Every loader understands a folder, and some also load what the second variable names.
        settings["OCL_ICD_VENDORS"] = f"{Path(shutil.copy(icd, home)).parent}/"
        settings.pop("OCL_ICD_FILENAMES", None)
        command = [sys.executable, str(Path(__file__).resolve())]
        done = subprocess.run(command, cwd=home, env=settings, stdout=subprocess.PIPE, check=False)
    return float(done.stdout) if done.returncode == 0 else np.nan


def main(arguments: list[str]) -> int:
    icds = [argument for argument in arguments if argument.endswith(".icd")]
    pattern = "|".join(argument for argument in arguments if argument not in icds)
    print(f"{'Milliseconds':30}", *(f"{Path(icd).stem:>12}" for icd in icds), "  Speed-up")
    failed = False
    for name in filter(re.compile(pattern).search, WORKLOADS):
        times = [measure(name, icd) for icd in icds]
        failed |= bool(np.isnan(times).any())
        cells = (f"{value:12.5g}" for value in times)
        print(f"{name:30}", *cells, f"{times[-1] / times[0]:10.2f}", flush=True)
    return failed


if __name__ == "__main__":
    if "WORKLOAD" in os.environ:
        print(WORKLOADS[os.environ["WORKLOAD"]]())
    else:
        sys.exit(main(sys.argv[1:]))
