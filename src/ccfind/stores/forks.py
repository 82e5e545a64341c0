"""Agents that the settings define, as another agent under a new name."""

from ccfind import agents
from ccfind.system import settings


def load_settings() -> settings.Settings:
    """Load the settings, and make the forks that they define known to this process."""
    loaded = settings.load(agents.BUILT_IN)
    agents.set_forks({name: own.like for name, own in loaded.agents.items() if own.like})
    return loaded
