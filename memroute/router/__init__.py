"""A question's path: signals, the gate, and reading."""
