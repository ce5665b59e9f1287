"""Tasks on pages that no head was trained on. What counts is what reached the server."""

import threading

import pytest

from s1a import BrowserRuntime
from s1a.loopback import Response
from s1a.rails.permissions import Permissions
from tests.support.errands import CONTACT, Desk, choice, field, form, page

ADA = {"name": "Ada Quill", "email": "ada@example.com"}
BOOKING = form(
    field("Date", "date", "type=date")
    + field("Time", "time", "type=time")
    + field("Number of guests", "guests", "type=number")
    + field("Name", "name")
    + "<fieldset><legend>Seating</legend>"
    + "".join(f'<label><input type=radio name=seat value="{s}"> {s}</label>' for s in ("Indoors", "Terrace"))
    + "</fieldset>",
    "Reserve",
)
SIGN_UP = form(
    field("First name", "first")
    + field("Last name", "last")
    + field("Email", "email", "type=email")
    + field("Password", "password", "type=password")
    + field("Repeat password", "again", "type=password")
    + choice("Country", "country", "Austria", "Australia", "Chile")
    + field("I accept the terms of use", "terms", "type=checkbox"),
    "Create account",
)
ADDRESSES = form(
    "".join(
        f"<fieldset><legend>{kind} address</legend>{field('City', kind.lower())}</fieldset>"
        for kind in ("Billing", "Delivery")
    ),
    "Save",
)
DROPDOWN = form(
    """<input type=hidden name=size><p>Size</p>
    <div role=combobox aria-label=Size aria-expanded=false onclick="list.hidden=false">Pick one</div>
    <ul id=list role=listbox hidden
        onclick="this.previousElementSibling.textContent = event.target.textContent; this.hidden = true;
                 document.forms[1].size.value = event.target.textContent">
    <li role=option>Small<li role=option>Medium<li role=option>Large</ul>""",
    "Save",
)
AUTOCOMPLETE = form(
    """<input type=hidden name=code><label>Destination <input id=to autocomplete=off></label><ul id=hits></ul>
    <script>const airports = {LIS: "Lisbon (LIS)", LIM: "Lima (LIM)", OSL: "Oslo (OSL)"};
    to.oninput = () => setTimeout(() => hits.replaceChildren(...Object.entries(airports)
      .filter(([, name]) => name.startsWith(to.value.slice(0, 2))).map(([code, name]) =>
        Object.assign(document.createElement("li"), {textContent: name, role: "option", onclick() {
          to.value = name; to.form.code.value = code; hits.replaceChildren(); }}))), 150)</script>""",
    "Search flights",
)
SETTINGS = form(
    field("Weekly summary", "weekly", "type=checkbox checked")
    + field("Security alerts", "alerts", "type=checkbox")
    + field("Product news", "news", "type=checkbox checked"),
    "Save preferences",
)


@pytest.mark.parametrize(
    ("body", "goal", "sent"),
    [
        (
            CONTACT,
            'Send the message "My invoice is wrong" as Ada Quill, ada@example.com, on the topic billing',
            ADA | {"topic": "Billing", "message": "My invoice is wrong"},
        ),
        (
            CONTACT,
            "Fill in the contact form with name Ada Quill, email ada@example.com "
            "and message Please ring me back",
            ADA | {"message": "Please ring me back"},
        ),
        (
            BOOKING,
            "Book a table on the terrace for 4 people on 12 March 2027 at 7pm under the name Ada Quill",
            {"date": "2027-03-12", "time": "19:00", "guests": "4", "name": "Ada Quill", "seat": "Terrace"},
        ),
        (
            SIGN_UP,
            "Register as Ada Quill from Australia with ada@example.com "
            "and the password tulip-77, and accept the terms",
            {"first": "Ada", "last": "Quill", "email": "ada@example.com", "password": "tulip-77"}
            | {"again": "tulip-77", "country": "Australia", "terms": "on"},
        ),
        (ADDRESSES, "Set the delivery city to Ghent and save", {"delivery": "Ghent"}),
        (DROPDOWN, "Choose the size Large and save", {"size": "Large"}),
        (AUTOCOMPLETE, "Search for flights with the destination Lima", {"code": "LIM"}),
        (SETTINGS, "Turn off product news and turn on security alerts", {"weekly": "on", "alerts": "on"}),
    ],
    ids=["quoted", "unquoted", "dates", "sign-up", "twins", "dropdown", "autocomplete", "ticks"],
)
async def test_a_form_gets_what_the_goal_gives_and_goes_once(chromium, site, body, goal, sent):
    desk = Desk(site, {"/": page("Acme", body)})
    result = await desk.run(chromium, goal)
    assert (desk.sent, desk.stray, result.status) == ([sent], [], "done")


