"""The config's schema, loading and validation, the commands' options, and the source catalogue."""
