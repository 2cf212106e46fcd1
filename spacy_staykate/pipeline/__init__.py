"""Trained spaCy components."""
