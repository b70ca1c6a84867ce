import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = {
    f"{page.name}-{n}": code
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for n, code in enumerate(re.findall(r"(?s)```python\n(.*?)```", page.read_text()))
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_python_examples_run_and_get_an_answer(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(EXAMPLES[name], {})
    printed = capsys.readouterr().out
    assert printed and "I don't know" not in printed
