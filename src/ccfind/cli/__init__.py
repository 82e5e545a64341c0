"""The command line. Only here is click imported."""
