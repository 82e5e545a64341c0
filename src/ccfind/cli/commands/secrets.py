from ccfind.cli import options
from ccfind.cli.app import App
from ccfind.cli.output import print_rows
from ccfind.secrets.audit import SECRETS


@options.subcommand("secrets", "ccfind secrets --since 1m", "ccfind secrets --fields hint | sort | uniq -c")
@options.filters
@options.output(SECRETS)
def command(app: App, filters: options.Values) -> None:
    """Print one row for each secret in each session, newest first: what to rotate.

    A row is key, index, updated, project, kind and hint. The hint is the secret's name or its vendor's
    prefix; its value is never printed. A secret that is only on disk, as in a rewound turn, has no index.
    """
    print_rows(app, app.history.secrets(**filters), SECRETS, "secrets")
