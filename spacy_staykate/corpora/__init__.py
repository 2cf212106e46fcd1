"""Public corpora, and seeded draws of a pool and test sentences from any corpus."""

from .fetch import fetch_corpus
from .split import split_corpus
from .table import CORPORA, Corpus

__all__ = ["CORPORA", "Corpus", "fetch_corpus", "split_corpus"]
