"""Writes small data sets in the layout of the official Wikispeedia archives."""

import io
import tarfile

from s1a.envs.wikigame.archive import GRAPH_ARCHIVE, GRAPH_FOLDER, TEXT_ARCHIVE, TEXT_FOLDER

LEAD = (
    "Åland is a group of islands in the Baltic Sea, at the mouth of a gulf, where people speak Swedish "
    "and ferries call every day."
)
ARTICLE = """   #copyright

Åland

2007 Schools Wikipedia Selection. Related subjects: European Geography;
Islands

   This is a featured article. Click here for more information about how it is chosen.

   The harbour is seen here from a hill, on a day when it was free of ice.
   Enlarge
   The harbour is seen here from a hill, on a day when it was free of ice.

   Capital Mariehamn Area 1,580 km² Population 27,000 Currency Euro Time zone EET
   Calling code +358

   Åland is a group of islands in the Baltic Sea, at the mouth of a gulf,
   where people speak Swedish and ferries call every day.

History

   The islands were settled long ago by people who had come over the ice to hunt the seals.
"""
GRAPH = {
    "articles.tsv": "# The list of all articles.\n\n%C3%85land\nBaltic_Sea\nFerry\n",
    "links.tsv": "# Links.\n\n"
    "%C3%85land\tFerry\n%C3%85land\tBaltic_Sea\n%C3%85land\tFerry\n"
    "Baltic_Sea\tBaltic_Sea\nBaltic_Sea\t%C3%85land\n",
    "paths_finished.tsv": "# Paths.\n\n"
    "6a37\t1297740409\t166\tBaltic_Sea;%C3%85land;Ferry\tNULL\n"
    "3824\t1344753412\t88\tBaltic_Sea;%C3%85land;Baltic_Sea;<;Ferry\t3\n"
    "4156\t1349298640\t13\t%C3%85land;Ferry;<;Baltic_Sea\t1\n"
    "4157\t1349298641\t0\tFerry\tNULL\n",
}


def pack(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def archives(graph=GRAPH, articles=None):
    articles = {"%C3%85land.txt": ARTICLE} if articles is None else articles
    return {
        GRAPH_ARCHIVE: pack({f"{GRAPH_FOLDER}/{name}": text for name, text in graph.items()}),
        TEXT_ARCHIVE: pack({f"{TEXT_FOLDER}/{name}": text for name, text in articles.items()}),
    }


def write_official(folder, graph=GRAPH, *, packed=True):
    for name, content in archives(graph).items():
        if packed:
            (folder / name).write_bytes(content)
        else:
            with tarfile.open(fileobj=io.BytesIO(content)) as tar:
                for member in tar:
                    (folder / member.name).parent.mkdir(exist_ok=True)
                    (folder / member.name).write_bytes(tar.extractfile(member).read())
    return folder
