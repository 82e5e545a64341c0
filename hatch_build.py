"""Chooses the dependencies as ccfind is built, since no environment marker can tell musl from glibc."""

from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging import tags


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        dependencies = list(self.config["always"])
        if not any(platform.startswith("musllinux") for platform in tags.platform_tags()):
            dependencies += [f"{each}; {self.config['meaning-where']}" for each in self.config["meaning"]]
        metadata["dependencies"] = dependencies
