from itertools import pairwise, product

import numpy
from hypothesis import given
from hypothesis import strategies as st

from spacy_staykate.pipeline.bio import tag_names, tagged_runs, viterbi

NAMES = tag_names(["A", "B"])


def is_valid(tags):
    names = ["O", *(NAMES[tag] for tag in tags)]
    return all(b[0] != "I" or a[1:] == b[1:] for a, b in pairwise(names))


@given(st.integers(0, 10**6), st.integers(1, 4))
def test_viterbi_finds_the_best_valid_sequence(seed, length):
    probabilities = numpy.random.default_rng(seed).dirichlet([0.5] * len(NAMES), length)
    valid = filter(is_valid, product(range(len(NAMES)), repeat=length))
    best = max(valid, key=lambda tags: probabilities[range(length), tags].prod())
    assert viterbi(probabilities) == list(best)


def test_runs():
    tags = [NAMES.index(name) for name in ["B-A", "I-A", "B-A", "O", "B-B", "I-B"]]
    assert list(tagged_runs(tags)) == [(0, 1, 0), (2, 2, 0), (4, 5, 1)]
