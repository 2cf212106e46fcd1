"""What the plugin adds to `spacy.blank("en")`, once spacy-llm and spacy-transformers are in.

pip compiles a package's bytecode as it installs. A checkout has none under
PYTHONDONTWRITEBYTECODE, and is compiled at every import. Both are timed, on copies.
"""

import compileall
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

RUNS = 5
PACKAGE = Path(__file__).parents[1] / "spacy_staykate"
PROGRAM = """
import time, spacy, spacy_llm, spacy_transformers
start = time.perf_counter()
import spacy_staykate.factories
print(time.perf_counter() - start)
"""


def median_seconds(folder: str) -> float:
    command = [sys.executable, "-B", "-c", PROGRAM]
    return statistics.median(
        float(subprocess.check_output(command, cwd=folder)) for _ in range(RUNS)
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(PACKAGE, Path(folder, PACKAGE.name), ignore=ignore)
        print(f"The median of {RUNS} processes, from source: {median_seconds(folder):.3f} s")
        compileall.compile_dir(folder, quiet=1)
        print(f"With bytecode, as installed: {median_seconds(folder):.3f} s")
