"""Reads the texts of our own writing, and ToolE, for the policies around an agent's tools."""

import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from s1a.rows import read_rows


def written(name: str) -> dict[str, list[str]]:
    """The lines under each `# heading` of a file beside this one."""
    sections: dict[str, list[str]] = {}
    for line in Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines():
        if line.startswith("# "):
            lines = sections[line[2:]] = []
        else:
            lines.append(line)
    return sections


def shuffle_key(text: str) -> int:
    return zlib.crc32(text.encode())


@dataclass(frozen=True)
class Query:
    text: str
    tools: tuple[str, ...]


class ToolE:
    """No recipe reads the name, description or queries of a tool that is marked unseen."""

    def __init__(self, data: Path) -> None:
        tools = read_rows(data / "toole" / "tools.jsonl")
        self.tools: dict[str, str] = {tool["name"]: tool["description"] for tool in tools}
        self.seen: dict[str, str] = {
            tool["name"]: tool["description"] for tool in tools if not tool["unseen"]
        }
        self._rows = read_rows(data / "toole" / "queries.jsonl.gz")

    def training(self, most: int) -> list[Query]:
        """At most so many for each tool, since a few tools have most of the queries."""
        by_tool = defaultdict(list)
        for row in self._rows:
            if row["split"] == "train" and self.seen.keys() >= set(row["tools"]):
                by_tool[row["tools"][0]].append(Query(row["query"], tuple(row["tools"])))
        return [
            query
            for queries in by_tool.values()
            for query in sorted(queries, key=lambda query: shuffle_key(query.text))[:most]
        ]

    def test(self) -> list[Query]:
        rows = (
            row for row in self._rows if row["split"] == "test" and self.seen.keys().isdisjoint(row["tools"])
        )
        return [Query(row["query"], tuple(row["tools"])) for row in rows]
