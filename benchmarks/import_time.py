"""What the plugin adds to `spacy.blank("en")`, once spacy-llm and spacy-transformers are in."""

import statistics
import subprocess
import sys

RUNS = 5
PROGRAM = """
import time, spacy, spacy_llm, spacy_transformers
start = time.perf_counter()
import spacy_staykate.factories
print(time.perf_counter() - start)
"""

if __name__ == "__main__":
    times = [float(subprocess.check_output([sys.executable, "-c", PROGRAM])) for _ in range(RUNS)]
    print(f"{statistics.median(times):.3f} s, the median of {RUNS} processes")
