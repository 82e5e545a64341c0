import shutil

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.model import Error
from ccfind.picker import fzf
from ccfind.render import doctor
from ccfind.render.rows import json_line


@options.subcommand("doctor", "ccfind doctor", "ccfind doctor --json | jq '.agents[].skipped'")
@options.as_json
@options.colour
@options.everywhere
def command(app: App) -> None:
    """Explain where a session is, or why it is missing.

    For each agent: the folders checked, the sessions found, and what was skipped and why. Then fzf, the
    clipboard, the index and the settings.
    """
    report = app.history.doctor(_fzf())
    app.print([json_line(report)] if app.as_json else doctor.lines(report, app.paint))


def _fzf() -> dict[str, object]:
    try:
        return {
            "path": (path := fzf.executable()),
            "version": fzf.version(path),
            "on_path": shutil.which("fzf"),
        }
    except (Error, OSError) as error:
        return {"path": None, "error": str(error)}
