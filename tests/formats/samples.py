"""The same two sentences, as each tool writes them."""

import json

from spacy_staykate.formats import read_records

FIRST, SECOND = "Heat zinc oxide to 80 °C .", "Nothing else ."
EXPECTED = [(FIRST, [(0, 4, "Step"), (5, 15, "Material")]), (SECOND, [])]
SPANS = [{"start": a, "end": b, "label": label} for a, b, label in EXPECTED[0][1]]
TAGS = ["B-Step", "B-Material", "I-Material", "O", "O", "O", "O"]


def lines(*objects):
    return "".join(json.dumps(data, ensure_ascii=False) + "\n" for data in objects)


def token_rows(gap, tags=TAGS):
    first = [f"{word}{gap}{tag}\n" for word, tag in zip(FIRST.split(), tags, strict=True)]
    return "".join([*first, "\n", *(f"{word}{gap}O\n" for word in SECOND.split())])


def region(text, start, end, label, quote=None):
    value = {"start": start, "end": end, "text": quote or text[start:end], "labels": [label]}
    return {"type": "labels", "value": value}


def _annotation(start, end, label):
    return (
        f'<annotation id="{start}"><infon key="type">{label}</infon><location offset="{start}" '
        f'length="{end - start}"/><text>{FIRST[start:end]}</text></annotation>\n'
    )


SAMPLES = {
    "records.jsonl": lines({"text": FIRST, "spans": SPANS}, {"text": SECOND, "spans": []}),
    "prodigy.jsonl": lines(
        {"text": FIRST, "spans": SPANS, "answer": "accept", "_input_hash": 1},
        {"text": "Wrong.", "spans": [], "answer": "reject", "_input_hash": 2},
        {"text": SECOND, "answer": "accept", "_input_hash": 3, "_view_id": "ner_manual"},
    ),
    "doccano.jsonl": lines({"text": FIRST, "label": EXPECTED[0][1]}, {"text": SECOND, "label": []}),
    "label-studio.json": json.dumps(
        [
            {
                "data": {"text": FIRST},
                "annotations": [{"result": [region(FIRST, *s) for s in EXPECTED[0][1]]}],
            },
            {"data": {"text": "Skipped."}, "annotations": [{"result": [], "was_cancelled": True}]},
            {"data": {"text": SECOND}, "annotations": [{"result": []}]},
        ],
        ensure_ascii=False,
        indent=1,
    ),
    "tags.conll": token_rows("\t"),
    "tokens.csv": "token,tag\n" + token_rows(","),
    "abstracts.pubtator": (
        f"1|t|{FIRST}\n1|a|\n1\t0\t4\tHeat\tStep\n1\t5\t15\tzinc oxide\tMaterial\n\n"
        f"2|t|{SECOND}\n2|a|\n"
    ),
    "bioc.xml": (
        f"<collection>\n<document><id>1</id><passage><offset>0</offset><text>{FIRST}</text>\n"
        f"{''.join(_annotation(*span) for span in EXPECTED[0][1])}</passage></document>\n"
        f"<document><id>2</id><passage><offset>0</offset><text>{SECOND}</text></passage>"
        "</document>\n</collection>\n"
    ),
}
BRAT = "T1\tStep 0 4\tHeat\nT2\tMaterial 5 15\tzinc oxide\nR1\tActs Arg1:T1 Arg2:T2\n"


def summary(records):
    return [
        (r.text, None if r.spans is None else [(s.start, s.end, s.label) for s in r.spans])
        for r in records
    ]


def read(folder, name, content, format=None):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_records(folder / name, format=format))
