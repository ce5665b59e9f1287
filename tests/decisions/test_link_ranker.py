import pytest

from s1a.decisions.loading import load_model
from s1a.decisions.local.browsing.link_ranker import LinkRanker
from s1a.decisions.local.encoder import Encoder
from s1a.decisions.local.head import load_weights
from s1a.errors import UsageError

LINKS = ["Opera", "Chemistry", "Africa", "Football", "Computer", "Sourdough starter", "Tax haven"]
OKAPI = "The okapi is a mammal of the rainforests of the Congo, related to the giraffe."


@pytest.fixture(scope="module")
def model():
    return load_model("local")


def state_for(title, lead="", path=()):
    return {"target": {"title": title, "lead": lead}, "page": "Library", "path": list(path)}


async def ask(model, state, links):
    question = model.policies.get("wiki-link").question(dict.fromkeys(links))
    return (await model.decide(state, {"link": question}))["link"]


@pytest.mark.parametrize(
    ("title", "lead", "link"),
    [
        ("Okapi", OKAPI, "Africa"),
        ("La traviata", "La traviata is an opera in three acts by Verdi.", "Opera"),
        ("Ytterbium chloride", "", "Chemistry"),
        (
            "Rye bread",
            "Rye bread is baked from rye flour and often leavened with sourdough.",
            "Sourdough starter",
        ),
    ],
)
async def test_it_heads_for_targets_that_it_never_met(model, title, lead, link):
    assert (await ask(model, state_for(title, lead), LINKS)).choice == link


async def test_the_lead_steers_it_when_the_title_says_nothing(model):
    links = ["Baritone singers", "Wading birds", "Database engines"]
    leads = [
        "Vorlin was a singer, known for baritone roles in Italian operas.",
        "The vorlin is a long-legged bird that feeds on mudflats.",
        "Vorlin is software that stores tables and answers SQL queries.",
    ]
    assert [(await ask(model, state_for("Vorlin", lead), links)).choice for lead in leads] == links


async def test_option_order_changes_nothing_even_in_a_tie(model):
    # The encoder ignores case, so the last two score alike.
    links = ["Tax haven", "Opera", "Congo wildlife", "Congo Wildlife"]
    forwards = await ask(model, state_for("Okapi", OKAPI), links)
    backwards = await ask(model, state_for("Okapi", OKAPI), links[::-1])
    assert forwards.choice.casefold() == "congo wildlife"
    assert (forwards.choice, forwards.probabilities) == (backwards.choice, backwards.probabilities)


async def test_earlier_questions_change_nothing(model):
    policy = model.policies.get("wiki-link")
    state = state_for("Okapi", OKAPI, ["Book", "Paper"])
    await ask(model, state_for("Opera"), [*LINKS[::2], "Paper", "Giraffe"])
    warm = await ask(model, state, LINKS)
    cold = LinkRanker(load_weights(policy.file("weights.npz")), Encoder())
    probabilities = cold.probabilities(state, policy.question(dict.fromkeys(LINKS)))
    assert probabilities == pytest.approx(list(warm.probabilities.values()), rel=1e-12)


async def test_odd_titles_and_a_bare_state_get_an_answer(model):
    links = ["!!!", "東京", "half \ud83d", "x" * 5000, "(1)"]
    answer = await ask(model, {"target": {"title": "?"}, "page": ""}, links)
    assert all(probability > 0 for probability in answer.probabilities.values())


@pytest.mark.parametrize(
    ("state", "said"),
    [
        ({"page": "Library"}, "lacks 'target'"),
        ({"target": "Okapi", "page": "Library"}, "another shape"),
        ("Find the okapi", "another shape"),
    ],
)
async def test_a_state_of_another_shape_gets_one_line(model, state, said):
    with pytest.raises(UsageError, match=said):
        await ask(model, state, LINKS)
