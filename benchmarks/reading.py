"""The time to read 50,000 abstracts against 5,000, in each format. The abstracts are made up."""

import argparse
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy_staykate.formats import WRITE_FORMATS, read_records, write_records
from spacy_staykate.types import Mention, Record

SMALL, LARGE = 5_000, 50_000
SENTENCES = 8


def abstracts(count: int) -> Iterator[Record]:
    for number in range(count):
        sentence = (
            f"Zx{number:06d} nanoparticles were precipitated, centrifuged and calcined at 700 °C. "
        )
        starts = range(0, SENTENCES * len(sentence), len(sentence))
        spans = [Mention(start, start + 8, "Material") for start in starts]
        yield Record((sentence * SENTENCES).strip(), f"d{number}", spans)


def cpu_seconds(path: Path, count: int) -> float:
    start = time.process_time()
    if sum(len(record.spans or ()) for record in read_records(path)) != SENTENCES * count:
        raise RuntimeError(f"{path.name} did not give all its spans.")
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=WRITE_FORMATS)
    logging.disable(logging.WARNING)
    print(f"| format | {SMALL:,}, CPU s | {LARGE:,}, CPU s | ratio |\n|---|---|---|---|")
    for format in parser.parse_args().formats:
        with TemporaryDirectory() as folder:
            small, large = Path(folder, "small"), Path(folder, "large")
            write_records(abstracts(SMALL), small, format=format)
            write_records(abstracts(LARGE), large, format=format)
            before, long = cpu_seconds(small, SMALL), cpu_seconds(large, LARGE)
            short = (before + cpu_seconds(small, SMALL)) / 2
        print(f"| {format} | {short:.2f} | {long:.1f} | {long / short:.1f} |", flush=True)


if __name__ == "__main__":
    main()
