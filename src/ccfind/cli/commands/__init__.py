"""A module for each command, imported only when it runs. It parses, asks History, and prints."""
