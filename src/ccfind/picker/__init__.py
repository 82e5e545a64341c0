"""fzf is the whole UI. `cli` hands over the commands that its keys call."""
