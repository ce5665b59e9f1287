import pytest

from s1a.agent.task import split_address

URL = "https://example.com/wiki/Mercury_(planet)"


@pytest.mark.parametrize(
    "written", ["{0}", "({0}).", "**{0}**", "[{0}]({0})", "[the shop]({0})", "`{0}`", "<{0}>,"]
)
def test_an_address_is_found_however_it_is_dressed(written):
    url, goal = split_address(f"Open the pricing page on {written.format(URL)}")
    assert url == URL
    assert goal.startswith("Open the pricing page")


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("Find help at localhost:8000/shop.", ("localhost:8000/shop", "Find help at .")),
        ("Please go to www.example.com", ("www.example.com", "")),
        ("Go to “example.com”", ("example.com", "")),
        ("On shop.example, open the cart", ("shop.example", "open the cart")),
        ("Go to http://shop/a and then log in", ("http://shop/a", "log in")),
        ("Search for example.com", (None, "Search for example.com")),
        ("Open setup.py and read it", (None, "Open setup.py and read it")),
        ("Open the Node.js 1.2.3.4 page", (None, "Open the Node.js 1.2.3.4 page")),
    ],
)
def test_a_scheme_may_be_left_out_where_that_is_safe(task, expected):
    assert split_address(task) == expected
