"""MLflow runs and their plots."""
