"""The functions that rules run. Each imports heavy libraries only when it is called."""
