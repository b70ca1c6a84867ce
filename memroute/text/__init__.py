"""Normalising, matching and rewording text. Nothing here needs a model."""
