"""Few-shot entity recognition for spaCy. Entry points register the components: no import needed."""

__version__ = "0.1.0"
