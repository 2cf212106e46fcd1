"""BIO tags: their names, and the likeliest valid sequence of them."""

from collections.abc import Iterator, Sequence

import numpy

OUTSIDE = 0


def tag_names(labels: Sequence[str]) -> list[str]:
    """O, then B and I for each label."""
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


def viterbi(probabilities: numpy.ndarray) -> list[int]:
    """The likeliest tags for a (tokens, tags) array, where I only follows its own B or I."""
    if not len(probabilities):
        return []
    scores = numpy.log(numpy.maximum(probabilities, 1e-30))
    inside = numpy.arange(2, scores.shape[1], 2)
    best = scores[0].copy()
    best[inside] = -numpy.inf
    origins = []
    for row in scores[1:]:
        origin = numpy.full(len(row), best.argmax())
        origin[inside] = inside - (best[inside - 1] >= best[inside])
        origins.append(origin)
        best = best[origin] + row
    tags = [int(best.argmax())]
    for origin in reversed(origins):
        tags.append(int(origin[tags[-1]]))
    return tags[::-1]


def tagged_runs(tags: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """The first index, last index and label number of each entity in a valid sequence."""
    for first, tag in enumerate(tags):
        if tag % 2:
            last = first
            while last + 1 < len(tags) and tags[last + 1] == tag + 1:
                last += 1
            yield first, last, tag // 2
