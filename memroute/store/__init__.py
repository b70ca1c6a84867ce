"""The SQL database, which is the one truth, and the checkpoint files beside it."""
