import re

from spacy_staykate.types import Mention, Record


def marked(text, id=None):
    """A record from text such as "Add [water|Reagent]."."""
    plain, spans = "", []
    for before, words, label in re.findall(r"([^\[]*)(?:\[(.*?)\|(.*?)\])?", text):
        plain += before + words
        if label:
            spans.append(Mention(len(plain) - len(words), len(plain), label))
    return Record(plain, id, spans)
