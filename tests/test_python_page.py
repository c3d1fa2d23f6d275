import re
from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "python.md"


def test_the_examples_in_the_manual_hold():
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
