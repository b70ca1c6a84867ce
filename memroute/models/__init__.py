"""Every neural model. Only this package knows layer names or switches adapters.

Importing it, `hub` or `prompt` does not import torch.
"""
