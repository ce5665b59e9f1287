import pytest

from s1a.errors import UsageError
from s1a.runtime.urls import normalise_url, origin


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" example.com/a?b=c:d ", "https://example.com/a?b=c:d"),
        ("example.com:8443", "https://example.com:8443"),
        ("localhost:8000/a", "http://localhost:8000/a"),
        ("127.0.0.1", "http://127.0.0.1"),
        ("[::1]:8000", "http://[::1]:8000"),
        ("http://intranet/a b", "http://intranet/a b"),
        ("about:blank", "about:blank"),
    ],
)
def test_a_missing_scheme_is_added(typed, url):
    assert normalise_url(typed) == url


@pytest.mark.parametrize(
    "typed",
    ["", "two words", "word", "http://", "/a/path", "a.com:99999", "htp://a.com", "javascript:alert(1)"],
)
def test_nonsense_is_refused(typed):
    with pytest.raises(UsageError, match="not a web address"):
        normalise_url(typed)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("HTTPS://user:key@Example.com:443/a", "https://example.com"),
        ("http://[::1]:8000/", "http://[::1]:8000"),
        ("blob:https://example.com/1", "https://example.com"),
        ("https://a.test\\@example.com", "https://a.test"),
        ("data:text/html,x", "null"),
        ("http://[", "null"),
    ],
)
def test_an_origin_is_written_as_a_browser_writes_it(url, expected):
    assert origin(url) == expected
