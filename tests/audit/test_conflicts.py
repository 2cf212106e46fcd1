from spacy_staykate.audit.conflicts import sentence_conflicts, string_conflicts
from tests.audit.marked import marked


def strings(*texts):
    conflicts = string_conflicts([marked(text) for text in texts])
    return [(c.text, {label: len(uses) for label, uses in c.uses.items()}) for c in conflicts]


def test_copies_are_grouped_by_labelling_whatever_their_spacing():
    a, b, c = marked("Add [ice|R]."), marked("add  [ice|R] ."), marked("Add ice.")
    assert sentence_conflicts([a, b]) == []
    assert sentence_conflicts([a, b, c, marked("Add oil.")]) == [[[a, b], [c]]]


def test_two_labels_and_no_label():
    found = strings("On [dry ice|L].", "[Dry ice|R] burns.", "Buy dry ice.", "Buy [oil|R].")
    assert found == [("dry ice", {"L": 1, "R": 1, None: 1})]


def test_part_of_a_word_or_of_a_longer_mention_is_no_conflict():
    assert strings("[tin|M] melts", "heating [tin oxide|M]") == []


def test_a_symbol_is_not_the_word_that_it_spells():
    assert strings("[NO|M] and [In|M]", "no gas in it") == []


def test_only_the_longest_unlabelled_string_counts():
    found = strings("[tin|M], [tin oxide|M]", "some tin oxide")
    assert found == [("tin oxide", {"M": 1, None: 1})]


def test_the_most_disputed_string_comes_first():
    found = strings("[oil|M] oil", "[wax|M] [wax|M] wax wax")
    assert [text for text, _ in found] == ["wax", "oil"]
