"""From a public corpus's name to record files."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ..errors import ConfigError
from ..types import Record
from .files import verified_files
from .output import write_parts
from .readers import PARTS
from .table import CORPORA, Corpus


def fetch_corpus(name: str, folder: str | Path, source: str | Path | None = None) -> dict[str, int]:
    """Write train.jsonl, dev.jsonl, test.jsonl and labels.json; return the sentence counts.

    `source` takes GitHub's place: a folder, an archive, an archive's URL or a mirror's URL.
    """
    corpus = CORPORA.get(name.lower())
    if corpus is None:
        raise ConfigError(f"There is no corpus {name!r}. Choose from {', '.join(CORPORA)}.")
    files = verified_files(corpus, source)
    with TemporaryDirectory() as scratch:
        for file_name, data in files.items():
            path = Path(scratch, file_name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        parts = {
            part: [_relabel(corpus, sentence) for sentence in corpus.read(Path(scratch), part)]
            for part in PARTS
        }
    return write_parts(Path(folder), parts, corpus.labels)


def _relabel(corpus: Corpus, sentence: Record) -> Record:
    spans = {replace(s, label=corpus.rename.get(s.label, s.label)) for s in sentence.spans or ()}
    return replace(sentence, spans=sorted(span for span in spans if span.label in corpus.labels))
