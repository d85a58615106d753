"""The pure parts: significance, and pairing statements."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eragraph.federator.search.shifts import significance


def test_significance_is_not_raw_count():
    assert significance(0, 20, 5000, 5000) > significance(400, 600, 5000, 5000) > 0
    assert significance(100, 200, 1000, 2000) == 0
    assert significance(10, 12, 1000, 1000) == 0
    assert significance(2, 0, 5, 5) < significance(1, 0, 5, 5) == 0
    assert significance(3, 0, 100, 0) == 0


@given(st.integers(0, 500), st.integers(0, 500), st.integers(500, 10**6), st.integers(500, 10**6))
def test_swapping_the_sides_turns_a_rise_into_a_fall(before, after, first, second):
    assert significance(before, after, first, second) == pytest.approx(-significance(after, before, second, first))
