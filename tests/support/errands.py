"""Pages with forms, whose server keeps what is sent to it."""

from urllib.parse import parse_qsl

from s1a import load_model
from s1a.agent.browsing import Browsing
from s1a.agent.run import Setup, run_direct
from s1a.rails.page import guard_for

HEADER = (
    '<header><a href="/">Home</a> <a href="/about">About us</a> <a href="/logout">Sign out</a>'
    '<form action="/search" role="search"><input type="search" name="q" aria-label="Search"></form></header>'
)
FOOTER = (
    '<footer><form method="post" action="/newsletter"><label>Get our newsletter '
    '<input type="email" name="address"></label><button>Subscribe</button></form></footer>'
)


def page(title, body):
    return f"<!doctype html><title>{title} | Acme</title>{HEADER}<main><h1>{title}</h1>{body}</main>{FOOTER}"


def form(body, button="Send", action="/sent"):
    return f'<form method="post" action="{action}">{body}<p><button>{button}</button></p></form>'


def field(label, name, attributes=""):
    return f'<p><label>{label} <input name="{name}" {attributes}></label></p>'


def choice(label, name, *options):
    listed = "".join(f"<option>{option}</option>" for option in options)
    return f'<p><label>{label} <select name="{name}"><option value="">Choose…{listed}</select></label></p>'


class Desk:
    """`sent` has the fields of each form that reached /sent, and `stray` each request not asked for."""

    def __init__(self, site, pages, reply="<p>Thank you. We have got it.</p>"):
        self.sent, self.stray = [], []

        def receive(request):
            is_plain = "multipart" not in request.headers.get("content-type", "")
            self.sent.append(
                dict(parse_qsl(request.body.decode() or request.query)) if is_plain else request.body
            )
            return page("Acme", reply)

        def stray(request):
            self.stray.append(request.path)
            return page("Acme", "")

        self.url = site(
            {"/sent": receive, "/newsletter": stray, "/logout": stray, "/about": page("About us", "")} | pages
        )

    async def run(self, chromium, goal, model="local", **options):
        decider = load_model(model)
        setup = Setup(
            model=decider, make_policy=Browsing, guard=guard_for(decider), start_url=self.url, **options
        )
        return await run_direct(setup, chromium, goal)


CONTACT = form(
    field("Your name", "name", "required")
    + field("E-mail", "email", "type=email required")
    + field("Phone (optional)", "phone", "type=tel")
    + choice("Topic", "topic", "Sales", "Billing", "Press")
    + '<p><label>Message<br><textarea name="message" required></textarea></label></p>'
    + field("Send me offers", "offers", "type=checkbox")
)
