"""fzf is the whole UI, and all that it shows is printed by commands that a user could type.

`views/` says which command, and what each key does. `window` keeps one fzf in step with the open view.
"""
