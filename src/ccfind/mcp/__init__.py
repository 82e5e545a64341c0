"""History as tools for an agent, over the Model Context Protocol. Only `server` needs the extra."""
