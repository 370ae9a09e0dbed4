"""Types and their inference."""
