"""What is said where the packages for search by meaning cannot be had."""

from types import SimpleNamespace

import pytest

from ccfind import Error
from ccfind import meaning as semantic


@pytest.mark.parametrize(
    ("minor", "advice"),
    [(14, "needs onnxruntime, which this install lacks"), (15, "no wheel for Python 3.15")],
)
def test_without_onnxruntime(monkeypatch, minor, advice):
    monkeypatch.setattr(semantic, "find_spec", lambda name: name != "onnxruntime")
    monkeypatch.setattr(semantic, "sys", SimpleNamespace(version_info=(3, minor)))
    with pytest.raises(Error, match=advice):
        semantic.require_packages()