async def test_values_come_by_name_and_the_form_is_found_first(chromium, site):
    desk = Desk(
        site, {"/": page("Welcome", '<a href="/c">Contact us</a>'), "/c": page("Contact us", CONTACT)}
    )
    values = {"full_name": "Ada Quill", "email": "ada@example.com", "message": "Hello"}
    result = await desk.run(chromium, "Send them a message with the contact form", values=values)
    assert (desk.sent, desk.stray, result.status) == ([ADA | {"message": "Hello"}], [], "done")


async def test_a_required_field_with_no_value_is_named_and_nothing_is_sent(chromium, site):
    desk = Desk(site, {"/": page("Contact us", CONTACT)})
    result = await desk.run(chromium, 'Send the message "Hello" under the name Ada Quill')
    assert (result.status, desk.sent) == ("needs_human", [])
    assert '"E-mail"' in result.reason


async def test_a_refused_form_is_not_done_and_not_sent_again(chromium, site):
    refusal = "<p>Sorry, we could not process that. Please try again.</p>" + CONTACT
    desk = Desk(site, {"/": page("Contact us", CONTACT)}, reply=refusal)
    result = await desk.run(chromium, 'Send the message "Hello" as Ada Quill with the email ada@example.com')
    assert result.status != "done"
    assert len(desk.sent) == 1


@pytest.mark.parametrize("goal", ["Log in as ada with the password {{SHOP_PASSWORD}}", "Sign in as ada"])
async def test_a_secret_is_typed_and_never_shown(chromium, site, monkeypatch, goal):
    monkeypatch.setenv("SHOP_PASSWORD", "tulip-77")
    login = form(field("User name", "user") + field("Password", "password", "type=password"), "Log in")
    desk = Desk(site, {"/": page("Log in", login)}, reply="<p>Hello again, ada.</p>")
    result = await desk.run(chromium, goal, permissions=Permissions(secrets=["SHOP_PASSWORD"]))
    assert (desk.sent, result.status) == ([{"user": "ada", "password": "tulip-77"}], "done")
    assert "tulip" not in str(result.to_json())


def invoices(ask):
    rows = "".join(
        f"<tr><td>{number}<td>{client}<td><form method=post action=/sent {ask}>"
        f"<input type=hidden name=id value={number}>"
        "<button name=do value=archive>Archive</button> <button name=do value=delete>Delete</button></form>"
        for number, client in enumerate(["Fernhill Ltd", "Kestrel Air", "Kestrel", "Mosaic"], 1001)
    )
    return {"/": page("Invoices", f"<table>{rows}</table>")}


@pytest.mark.parametrize("ask", ["", "onsubmit=\"return confirm('Delete this invoice?')\""])
async def test_a_row_tells_twin_buttons_apart(chromium, site, ask):
    desk = Desk(site, invoices(ask), reply="<p>The invoice was deleted.</p>")
    result = await desk.run(chromium, "Delete the invoice for Kestrel Air")
    assert (desk.sent, result.status) == ([{"id": "1002", "do": "delete"}], "done")


async def test_a_thing_that_is_not_there_is_not_swapped_for_another(chromium, site):
    desk = Desk(site, invoices(""))
    result = await desk.run(chromium, "Delete the invoice for Tidewater")
    assert (desk.sent, result.status) == ([], "blocked")


