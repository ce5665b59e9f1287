from s1a.measure.label_file import labels_at
from s1a.rows import read_rows


def test_labels_can_be_added_after_an_editor_changed_the_encoding(tmp_path):
    path = tmp_path / "labels.jsonl"
    for text in ("Café", "Thé"):
        with labels_at(path, "mine") as file:
            file.add({"text": text, "label_id": text}, 1, "jev")
        texts = [row["text"] for row in read_rows(path)]
        path.write_text(path.read_text(encoding="utf-8"), encoding="utf-16", newline="\r\n")
    assert texts == ["Café", "Thé"]
