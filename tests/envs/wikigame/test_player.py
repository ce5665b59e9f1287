from s1a.decisions.backends.rule import RuleModel
from s1a.envs.wikigame.graph import Wiki
from s1a.envs.wikigame.player import Move, Player, play_on_graph
from s1a.envs.wikigame.route import MAX_LEAD_CHARACTERS


class Listener(RuleModel):
    def __init__(self):
        super().__init__()
        self.asked = []

    async def decide(self, state, questions):
        self.asked.append((state, questions["link"]))
        return await super().decide(state, questions)


def wiki_of(**links):
    return Wiki({title: tuple(linked) for title, linked in links.items()}, {})


async def test_a_linked_target_or_alias_is_clicked_without_asking():
    model = Listener()
    assert await Player(model, "Cat", "").move("Pet", ["Dog", "Cat"]) == Move("Cat", None, 0)
    assert await Player(model, "Cat", "", ["Cats"]).move("Pet", ["Dog", "Cats"]) == Move("Cats", None, 0)
    assert not model.asked


async def test_the_model_sees_only_the_target_the_page_and_the_way_so_far():
    model = Listener()
    lead = "A small pet. " * 500
    player = Player(model, "Cat", lead)
    await player.move("Home", ["Oven", "Pet"])
    await player.move("Pet", ["Home", "Dog", " ", "Fish", "Dog", "Pet"])
    state, question = model.asked[-1]
    assert state == {
        "target": {"title": "Cat", "lead": lead[:MAX_LEAD_CHARACTERS]},
        "page": "Pet",
        "path": ["Home"],
    }
    assert (question.policy, question.outcomes) == ("wiki-link", ["Dog", "Fish"])


async def test_a_redirect_to_a_visited_page_is_not_clicked_twice():
    player = Player(RuleModel(), "Cat", "")
    assert (await player.move("Home", ["House"])).link == "House"
    assert await player.move("Home", ["House"]) == Move(None, None, 0)
    assert await player.move("Home", ["House"]) is None


async def test_going_back_from_a_dead_end_costs_a_click():
    wiki = wiki_of(A="BD", B="C", C="A", D="Z", Z="")
    moves = []
    result = await play_on_graph(
        wiki, Player(RuleModel(), "Z", ""), "A", on_move=lambda page, move: moves.append((page, move.link))
    )
    assert (result.won, result.path, result.clicks) == (True, list("ABCBADZ"), 6)
    assert moves == [("A", "B"), ("B", "C"), ("C", None), ("B", None), ("A", "D"), ("D", "Z")]
    assert len(result.decision_ms) == 3


async def test_a_game_is_lost_when_every_way_has_been_tried():
    result = await play_on_graph(wiki_of(A="B", B="", Z=""), Player(RuleModel(), "Z", ""), "A")
    assert (result.won, result.path) == (False, list("ABA"))


async def test_the_last_allowed_click_can_win_and_no_later_one():
    wiki = wiki_of(A="B", B="C", C="Z", Z="")
    results = [await play_on_graph(wiki, Player(RuleModel(), "Z", ""), "A", limit) for limit in (3, 2)]
    assert [(result.won, result.clicks) for result in results] == [(True, 3), (False, 2)]


async def test_starting_on_the_target_wins_in_no_clicks():
    result = await play_on_graph(wiki_of(Z=""), Player(RuleModel(), "Z", ""), "Z")
    assert (result.won, result.clicks) == (True, 0)


async def test_the_rule_prefers_words_of_the_title_then_of_the_lead():
    async def pick(*links):
        player = Player(RuleModel(), "Baltic Sea", "It is one of the waters of Europe.")
        return (await player.move("Start", links)).link

    assert await pick("Lord of the Rings", "Europe", "North Sea") == "North Sea"
    assert await pick("Lord of the Rings", "Europe") == "Europe"
