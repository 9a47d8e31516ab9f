"""How commands show their results: as `text`, or as `pictures` in files."""
