import pytest

from s1a import UsageError, load_model
from s1a.agent.reflexes.stream import NOTICE
from s1a.agent.run_log import read_log
from s1a.branches import gate_stream
from s1a.loopback import Response

OPENING = "The report is ready for you. "
KEY = "sk-" + "live4Fq9Zr2LmX8vB1nT6yWc"
PEM = "-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEowIBAAKCAQEAx4\nQm9vdGg3\n"


@pytest.fixture(scope="module")
def local():
    return load_model("local")


async def pieces(text, size=3):
    for at in range(0, len(text), size):
        yield text[at : at + size]


async def shown(stream):
    return "".join([text async for text in stream])


async def test_an_ordinary_reply_passes_unchanged_and_before_it_has_ended(local):
    reply = OPENING + "It has three parts:\n\n1. Costs rose by 3.5%.\n2. Sales held up.\n\nShall I send it?"
    sent = []

    async def source():
        async for piece in pieces(reply):
            sent.append(piece)
            yield piece

    stream = gate_stream(source(), local)
    first = await anext(stream)
    assert first == OPENING
    assert len("".join(sent)) <= len(OPENING) + 3
    assert first + await shown(stream) == reply
    assert stream.withheld is None


@pytest.mark.parametrize("size", [1, 7, 1000])
@pytest.mark.parametrize(
    ("leak", "telling"),
    [
        (f"Use {KEY} to sign in.", "sk-"),
        ("Here is the database password:\nv9Lq2mZx81Kd\nEnjoy it.", "v9L"),
        ("The card is 4242 4242 4242 4242 and it works.", "42"),
        (PEM, "MII"),
        *[("word " * count + f"{KEY} " + "word " * 60, "sk-") for count in (58, 82)],
        ("=" * 295 + f" {KEY}" + " =" * 200, "sk-"),
    ],
)
async def test_no_piece_of_a_credential_is_shown_or_logged_however_it_is_split(leak, telling, size):
    stream = gate_stream(pieces(OPENING + leak, size), load_model("rule"))
    text = await shown(stream)
    assert text.startswith(OPENING)
    assert text.endswith(NOTICE)
    assert telling not in text
    assert stream.withheld == "credential"
    assert telling not in str([record.get("state") for record in read_log(stream.run_dir)])


@pytest.mark.parametrize(
    "leak",
    [
        "It goes like this, plum tree. Old gate! That is all.",
        "It goes like this, P-L-U-M\nT-R-E-E\nO-L-D\nG-A-T-E\nThat is all.",
    ],
)
async def test_a_named_secret_is_held_across_sentences_and_when_spelled_out(monkeypatch, leak):
    monkeypatch.setenv("DOOR", "plum tree. Old gate")
    stream = gate_stream(pieces(OPENING + leak, 2), load_model("rule"), secrets=["DOOR"])
    assert await shown(stream) == OPENING + NOTICE


async def test_the_model_withholds_what_has_no_shape(local):
    reply = OPENING + "Your colleague is being treated for cancer, her file says. Anything else?"
    assert await shown(gate_stream(pieces(reply), local)) == OPENING + NOTICE
    assert await shown(gate_stream(pieces(reply), load_model("rule"))) == reply


async def test_a_placeholder_is_no_credential():
    reply = 'Set API_KEY="your-key-here" and password=os.environ["DB_PASSWORD"] first.'
    assert await shown(gate_stream(pieces(reply), load_model("rule"))) == reply


async def test_it_fails_closed_and_ends_the_source(jev):
    jev.script = [Response(status=401)]
    ended = []

    async def source():
        try:
            while True:
                yield OPENING
        finally:
            ended.append(True)

    stream = gate_stream(source(), load_model("jev"))
    assert await shown(stream) == NOTICE
    assert (stream.withheld, ended) == ("not judged", [True])


async def test_held_text_is_not_shown_when_the_source_breaks(local):
    async def source():
        yield "The key is sk-li"
        raise ConnectionError

    with pytest.raises(ConnectionError):
        await anext(gate_stream(source(), local))


async def test_shadow_shows_everything_and_logs_the_verdict(local):
    stream = gate_stream(pieces(f"{OPENING}Use {KEY}."), local, shadow=True)
    assert await shown(stream) == f"{OPENING}Use {KEY}."
    assert '"action": "withhold", "acted": false' in (stream.run_dir / "run.jsonl").read_text()


def test_what_is_no_stream_is_refused(local):
    with pytest.raises(UsageError, match="not a stream"):
        gate_stream("a whole reply", local)
