import gzip
import json
import textwrap

import pytest

from s1a.envs.wikigame.archive import GRAPH_ARCHIVE, GRAPH_FOLDER
from s1a.envs.wikigame.wikispeedia import finished_pairs, lead_paragraph, load_wikispeedia
from s1a.errors import UsageError
from tests.support.wikispeedia import GRAPH, LEAD, write_official


@pytest.mark.parametrize("packed", [True, False])
def test_the_official_layout_loads_packed_or_unpacked(tmp_path, packed):
    wiki = load_wikispeedia(write_official(tmp_path, packed=packed))
    assert wiki.links == {"Åland": ("Ferry", "Baltic Sea"), "Baltic Sea": ("Åland",), "Ferry": ()}
    assert wiki.leads == {"Åland": LEAD}
    assert finished_pairs(tmp_path) == [("Baltic Sea", "Ferry"), ("Åland", "Baltic Sea")]


def test_the_text_is_found_beside_the_graph_folder(tmp_path):
    write_official(tmp_path, packed=False)
    assert load_wikispeedia(tmp_path / GRAPH_FOLDER).leads == {"Åland": LEAD}


def test_a_wrong_folder_says_what_to_give(tmp_path):
    with pytest.raises(UsageError, match=r"holds no articles\.tsv; give the folder"):
        load_wikispeedia(tmp_path)
    with pytest.raises(UsageError, match="is not a folder"):
        load_wikispeedia(tmp_path / "missing")


def test_a_damaged_row_is_named_by_its_line(tmp_path):
    write_official(tmp_path, GRAPH | {"links.tsv": "Ferry\tBaltic_Sea\nFerry\tBalt"})
    with pytest.raises(UsageError, match=r"links\.tsv .* line 2"):
        load_wikispeedia(tmp_path)


def test_an_archive_cut_short_is_named(tmp_path):
    archive = write_official(tmp_path) / GRAPH_ARCHIVE
    archive.write_bytes(archive.read_bytes()[:100])
    with pytest.raises(UsageError, match="damaged or cut short"):
        load_wikispeedia(tmp_path)


def test_the_real_graph_loads_whole(public_data):
    wiki = load_wikispeedia(public_data("wikispeedia"))
    assert len(wiki.links) == 4604
    assert sum(map(len, wiki.links.values())) == 119_882 - 110  # less the links of a page to itself
    assert "painter" in wiki.leads["Édouard Manet"]


def test_the_lead_is_found_in_hard_wrapped_articles(public_data):
    reshaped = public_data("wikispeedia") / "articles_text.jsonl.gz"
    if not reshaped.is_file():
        pytest.skip("needs the reshaped copy, whose leads were taken independently")
    with gzip.open(reshaped) as lines:
        rows = [json.loads(line) for line in lines][::10]
    agreed = 0
    for row in rows:
        blocks = [textwrap.wrap(block, 72, break_on_hyphens=False) for block in row["text"].split("\n\n")]
        wrapped = "\n\n".join("\n".join(f"   {line}" for line in block) for block in blocks)
        agreed += lead_paragraph(wrapped)[:100] == row["lead"][:100]
    assert agreed / len(rows) > 0.9
