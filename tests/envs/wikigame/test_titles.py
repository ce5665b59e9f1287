import pytest

from s1a.envs.wikigame.titles import resolve_title
from s1a.errors import UsageError

TITLES = [
    "AC/DC",
    "Albert Einstein",
    "C",
    "C++",
    "Édouard Manet",
    "Hubble's law",
    "Mercury (element)",
    "Mercury (planet)",
    "Polish–Soviet War",
    "Red Dwarf",
    "Red dwarf",
    "Stanisław Lem",
    "Washington, D.C.",
    "100%25 sure",
]


@pytest.mark.parametrize(
    ("typed", "title"),
    [
        ("ALBERT einstein", "Albert Einstein"),
        ("  Albert \u00a0 Einstein\n", "Albert Einstein"),
        ("Albert_Einstein", "Albert Einstein"),
        ('"Albert Einstein"', "Albert Einstein"),
        ("%C3%89douard_Manet", "Édouard Manet"),
        ("E\u0301douard Manet", "Édouard Manet"),
        ("edouard manet", "Édouard Manet"),
        ("stanislaw lem", "Stanisław Lem"),
        ("Hubble’s Law", "Hubble's law"),
        ("hubbles law", "Hubble's law"),
        ("Polish-Soviet War", "Polish–Soviet War"),
        ("washington dc", "Washington, D.C."),
        ("c++", "C++"),
        ("c", "C"),
        ("Red Dwarf", "Red Dwarf"),
        ("red dwarf", "Red dwarf"),
        ("100%25 sure", "100%25 sure"),
        ("https://wiki.example/wiki/AC/DC#History", "AC/DC"),
        ("en.wiki.example/wiki/C%2B%2B?oldid=3", "C++"),
        ("https://wiki.example/w/index.php?title=Mercury_(planet)&action=view", "Mercury (planet)"),
    ],
)
def test_a_title_is_found_as_people_type_it(typed, title):
    assert resolve_title(typed, TITLES) == title


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("Albert Einstien", "did you mean 'Albert Einstein'"),
        ("einstein", "did you mean 'Albert Einstein'"),
        ("Mercury", "'Mercury (planet)' or 'Mercury (element)'"),
        ("RED DWARF", "write 'Red Dwarf' or 'Red dwarf'"),
        ("zzz\nqqq", "check the spelling"),
        ("???", "no article"),
        (" _ ", "empty"),
        ("http://[broken", "not a valid address"),
    ],
)
def test_an_unknown_or_ambiguous_title_gets_one_helpful_line(typed, said):
    with pytest.raises(UsageError) as caught:
        resolve_title(typed, TITLES)
    assert said in str(caught.value)
    assert "\n" not in str(caught.value)
