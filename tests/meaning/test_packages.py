"""Where the packages for search by meaning are installed, and what is said elsewhere."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from hatchling.metadata.core import ProjectMetadata
from hatchling.plugin.manager import PluginManager
from packaging import tags
from packaging.requirements import Requirement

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


@pytest.mark.parametrize(
    ("platform_tag", "system", "machine", "has_meaning"),
    [
        ("manylinux_2_36_x86_64", "linux", "x86_64", True),
        ("musllinux_1_2_x86_64", "linux", "x86_64", False),
        ("macosx_14_0_arm64", "darwin", "arm64", True),
        ("macosx_14_0_x86_64", "darwin", "x86_64", False),
    ],
)
def test_they_are_asked_for_only_where_they_have_wheels(
    monkeypatch, platform_tag, system, machine, has_meaning
):
    monkeypatch.setattr(tags, "platform_tags", lambda: iter([platform_tag]))
    declared = ProjectMetadata(str(Path(__file__).parents[2]), PluginManager()).core.dependencies
    there = {"sys_platform": system, "platform_machine": machine, "python_version": "3.12"}
    names = {
        each.name for each in map(Requirement, declared) if not each.marker or each.marker.evaluate(there)
    }
    assert "click" in names
    assert ("onnxruntime" in names) == has_meaning
