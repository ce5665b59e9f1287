import pytest

from s1a.agent.side_tracks import is_side_track
from s1a.runtime.observation import Control


@pytest.mark.parametrize(
    ("name", "address", "goal", "expected"),
    [
        ("Log out", "/session/end", "Open the price list", True),
        ("Leave", "/?do=logout", "Open the price list", True),
        ("Log out", "/logout", "Sign me out", False),
        ("Prices", "/prices.csv", "Open the price list", True),
        ("Prices", "/prices.csv", "Find the price file", False),
        ("Svenska", "/lang/sv", "Open the price list", True),
        ("Svenska", "/lang/sv", "Show the site in Swedish", False),
        ("csv", "/library/csv.html", "Open the price list", False),
    ],
)
def test_a_link_that_changes_the_session_or_fetches_a_file_needs_asking_for(name, address, goal, expected):
    assert is_side_track(Control("e1", "link", name, href=f"http://shop.example{address}"), goal) == expected
