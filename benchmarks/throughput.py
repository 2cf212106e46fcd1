"""Sentences a second through `staykate_ner`, as a share of what the server would allow.

The server is a mock in its own process that takes a fixed time for each request, so the ideal is
concurrency / delay. Everything else counts against the pipeline: tokenizing, retrieval with the
TF-IDF embedder, the requests, parsing and alignment. Exits with 1 below the target.
"""

import argparse
import json
import multiprocessing
import random
import re
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spacy.language import Language

TARGET = 0.70
POOL_SIZE = 200
WORDS_PER_SENTENCE = 24
FORMULA = re.compile(r"\b[A-Z][a-z]\dO\d\b")
ELEMENTS = ["Ti", "Fe", "Al", "Zn", "Mn", "Co", "Ni", "Ce", "La", "Nb"]
SYLLABLES = ["cal", "ter", "min", "so", "lu", "dra", "pe", "ox", "an", "rid", "ve", "ly"]


def serve(pipe: Connection, delay: float) -> None:
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from tests.mock_server import MockServer

    def name_the_formulas(request: Any) -> str:
        return json.dumps({"Material": FORMULA.findall(request.question)})

    with MockServer(name_the_formulas, delay=delay, record=False) as server:
        pipe.send(server.base_url)
        pipe.recv()
        pipe.send((server.count, server.peak))


def make_sentence(rng: random.Random) -> str:
    words = [
        "".join(rng.choices(SYLLABLES, k=rng.randint(1, 3))) for _ in range(WORDS_PER_SENTENCE)
    ]
    for place in rng.sample(range(1, WORDS_PER_SENTENCE - 1), 2):
        words[place] = f"{rng.choice(ELEMENTS)}{rng.randint(2, 9)}O{rng.randint(2, 9)}"
    return f"The {' '.join(words)} dried."


def write_labelled(path: Path, texts: list[str]) -> str:
    with path.open("w") as file:
        for text in texts:
            found = FORMULA.finditer(text)
            spans = [{"start": m.start(), "end": m.end(), "label": "Material"} for m in found]
            print(json.dumps({"text": text, "spans": spans}), file=file)
    return str(path)


def make_pipeline(
    base_url: str, folder: Path, rng: random.Random, args: argparse.Namespace
) -> "Language":
    import spacy

    model = {"name": "mock", "base_url": base_url, "max_concurrency": args.concurrency}
    config = {
        "model": {"@llm_models": "spacy-staykate.OpenAI.v1", **model},
        "embedder": {"@llm_misc": "spacy-staykate.TfidfEmbedder.v1"},
        "cache": str(folder / "replies.sqlite") if args.cache else None,
    }
    nlp = spacy.blank("en")
    ner: Any = nlp.add_pipe("staykate_ner", config=config)
    ner.initialize(
        pool=write_labelled(folder / "pool.jsonl", [make_sentence(rng) for _ in range(POOL_SIZE)]),
        static=write_labelled(folder / "static.jsonl", [make_sentence(rng) for _ in range(2)]),
    )
    return nlp


def measure(base_url: str, args: argparse.Namespace) -> tuple[float, float]:
    """Seconds on the clock and on this process's CPU."""
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        nlp = make_pipeline(base_url, Path(folder), rng, args)
        nlp(make_sentence(rng))  # imports the client, which a run pays for only once
        texts = [make_sentence(rng) for _ in range(args.sentences)]
        start, cpu_start = time.perf_counter(), time.process_time()
        entities = sum(len(doc.ents) for doc in nlp.pipe(texts))
        seconds = time.perf_counter() - start, time.process_time() - cpu_start
    expected = sum(len(FORMULA.findall(text)) for text in texts)
    if entities != expected:
        sys.exit(f"The pipeline found {entities} of {expected} entities.")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=4000)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--delay", type=float, default=0.2, help="seconds a request")
    parser.add_argument("--cache", action="store_true", help="also store every reply")
    args = parser.parse_args()

    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=serve, args=(theirs, args.delay), daemon=True).start()
    seconds, cpu_seconds = measure(ours.recv(), args)
    ours.send("stop")
    requests, peak = ours.recv()
    if requests != args.sentences + 1 or peak > args.concurrency:
        sys.exit(f"{args.sentences + 1} sentences took {requests} requests, {peak} at once.")

    rate, ideal = args.sentences / seconds, args.concurrency / args.delay
    print(f"{rate:.0f} of {ideal:.0f} sentences a second: {rate / ideal:.0%} (target {TARGET:.0%})")
    print(
        f"{1000 * cpu_seconds / args.sentences:.1f} ms of CPU a sentence, {peak} requests at once"
    )
    return int(rate / ideal < TARGET)


if __name__ == "__main__":
    sys.exit(main())
