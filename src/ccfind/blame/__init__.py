"""From a line, a commit or a pull request to the session that wrote it."""
