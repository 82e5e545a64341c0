"""Finding the sessions of other clones of a repository, for --here, --file and --changed."""
