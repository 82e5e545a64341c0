"""Search by meaning. Only `model`, `embedding` and `nearest` need the packages that some systems lack."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from ccfind.model import Error

PACKAGES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


@contextmanager
def switched_on(variable: str) -> Iterator[None]:
    """Set a variable to 1 while a library loads. An agent that is resumed must not inherit it."""
    before, os.environ[variable] = os.environ.get(variable), "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ[variable]
        else:
            os.environ[variable] = before


def has_packages() -> bool:
    return all(map(find_spec, PACKAGES))


def require_packages() -> None:
    if has_packages():
        return
    if sys.version_info >= (3, 15):
        raise Error(
            "search by meaning needs onnxruntime, which has no wheel for Python 3.15 or later. Use 3.14:\n"
            "  uv tool install --force --python 3.14 ."
        )
    missing = ", ".join(name for name in PACKAGES if not find_spec(name))
    raise Error(
        f"search by meaning needs {missing}, which this install lacks. "
        "Its packages come with ccfind on Linux (x86-64, ARM64), Apple silicon and Windows (x86-64)."
    )
