"""Measuring the router on labelled questions."""
