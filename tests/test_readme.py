import re
from pathlib import Path

from tests.scripted_model import TFIDF, scripted


def test_the_first_example_runs(capsys):
    readme = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    small = {"model": scripted(), "embedder": TFIDF}
    exec(example.replace("config={", "config={**small, "), {"small": small})
    assert capsys.readouterr().out == "[('TiO2', 'Material')]\n"
