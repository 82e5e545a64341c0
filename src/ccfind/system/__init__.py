"""This machine: its folders, the settings, private files, locks and worker processes."""
