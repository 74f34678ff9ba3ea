"""Usage similarity (King & Cook 2017): splits, protocols, controls and metrics."""
