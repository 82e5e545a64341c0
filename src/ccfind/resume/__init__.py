"""From a session to a running agent: the command, its checks, the clipboard and tmux."""
