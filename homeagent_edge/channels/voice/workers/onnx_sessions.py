"""onnxruntime, set up so that a worker gives back its memory after each request."""

import ctypes
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import onnxruntime

Request = TypeVar("Request")
Reply = TypeVar("Reply")

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def session(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(os.cpu_count() or 1, 4)
    options.enable_cpu_mem_arena = False  # an arena would keep the peak of the longest sentence
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.x64quantprecision", "1")  # int8 overflows on AVX2
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def trimming(handle: Callable[[Request], Reply]) -> Callable[[Request], Reply]:
    """Left alone, glibc maps and unmaps each tensor, and then hoards what is left."""
    libc = ctypes.CDLL(None)
    trim = getattr(libc, "malloc_trim", lambda keep: None)
    for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD) if hasattr(libc, "mallopt") else ():
        libc.mallopt(option, 32 * 1024 * 1024)

    def handle_and_trim(request: Request) -> Reply:
        try:
            return handle(request)
        finally:
            trim(0)

    trim(0)
    return handle_and_trim
