import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from s1a import UsageError
from s1a.runtime.observation import Block, Control, Dialog, Observation


def test_controls_are_marked_where_their_text_stands():
    controls = (
        Control("e1", "link", "our prices", href="/p"),
        Control("e2", "combobox", "Size", value="S", options=("S", "L"), required=True),
    )
    blocks = (Block("Shop", level=1), Block("See our prices today.", refs=("e1",)), Block("", refs=("e2",)))
    assert Observation("http://shop.test/", "Shop", controls, blocks).snapshot().split("\n") == [
        "URL: http://shop.test/",
        "Title: Shop",
        "# Shop",
        'See [link "our prices" ref=e1] today.',
        '[combobox "Size" value="S" options=("S", "L") required ref=e2]',
    ]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.integers(1, 400), st.integers(1, 400), st.integers(500, 8000), st.integers(0, 3000))
def test_every_part_is_bounded_and_together_they_hold_every_ref(links, per_block, limit, noise):
    controls = tuple(Control(f"e{number}", "link", f"Link {number}") for number in range(links))
    groups = [controls[start : start + per_block] for start in range(0, links, per_block)]
    blocks = tuple(
        Block(" ".join(c.name for c in group), refs=tuple(c.ref for c in group)) for group in groups
    )
    loud = "x" * noise
    seen = Observation(loud, loud, controls, blocks, dialog=Dialog("confirm", loud), notices=(loud,) * 5)

    parts = [seen.snapshot(limit=limit)]
    while onward := re.search(r"part=(\d+)", parts[-1]):
        parts.append(seen.snapshot(int(onward[1]), limit=limit))

    assert max(map(len, parts)) <= limit
    assert re.findall(r"ref=(\w+)]", "".join(parts)) == [control.ref for control in controls]


def test_a_part_that_does_not_exist_is_refused():
    with pytest.raises(UsageError, match="1 to 1"):
        Observation("about:blank", "").snapshot(2)
