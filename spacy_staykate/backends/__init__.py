"""The models that answer prompts."""
