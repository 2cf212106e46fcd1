"""How the time to split a text grows with its length, on prose and on degenerate input.

python benchmarks/sentence_scaling.py
"""

import time

from spacy_staykate.sentences import sentence_bounds

CHARACTERS = 100_000
TEXTS = {
    "prose": "The gel (see Fig. 2) was dried at 80 °C. It held 0.5 wt. % of Pt. ",
    "wrapped lines with no full stop": "the gel was washed with water and dried in warm air\n",
    "initials": "A. ",
    "dots": ".",
    "open brackets": "(",
    "spaces": " ",
    "line breaks": "\n",
}


def seconds(unit: str, characters: int) -> float:
    text = f"a{unit * (characters // len(unit))}z"
    timings = []
    for _ in range(3):
        start = time.process_time()
        sentence_bounds(text)
        timings.append(time.process_time() - start)
    return min(timings)


def main() -> None:
    for name, unit in TEXTS.items():
        ratio = seconds(unit, 10 * CHARACTERS) / seconds(unit, CHARACTERS)
        print(f"{name}: ten times the text takes {ratio:.1f} times as long")


if __name__ == "__main__":
    main()
