import json
from itertools import pairwise
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parents[1] / "assets" / "sample"
SIZES = {"train": 260, "test": 60}


def read(part):
    lines = (SAMPLE / f"{part}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.parametrize("part", SIZES)
def test_spans_are_whole_words_in_order_and_apart(part):
    for record in read(part):
        text, spans = record["text"], record["spans"]
        for span in spans:
            start, end = span["start"], span["end"]
            assert 0 <= start < end <= len(text), record["id"]
            assert text[start:end] == text[start:end].strip(), record["id"]
            assert not text[:start][-1:].isalnum() and not text[end:][:1].isalnum(), record["id"]
        assert all(left["end"] <= right["start"] for left, right in pairwise(spans)), record["id"]


@pytest.mark.parametrize("part", SIZES)
def test_each_part_has_every_label_and_some_sentences_without_entities(part):
    records = read(part)
    definitions = json.loads((SAMPLE / "labels.json").read_text(encoding="utf-8"))
    assert len(records) == SIZES[part]
    assert {span["label"] for record in records for span in record["spans"]} == set(definitions)
    assert 0.05 <= sum(record["spans"] == [] for record in records) / len(records) <= 0.15


def test_no_id_or_sentence_occurs_twice_within_or_across_the_parts():
    records = read("train") + read("test")
    assert len({record["id"] for record in records}) == len(records)
    assert len({record["text"].casefold() for record in records}) == len(records)


def test_every_record_says_that_a_model_wrote_it():
    sources = {record["source"] for record in read("train") + read("test")}
    assert sources == {"model-written, model-labelled"}
