"""Changes of mind, measured on the same people under the same model."""
