import json

import pytest

from s1a import UsageError
from s1a.envs.catalog import Options
from s1a.envs.millionaire import LIFELINE, create
from s1a.envs.millionaire.questions import read_trivia
from tests.support.episodes import series

FILES = {
    "letters.csv": "Question;A;B;C;D;Correct Answer\nWhich purrs?;Dog;Cat;Cow;Hen;b\n",
    "places.csv": "question,option 1,option 2,option 3,option 4,answer\n"
    "Which purrs?,Dog,Cat,Cow,Hen,2\nWhich clucks?,Dog,Cat,Cow,Hen,4\n",
    "one-cell.tsv": "question\tchoices\tanswer\nWhich purrs?\tDog | Cat | Cow | Hen\tcat\n",
    "indices.jsonl": '{"question": "Which purrs?", "choices": ["Dog", "Cat", "Cow", "Hen"], "answer": 1}',
    "site.json": '{"response_code": 0, "results": [{"question": "Which&#32;purrs?", "correct_answer": "Cat", '
    '"incorrect_answers": ["Dog", "Cow", "Hen"]}]}',
    "animals": "\n#Q Which purrs?\n^ Cat\nA Dog\nB Cat\nC Cow\nD Hen\n\n#Q Broken\n^ No\nA Yes\n",
}


@pytest.mark.parametrize("name", FILES)
def test_questions_are_read_as_people_keep_them(tmp_path, name):
    (tmp_path / name).write_text(FILES[name], encoding="utf-8-sig")
    for data in (tmp_path / name, tmp_path):
        read = read_trivia(data)[0]
        assert (read.question, read.answer) == ("Which purrs?", "Cat")
        assert sorted(read.choices) == ["Cat", "Cow", "Dog", "Hen"]


@pytest.mark.parametrize(("answer", "meant"), [(2, "3"), ("2", "2")])
def test_a_number_in_json_is_a_place_and_a_text_is_a_choice(tmp_path, answer, meant):
    row = {"question": "How many?", "choices": ["1", "2", "3", "4"], "answer": answer}
    (tmp_path / "q.jsonl").write_text(json.dumps(row))
    assert read_trivia(tmp_path / "q.jsonl")[0].answer == meant


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("name,age\nAda,3\n", "no column `question`"),
        ("question,answer\nWhich purrs?,Cat\n", "line 2 has under two choices"),
        (
            "question,a,b,answer\nWhich purrs?,Dog,Cat,Cat\nWhich moos?,Dog,Cat,Cow\n",
            "line 3 has an answer that",
        ),
    ],
)
def test_a_wrong_file_is_refused_with_its_row(tmp_path, text, problem):
    (tmp_path / "q.csv").write_text(text)
    with pytest.raises(UsageError, match=problem):
        read_trivia(tmp_path / "q.csv")


def test_teaching_and_scoring_take_different_splits(tmp_path):
    (tmp_path / "q.csv").write_text(
        "question,a,b,answer,split\nFor scoring?,x,y,a,test\nFor teaching?,x,y,a,train\n"
    )
    asked = [create(Options(data=tmp_path, teaching=each)).reset(0).state for each in (False, True)]
    assert asked == [{"question": "For scoring?"}, {"question": "For teaching?"}]


def test_the_ladder_climbs_from_easy_to_hard_through_fifteen_questions():
    game = create(Options())
    turn, asked, places = game.reset(3), [], set()
    while turn.options:
        asked.append(turn.state["question"])
        places.add(turn.options.index(game.expert()[0]))
        turn = game.step(game.expert()[0])
    level = {each.question: each.difficulty for each in game._questions}
    assert turn.score == len(set(asked)) == 15
    assert asked == sorted(asked, key=level.get)
    assert places == {0, 1, 2, 3}


def test_the_lifeline_serves_once_and_a_wrong_answer_ends_the_game():
    game = create(Options())
    game.reset(0)
    halved = game.step(LIFELINE)
    assert len(halved.options) == 2
    assert game.expert()[0] in halved.options
    second = game.step(game.expert()[0])
    assert len(second.options) == 4
    end = game.step(next(option for option in second.options if option not in game.expert()))
    assert (end.score, end.options) == (1, ())


async def test_the_model_beats_chance_keeps_its_lifeline_while_sure_and_plays_alike_on_both_harnesses():
    local, taken = await series("millionaire", "local", range(20))
    chance, _ = await series("millionaire", "random", range(20))
    assert sum(each.score for each in local) > sum(each.score for each in chance)
    assert any(LIFELINE in options[1:] for options in taken)
    assert (await series("millionaire", "local", range(2), harness="jiuwen"))[1] == taken[:2]
