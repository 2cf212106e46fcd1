"""Which labelled sentences a prompt shows."""
