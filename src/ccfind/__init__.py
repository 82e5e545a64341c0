"""Find any past coding-agent conversation and resume it in the right folder."""

__version__ = "0.1.0"
__all__ = ["Error", "History", "Hit", "Message", "Session", "ToolCall"]

TYPE_CHECKING = False  # without importing `typing` for it
if TYPE_CHECKING:
    from ccfind.history import History
    from ccfind.model import Error, Hit, Message, Session, ToolCall
else:

    def __getattr__(name: str) -> object:
        """The public names are loaded on first use."""
        if name not in __all__:
            raise AttributeError(f"module 'ccfind' has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module("ccfind.history" if name == "History" else "ccfind.model"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
