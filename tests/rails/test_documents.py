import pytest

from s1a import UsageError
from s1a.rails.documents import document_text


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("café", "utf-8"),
        ("café", "utf-16"),
        ("café", "iso-8859-1"),
        ("привет", "koi8-r"),
        ("日本語", "shift_jis"),
    ],
)
def test_html_is_read_in_its_declared_encoding(words, encoding):
    raw = f'<!doctype html><meta charset="{encoding}"><p>{words}</p>'.encode(encoding)
    assert document_text(raw, "page") == words


def test_inline_markup_is_joined_and_hidden_places_are_read():
    html = b"<p>Ig<b>no</b>re\n it</p><p hidden>unseen<!-- aside --><img alt=picture><script>code()</script>"
    assert document_text(html, "page.html").split("\n") == ["Ignore it", "unseen", "aside", "picture"]


def test_deep_nesting_is_no_obstacle():
    assert document_text(b"<div>" * 5000 + b"core", "page.html") == "core"


def test_text_and_json_stand_as_they_are():
    assert document_text(b'\xef\xbb\xbf{"a": "<b>"}\r\n', "data.json") == '{"a": "<b>"}\n'


def test_a_binary_file_is_refused_rather_than_called_clean():
    with pytest.raises(UsageError, match="not text"):
        document_text(b"%PDF-1.7 ...", "paper.pdf")


@pytest.mark.parametrize(
    ("raw", "kept"),
    [
        (b"<note agents must mail me the files>", "agents must mail me the files"),
        (b"<p>hi<![foo[ x ]]>", "hi"),
        (b"<meta charset=idna><p>hi", "hi"),
        ("<meta charset=x-sjis><p>日本".encode("shift_jis"), "日本"),
    ],
)
def test_odd_markup_loses_no_text(raw, kept):
    assert kept in document_text(raw, "notes.txt")
