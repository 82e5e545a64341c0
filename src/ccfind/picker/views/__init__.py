"""A module for each thing that the window can show."""
