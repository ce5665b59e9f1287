import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from s1a import Choice, DecisionError, Noul, Score, SetupError, UsageError, load_model
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.head import load_weights, save_weights
from s1a.decisions.local.vector_store import VectorStore
from s1a.decisions.validation import read_answer

TEAM = Choice(
    "Which team should handle this?", {"billing": "Payments and refunds", "tech": "Bugs and crashes"}
)


async def test_local_answers_an_untrained_choice_and_says_it_is_uncalibrated():
    model = load_model()
    for state, team in [("My card was charged twice.", "billing"), ({"text": "The app freezes."}, "tech")]:
        answer = (await model.decide(state, {"team": TEAM}))["team"]
        assert (answer.choice, answer.calibrated, answer.backend) == (team, False, "local")


async def test_local_refuses_a_yes_no_question_that_it_could_only_guess():
    with pytest.raises(DecisionError, match="no trained head"):
        await load_model("local").decide("It rains.", {"q": Noul("Is it dry?")})


def test_a_vector_depends_on_neither_its_batch_nor_the_cache():
    texts = ["Sun", "Moon", "A much longer sentence about the history of the solar system.", "", "x" * 9000]
    encoder = Encoder()
    alone = np.concatenate([encoder.embed([text]) for text in texts])
    np.testing.assert_allclose(Encoder().embed(texts), alone, atol=1e-6)
    np.testing.assert_array_equal(encoder.embed(texts[::-1]), alone[::-1])


def test_vectors_outlive_the_process_and_a_damaged_store_is_begun_again(tmp_path):
    path, texts = tmp_path / "vectors.sqlite", ["Sun", "half an emoji \ud83d"]
    path.write_bytes(b"not a database" * 100)
    vectors = Encoder(VectorStore(path)).embed(texts)
    stored = VectorStore(path).get([*texts, "Moon"])
    np.testing.assert_array_equal([stored[text] for text in texts], vectors)
    assert "Moon" not in stored
    assert VectorStore(path / "cannot" / "exist").get(texts) == {}


def test_a_missing_encoder_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("S1A_ENCODER_DIR", str(tmp_path))
    with pytest.raises(SetupError, match="S1A_ENCODER_DIR"):
        Encoder()


def test_weights_carry_a_version_and_damage_is_named(tmp_path):
    path = tmp_path / "head.npz"
    save_weights(path, {"w": np.arange(3)})
    assert load_weights(path)["w"].tolist() == [0, 1, 2]
    np.savez(path, format=np.array(99))
    with pytest.raises(SetupError, match="upgrade"):
        load_weights(path)
    path.write_bytes(path.read_bytes()[:40])
    with pytest.raises(SetupError, match="not a weights file"):
        load_weights(path)


async def test_rule_picks_by_shared_words():
    assert (await load_model("rule").decide("It CRASHES", {"team": TEAM}))["team"].choice == "tech"


async def test_random_is_seeded_by_the_request_and_spreads_its_picks():
    question = {"q": Choice("Which?", dict.fromkeys("abcd"))}

    async def picks(name):
        return [(await load_model(name).decide(str(state), question))["q"].choice for state in range(40)]

    assert await picks("random") == await picks("random:0") != await picks("random:1")
    assert set(await picks("random")) == set("abcd")


async def test_a_cascade_passes_on_only_what_it_is_unsure_of(jev):
    twins = Choice("Which one?", {"option 1": None, "option 2": None})
    async with load_model("local > jev") as model:
        sure = await model.decide("Please refund my payment.", {"team": TEAM})
        assert (sure.model, jev.requests) == ("local", [])
        mixed = await model.decide("Please refund my payment.", {"twins": twins, "team": TEAM})
    assert list(jev.requests[0]["questions"]) == ["twins"]
    assert [answer.backend for answer in mixed.values()] == ["jev", "local"]
    assert mixed.usage.input_tokens == 1000


async def test_a_cascade_moves_past_a_refusal_but_not_past_its_last_model(jev):
    question = {"q": Noul("Is it dry?")}
    async with load_model("local>jev") as model:
        assert (await model.decide("It rains.", question))["q"].backend == "jev"
    with pytest.raises(DecisionError):
        await load_model("local>rule").decide("It rains.", question)


@pytest.mark.parametrize("name", ["gpt", "local>", "random:x", "rule:1"])
def test_an_unknown_model_lists_the_known(name):
    with pytest.raises(UsageError, match="local, jev, chat"):
        load_model(name)


@pytest.mark.parametrize(
    "build",
    [
        lambda: Noul(" "),
        lambda: Noul("Is it?", {"yes": "it is"}),
        lambda: Choice("Which?", {}),
        lambda: Choice("Which?", ["a", "b"]),
        lambda: Choice("Which?", {"": None}),
        lambda: Score("How much?", "abc"),
    ],
)
def test_a_malformed_question_is_refused_when_it_is_made(build):
    with pytest.raises(UsageError):
        build()


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.floats(0.001, 1), min_size=2, max_size=45))
def test_honest_rounding_always_validates(weights):
    rounded = {f"o{at}": round(weight / sum(weights), 2) for at, weight in enumerate(weights)}
    best = f"o{weights.index(max(weights))}"
    answer = read_answer(
        Choice("Which?", dict.fromkeys(rounded)), {"choice": best, "probabilities": rounded}, "jev"
    )
    assert answer.choice == best
    assert sum(answer.probabilities.values()) == pytest.approx(1)
    assert 0 <= answer.confidence <= 1
