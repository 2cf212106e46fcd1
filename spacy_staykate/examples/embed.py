"""Embedders that need no model of their own: TF-IDF, and the vectors that a Doc has."""

from collections.abc import Sequence
from typing import Any

import numpy
from spacy.tokens import Span
from thinc.api import to_numpy

from ..errors import ConfigError


def make_tfidf() -> Any:
    """Character n-grams need no tokenizer, and match the parts of long scientific names."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(
        analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True, dtype=numpy.float32
    )


class TfidfEmbedder:
    """TF-IDF over the pool. It is fitted again at load, which is quick and needs no pickle."""

    def __init__(self) -> None:
        self._vectorizer: Any = None

    def identity(self) -> dict[str, Any]:
        return {"embedder": "tfidf"}

    def fit(self, texts: Sequence[str]) -> Any:
        """Learn the weights from the pool, and return its vectors."""
        self._vectorizer = make_tfidf()
        return self._vectorizer.fit_transform(texts)

    def embed(self, sentences: Sequence[Span]) -> Any:
        return self._vectorizer.transform([sentence.text for sentence in sentences])


class DocVectorEmbedder:
    """`Span.vector`: the pipeline's word vectors, or what an earlier component provides."""

    def identity(self) -> dict[str, Any]:
        return {"embedder": "doc"}

    def embed(self, sentences: Sequence[Span]) -> numpy.ndarray:
        vectors = numpy.array([to_numpy(sentence.vector) for sentence in sentences], "float32")
        if vectors.size == 0:
            raise ConfigError(
                "The embedder uses the Doc's own vectors, and this pipeline has none. Start from "
                "a pipeline with word vectors or a tok2vec, or leave `embedder` at its default."
            )
        return vectors
