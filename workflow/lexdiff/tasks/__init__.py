"""The tasks that encoders are applied to and evaluated on."""
