import os
import sys

import click

from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.model import Error

HOW_TO_INSTALL = """Install ccfind with it from a checkout or from git:
  uv tool install --force '.[mcp]'
  uv tool install --force 'ccfind[mcp] @ git+URL'
(pipx takes the same)."""


@options.subcommand("mcp", "ccfind mcp --demo", "claude mcp add --scope user ccfind -- ccfind mcp")
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="Work as if started in this folder, for a client that starts its servers elsewhere.",
)
@options.everywhere
def command(app: App, workspace: str | None) -> None:
    """Serve search, grep, show and blame to a coding agent, over MCP on stdio.

    The tools only read. Their answers are short, have secrets masked, and leave out the calling session.
    """
    try:
        from ccfind.mcp.server import serve
    except ImportError as error:
        if (error.name or "").partition(".")[0] not in ("mcp", "pydantic"):
            raise
        lack = "the one-file build lacks" if getattr(sys, "frozen", False) else "this needs"
        raise Error(f"{lack} the extra [mcp]. {HOW_TO_INSTALL}") from None
    if workspace:
        os.chdir(workspace)
    serve(app.local.demo, app.local.everywhere)
