"""Probing what a model knows: published suites, the ledger, and the guard on every update."""
