"""LoRA training: what is taught, and the loop that teaches it."""
