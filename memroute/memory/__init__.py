"""User memory: what one user said and prefers. Every call here is scoped to one user."""
