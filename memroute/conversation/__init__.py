"""A user's turns: answering with their memory, writing to it, exporting and erasing it."""
