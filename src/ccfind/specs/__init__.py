"""Links between sessions and the specs that they worked on."""
