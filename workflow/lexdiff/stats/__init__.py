"""Array helpers and bootstrap confidence intervals."""
