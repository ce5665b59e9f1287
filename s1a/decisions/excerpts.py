"""Long texts cut to size. Sizes are in UTF-8 bytes, which follow tokens better than characters do."""

_GAP = " … "


def excerpt(text: str, size: int) -> str:
    """Both ends of a text, since a tool says how it fared first or last."""
    raw = text.strip().encode(errors="replace")
    if len(raw) <= size:
        return raw.decode()
    half = max(1, (size - len(_GAP.encode())) // 2)
    return raw[:half].decode(errors="ignore") + _GAP + raw[-half:].decode(errors="ignore")
