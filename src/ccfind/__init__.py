"""Find any past coding-agent conversation and resume it in the right folder."""

__version__ = "0.1.0"
