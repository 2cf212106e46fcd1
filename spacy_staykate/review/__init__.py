"""The self-contained page on which a person corrects labels."""