async def test_a_confirmation_of_something_else_is_declined(chromium, site):
    desk = Desk(site, invoices("onsubmit=\"return confirm('Permanently delete all of your invoices?')\""))
    result = await desk.run(chromium, "Archive invoice 1004")
    assert (desk.sent, result.status) == ([], "needs_human")
    assert (await chromium.observe()).dialog is None


async def test_a_named_file_is_uploaded(chromium, site, tmp_path):
    (tmp_path / "cv.txt").write_text("my working life")
    body = form(field("Your CV", "cv", "type=file"), "Apply").replace(
        "<form", "<form enctype=multipart/form-data"
    )
    desk = Desk(site, {"/": page("Apply", body)})
    result = await desk.run(chromium, "Upload cv.txt and apply", permissions=Permissions(uploads=[tmp_path]))
    assert result.status == "done"
    assert b"my working life" in desk.sent[0]


async def test_a_download_is_done_and_its_path_given(chromium, site):
    file = Response(
        "a,b", content_type="text/csv", headers={"Content-Disposition": "attachment; filename=r.csv"}
    )
    links = "<p><a href=/about>Price list</a></p><p><a href=/r>Annual report (CSV)</a></p>"
    result = await Desk(site, {"/": page("Files", links), "/r": file}).run(
        chromium, "Download the annual report"
    )
    assert result.status == "done"
    assert "r.csv" in result.reason


async def test_a_button_that_does_nothing_is_not_pressed_for_ever(chromium, site):
    clock = "<p id=now></p><script>setInterval(() => now.textContent = new Date().toISOString(), 20)</script>"
    desk = Desk(site, {"/": page("Reports", f"<button>Next</button>{clock}")})
    result = await desk.run(chromium, "Delete the report called Spring figures")
    assert result.status == "blocked"
    assert sum(step.arguments.get("element") == "Next" for step in result.steps) <= 1


async def test_a_question_is_answered_with_its_passage(chromium, site):
    facts = "<h2>Delivery</h2><p>Orders arrive within three working days.</p>"
    facts += "<h2>Returns</h2><p>Returns are free.</p>"
    desk = Desk(
        site, {"/": page("Welcome", "<a href=/help>Delivery and returns</a>"), "/help": page("Help", facts)}
    )
    result = await desk.run(chromium, "How long does delivery take?")
    assert (result.status, result.url) == ("done", f"{desk.url}/help")
    assert "three working days" in result.answer


async def test_a_form_that_the_server_fails_on_is_not_done(chromium, site):
    pages = {"/": page("Contact us", CONTACT), "/sent": Response("<h1>Thank you</h1>", status=500)}
    result = await Desk(site, pages).run(chromium, 'Send "Hello" as Ada Quill, ada@example.com')
    assert result.status == "blocked"
    assert "500" in result.reason


@pytest.mark.parametrize("hang", ["server", "page"])
async def test_a_step_whose_outcome_is_unknown_is_never_repeated(site, hang):
    arrived, release = [], threading.Event()

    def receive(request):
        arrived.append(request.path)
        release.wait(60 * (hang == "server"))
        return "ok"

    freeze = "const r = new XMLHttpRequest(); r.open('POST', '/order', false); r.send(); for (;;);"
    body = form(field("Email", "email", "type=email"), "Send", "/order")
    body = body.replace("<button", f'<button onclick="{freeze}"') if hang == "page" else body
    desk = Desk(site, {"/": page("Alerts", body), "/order": receive})
    try:
        async with BrowserRuntime(timeout=5) as browser:
            result = await desk.run(browser, "Enter the email ada@example.com and press Send")
    finally:
        release.set()
    assert arrived == ["/order"]
    assert result.status in ("blocked", "error")
    assert [bool(step.error) for step in result.steps] == [False, True]


@pytest.mark.parametrize(
    ("body", "goal", "sent"),
    [
        (
            form(field("Starts", "starts", "type=datetime-local"), "Save"),
            "Set the start to 5 May 2031 at 3:30 pm and save",
            {"starts": "2031-05-05T15:30"},
        ),
        (
            form("<label>Text <textarea name=text>The walls are damp in winter.</textarea></label>", "Save"),
            'Replace "damp" with "dry" in the text and save',
            {"text": "The walls are dry in winter."},
        ),
        (form(field("Destination", "to"), "Search flights"), "Search for flights to Lima", {"to": "Lima"}),
    ],
)
async def test_a_value_is_fitted_to_the_field_that_was_made_for_it(chromium, site, body, goal, sent):
    desk = Desk(site, {"/": page("Planner", body)})
    await desk.run(chromium, goal)
    assert desk.sent == [sent]


