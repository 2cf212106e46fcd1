from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_staykate.formats import WRITE_FORMATS, read_records, write_records
from spacy_staykate.types import Mention, Record, Relation
from tests.formats.samples import summary

WORDS = st.text("abO2#|é°🧪亜<&\"'\\-_(", min_size=1, max_size=5)
LABELS = st.sampled_from(["Material", "Unit-Op", "O", "温度"])
FIELDS = st.dictionaries(
    st.sampled_from(["year", "journal"]), st.integers() | WORDS | st.lists(WORDS)
)


@st.composite
def records(draw, format):
    """Records with all that the format can hold."""
    result = []
    for number in range(draw(st.integers(1, 3))):
        words = draw(st.lists(WORDS, min_size=1, max_size=6))
        gap = " " if format in ("conll", "pubtator") else draw(st.sampled_from([" ", "\n", " \t"]))
        starts = [len(gap.join([*words[:i], ""])) for i in range(len(words))]
        spans, free = [], 0
        for first in sorted(draw(st.sets(st.integers(0, len(words) - 1)))):
            last = draw(st.integers(first, len(words) - 1))
            if first >= free or format != "conll":
                spans.append(Mention(starts[first], starts[last] + len(words[last]), draw(LABELS)))
                free = last + 1
        record = Record(gap.join(words), None if format == "conll" else f"d{number}", spans)
        if format not in ("conll", "pubtator"):
            record.extra = draw(FIELDS)
            if len(spans) > 1:
                record.relations = [Relation(1, 0, "Acts")]
        result.append(record)
    return result


@pytest.mark.parametrize("format", WRITE_FORMATS)
@given(data=st.data())
def test_what_is_written_is_recognised_and_read_back(format, data):
    written = data.draw(records(format))
    with TemporaryDirectory() as folder:
        write_records(written, Path(folder, "data"), format=format)
        assert list(read_records(Path(folder, "data"))) == written


@pytest.mark.parametrize("format", sorted(set(WRITE_FORMATS) - {"conll", "pubtator", "bioc"}))
def test_unlabelled_is_not_the_same_as_having_no_entity(format, tmp_path):
    write_records([Record("One.", "a"), Record("Two.", "b", [])], tmp_path / "data", format=format)
    assert summary(read_records(tmp_path / "data")) == [("One.", None), ("Two.", [])]


def test_what_a_format_cannot_hold_is_counted(tmp_path, caplog):
    spans = [Mention(0, 4, "A"), Mention(0, 10, "B")]
    write_records([Record("zinc oxide", None, spans, [Relation(0, 1, "In")])], tmp_path / "a.conll")
    assert summary(read_records(tmp_path / "a.conll")) == [("zinc oxide", [(0, 10, "B")])]
    assert "overlapping spans left out: 1" in caplog.text and "relations left out: 1" in caplog.text
