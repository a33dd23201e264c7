import re


def test_the_first_example_runs(checkout):
    example = re.search(r"```python\n(.*?)```", (checkout / "docs/python.md").read_text(), re.DOTALL)[1]
    names = {}
    exec(example, names)
    assert names["table"]["p50_ns"].is_monotonic_increasing
    assert names["found"]["runs"] == 20
