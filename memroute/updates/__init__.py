"""Every change of knowledge. Facts are committed first; weights follow if they pass."""
