"""Search by meaning. Only `model`, `embedding` and `nearest` need the packages of the extra."""

import sys
from importlib.util import find_spec

from ccfind.model import Error

PACKAGES = ("apsw", "huggingface_hub", "numpy", "onnxruntime", "sqlite_vec", "tokenizers")


def require_extra() -> None:
    if sys.version_info >= (3, 15) and not find_spec("onnxruntime"):
        raise Error(
            "search by meaning needs onnxruntime, which has no wheel for Python 3.15 or later. Use 3.14:\n"
            "  uv tool install --force --python 3.14 '.[semantic]'"
        )
    if not all(map(find_spec, PACKAGES)):
        raise Error(
            "search by meaning needs the extra [semantic]. Install it from a checkout or from git:\n"
            "  uv tool install --force '.[semantic]'\n"
            "  uv tool install --force 'ccfind[semantic] @ git+URL'\n"
            "(pipx takes the same), and then run `ccfind index --semantic`."
        )
