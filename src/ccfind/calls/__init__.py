"""What a tool call did: the edits that it made, and the commits and pull requests."""
