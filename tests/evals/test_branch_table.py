from evals.branches import table
from evals.markers import between_markers
from s1a import load_model
from s1a.resources import resource_dir


def test_the_manual_shows_the_stored_figures_of_every_policy():
    page = table.PAGE.read_text(encoding="utf-8")
    assert table.published().keys() == set(table.POLICIES)
    assert between_markers(page, table.table(table.published())) == page


def test_every_policy_has_a_head_and_a_hundred_bundled_cases():
    policies = load_model("local").policies
    for name in table.POLICIES:
        assert policies.get(name).spec.local, name
        assert (resource_dir("labelled") / f"{name}.jsonl").read_bytes().count(b"\n") >= 100, name


async def test_a_policy_is_measured_as_it_was_published(public_data):
    data = public_data("toole").parent
    measured = await table.measure("local", ["interrupt"], data)
    assert table.table(measured) == table.table({"interrupt": table.published()["interrupt"]})
