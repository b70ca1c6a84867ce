"""The facts. The ledger is the truth, and the weights are a compiled form of it."""