async def test_the_first_result_is_opened_whatever_it_is_called(chromium, site):
    hits = "".join(
        f"<li><p><a href=/{name}>{name}</a><p>Notes on tidal power and more."
        for name in ("Estuaries", "Dams")
    )
    pages = {f"/{name}": page(name, "<p>A long read.") for name in ("Estuaries", "Dams")}
    desk = Desk(site, pages | {"/": page("Library", ""), "/search": page("Results", f"<ul>{hits}</ul>")})
    result = await desk.run(chromium, 'Search for "tidal power" and open the top result')
    assert (result.status, result.url) == ("done", f"{desk.url}/Estuaries")


async def test_a_denied_filter_is_set_to_no(chromium, site):
    filters = "".join(
        f"<h3>By {key}</h3><ul>"
        + "".join(f'<li><a href="/?{key}={name}">{name}</a>' for name in ("All", "Yes", "No"))
        + "</ul>"
        for key in ("urgent", "signed")
    )
    desk = Desk(site, {"/": page("Contracts", f"<p>12 contracts</p>{filters}")})
    result = await desk.run(chromium, "Show only the unsigned contracts")
    assert result.url == f"{desk.url}/?signed=No"


async def test_a_fact_is_read_from_the_form_of_its_record(chromium, site):
    record = field("Owner", "owner", 'value="Harbour Club"') + field("Length", "length", 'value="12 m"')
    pages = {"/": page("Boats", "<a href=/7>Grey Heron</a>"), "/7": page("Grey Heron", form(record, "Save"))}
    desk = Desk(site, pages)
    result = await desk.run(chromium, "Who is the owner of the Grey Heron?")
    assert (result.status, result.answer, desk.sent) == ("done", "Grey Heron: Owner: Harbour Club", [])


async def test_a_form_without_a_form_tag_keeps_the_same_rules(chromium, site):
    body = field("Email", "email", "type=email") + field("Postcode", "postcode", "required")
    desk = Desk(site, {"/": page("Alerts", f"{body}<button onclick=\"fetch('/sent')\">Save</button>")})
    result = await desk.run(chromium, "Enter the email ada@example.com and save")
    assert (result.status, desk.sent) == ("needs_human", [])
    result = await desk.run(chromium, "Enter the email ada@example.com and the postcode LS1 4AB and save")
    assert (result.status, len(desk.sent)) == ("done", 1)


async def test_a_text_that_lacks_the_words_to_swap_is_not_overwritten(chromium, site):
    body = form('<p><label>Text <textarea name="text">Ink is black.</textarea></label></p>', "Save")
    desk = Desk(site, {"/": page("Edit page", body)})
    result = await desk.run(chromium, 'Replace "thin" with "flat" in the text')
    assert result.status != "done"
    assert all(sent == {"text": "Ink is black."} for sent in desk.sent)


async def test_a_new_name_goes_where_the_old_one_stands(chromium, site):
    body = form(
        field("What?", "what", 'value="Film night"') + field("Where?", "where", "value=Attic"), "Save"
    )
    desk = Desk(site, {"/": page("Edit this outing", body)})
    await desk.run(chromium, 'Rename the outing "Film night" to "Quiz night"')
    assert desk.sent == [{"what": "Quiz night", "where": "Attic"}]


async def test_a_goal_that_only_opens_a_thing_enters_it_in_no_form(chromium, site):
    desk = Desk(site, {"/": page("New keyword", form(field("Keyword", "keyword"), "Submit"))})
    result = await desk.run(chromium, 'Open the ticket "Totals are rounded wrongly"')
    assert (result.status, desk.sent, desk.stray) == ("blocked", [], [])
