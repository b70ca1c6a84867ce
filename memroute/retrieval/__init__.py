"""The library: documents, cut into chunks and searched."""
