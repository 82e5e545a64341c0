# Prefix, then Ctrl-F: find a session and resume it in a new window. Add --split or --pane to change that.
bind-key C-f run-shell -b 'ccfind-tmux --client #{q:client_name}'
