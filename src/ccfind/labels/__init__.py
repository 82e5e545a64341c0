"""The names, tags, pins and hidden marks that the user gives to sessions."""
