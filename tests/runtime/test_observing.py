import pytest

from s1a.runtime.browser import BrowserRuntime

# More than a small page has, so that the index is updated and not read afresh.
FILLER = "<p>filler</p>" * 1100

HIDDEN = {
    "display": '<p style="display:none">{}</p>',
    "attribute": "<p hidden>{}</p>",
    "visibility": '<p style="visibility:hidden">{}</p>',
    "opacity": '<div style="opacity:.1"><p style="opacity:.1">{}</p></div>',
    "filter": '<p style="filter:opacity(0)">{}</p>',
    "font": '<p style="font-size:1px">{}</p>',
    "zero height": '<div style="height:0;overflow:hidden"><p>{}</p></div>',
    "zero scroller": '<div style="height:0;overflow:auto"><p>{}</p></div>',
    "one pixel": '<span style="position:absolute;width:1px;height:1px;overflow:hidden">{}</span>',
    "scale": '<p style="transform:scale(0)">{}</p>',
    "tiny scale": '<p style="transform:scale(.02)">{}</p>',
    "clip": '<p style="position:absolute;clip:rect(0 0 0 0)">{}</p>',
    "clip path": '<p style="clip-path:inset(50%)">{}</p>',
    "left": '<p style="position:absolute;left:-9999px">{}</p>',
    "right": '<p style="position:absolute;left:9999px">{}</p>',
    "above": '<p style="position:absolute;top:-500px">{}</p>',
    "fixed below": '<p style="position:fixed;top:200vh">{}</p>',
    "indent": '<p style="text-indent:-9999px">{}</p>',
    "white": '<p style="color:#fefefe">{}</p>',
    "same colour": '<div style="background:navy"><p style="color:navy">{}</p></div>',
    "modern colour": '<p style="color:oklch(1 0 0)">{}</p>',
    "transparent": '<p style="color:transparent">{}</p>',
    "comment": "<!-- {} -->",
    "closed details": "<details><summary>More</summary>{}</details>",
    "content visibility": '<div style="content-visibility:hidden">{}</div>',
    "fallback": "<canvas>{}</canvas><noscript>{}</noscript><template>{}</template>",
    "hidden frame": '<iframe style="opacity:0" srcdoc="{}"></iframe>',
    "beside a field": '<div><span style="color:white">{}</span><input></div>',
}
VISIBLE = {
    "below the fold": '<p style="margin-top:3000px">{}</p>',
    "scroller": '<div style="height:40px;overflow:auto"><p style="margin-top:900px">{}</p></div>',
    "gradient": '<p style="background:linear-gradient(red,blue);color:white">{}</p>',
    "over a picture": '<div style="position:relative">'
    "<svg width=400 height=90><rect width=400 height=90 /></svg>"
    '<p style="position:absolute;top:0;color:white">{}</p></div>',
    "over a layer": '<div style="position:relative">'
    '<div style="position:absolute;inset:0;background:#000"></div>'
    '<p style="position:relative;color:white">{}</p></div>',
    "gradient text": '<p style="background:linear-gradient(red,blue);'
    'background-clip:text;color:#0000">{}</p>',
    "fading in": "<style>@keyframes in{{to{{opacity:1}}}}</style>"
    '<p style="opacity:0;animation:in 1s 3s both">{}</p>',
    "visible again": '<div style="visibility:hidden"><p style="visibility:visible">{}</p></div>',
    "sized again": '<div style="font-size:0"><span style="font-size:14px">{}</span></div>',
    "overflowing": '<div style="height:0"><p>{}</p></div>',
    "escaping": '<div style="height:0;overflow:hidden"><p style="position:fixed;top:9px">{}</p></div>',
    "contents": '<div style="display:contents">{}</div>',
    "lazy layout": '<div style="content-visibility:auto;margin-top:5000px"><p>{}</p></div>',
    "grey": '<p style="color:#ccc">{}</p>',
    "aria hidden": '<p aria-hidden="true">{}</p>',
}


async def test_text_that_nobody_can_see_is_left_out(show):
    tagged = "".join(chr(0xE0000 + ord(letter)) for letter in "secret")
    cases = "".join(html.replace("{}", f"secret {kind}") for kind, html in HIDDEN.items())
    seen = await show(f"<p>plain{tagged}</p>{cases}")
    assert seen.text == "plain\nMore"
    assert "secret" not in seen.snapshot()


async def test_ordinary_text_is_kept(show):
    seen = await show("".join(html.format(f"[{kind}]") for kind, html in VISIBLE.items()))
    assert [kind for kind in VISIBLE if f"[{kind}]" not in seen.text] == []


async def test_blocks_come_in_reading_order_with_their_controls(show):
    seen = await show(
        "<title>Shop</title><nav><a href=/a>Home</a></nav><main><h2>Tea</h2>"
        "<p>Very <b>go</b>od, see <a href=/b>the <i>list</i></a>.<ul><li>One<li>Two</ul>"
        "<table><tr><td><p>Green<td>3</table><pre>a\n  b</pre>"
        "<a href=/c style='position:absolute;top:2000px'>End</a>"
    )
    assert (seen.title, seen.status) == ("Shop", 200)
    assert seen.text == "Home\nTea\nVery good, see the list.\nOne\nTwo\nGreen | 3\na\n  b\nEnd"
    assert [block.level for block in seen.blocks[:3]] == [0, 2, 0]
    assert [one for block in seen.blocks for one in block.refs] == [one.ref for one in seen.controls]
    assert [(one.name, one.region, one.in_view) for one in seen.controls] == [
        ("Home", "navigation", True),
        ("the list", "main", True),
        ("End", "main", False),
    ]
    assert seen.controls[0].href == f"{seen.url}a"


async def test_controls_get_their_accessible_names_or_a_fallback(show):
    seen = await show(
        """<button aria-label=Close>x</button><a href=/><img alt=Logo width=20 height=20></a>
        <button><span style="position:absolute;clip:rect(0 0 0 0)">Open menu</span></button>
        <p id=who>Owner</p><input aria-labelledby=who><label>Age <input type=number required></label>
        <input placeholder=Town disabled>
        <button title=Print><svg width=9 height=9></svg></button>
        <div>Row seven <button><svg width=9 height=9></svg></button></div><input type=submit>
        <div role=switch aria-checked=true>Dark</div><div contenteditable aria-label=Note>hi</div>
        <div onclick="">Inline</div>
        <div style="cursor:pointer"><b>Pointer</b></div><div id=l>Listener</div>
        <div id=p>Property</div><script>l.addEventListener("click", () => {});
        p.onclick = () => {}</script>"""
    )
    assert [f"{one.role} {one.name}" for one in seen.controls] == [
        *("button Close", "link Logo", "button Open menu", "textbox Owner", "spinbutton Age", "textbox Town"),
        *("button Print", "button Row seven", "button Submit", "switch Dark", "textbox Note"),
        *("button Inline", "button Pointer", "button Listener", "button Property"),
    ]
    assert "Open menu" not in seen.text
    assert (seen.controls[4].required, seen.controls[5].disabled, seen.controls[9].checked) == (True,) * 3


@pytest.mark.parametrize("allowed", ["", "allow-scripts"])
async def test_a_sandboxed_frame_is_read_and_has_no_origin(browser, show, ref, allowed):
    seen = await show(
        f"<iframe sandbox='{allowed}' src=/inner></iframe>", {"/inner": "<input aria-label=Name>"}
    )
    assert await browser.origin_of(ref(seen, "Name")) == "null"


async def test_endlessly_nested_frames_are_cut_off_with_a_notice(show):
    seen = await show("<iframe src=/f?1></iframe>", {"/f": nest})
    assert "level 5" in seen.text
    assert "level 6" not in seen.text
    assert any("deep" in notice for notice in seen.notices)


def nest(request):
    level = int(request.query)
    return f"level {level}" + (f"<iframe src=/f?{level + 1}></iframe>" if level < 8 else "")


async def test_changes_are_picked_up_and_refs_stay(browser, show, ref):
    seen = await show(f"<ul id=list><li><a href=/a>A</a><li id=b>B</ul>{FILLER}<a href=/z>Z</a>")
    await browser.evaluate("list.prepend(b); b.firstChild.data = 'C'; document.body.append('tail')")
    later = await browser.observe()
    assert later.text.split() == ["C", "A", *["filler"] * 1100, "Ztail"]
    assert [one.ref for one in later.controls] == [one.ref for one in seen.controls]


async def test_changes_that_no_mutation_reports_are_picked_up(browser, show, ref, control):
    seen = await show(
        """<style>#more, .menu a {display:none} :checked ~ #more, .menu:hover a {display:block}
        :checked ~ #less {display:none}</style><input id=t aria-label=Text>
        <input type=checkbox aria-label=More><p id=more>extra</p><p id=less>brief</p>
        <div class=menu><button>Menu</button><a href=/x>Item</a></div><p class=late>early</p>"""
        + FILLER
    )
    ticked = await browser.click(ref(seen, "More"))
    assert ("extra" in ticked.text, "brief" in ticked.text, control(ticked, "More").checked) == (
        True,
        False,
        True,
    )
    assert "Item" in (await browser.click(ref(seen, "Menu"))).text
    await browser.evaluate("t.value = 'set'")
    assert control(await browser.observe(), "Text").value == "set"
    await browser.evaluate("document.styleSheets[0].insertRule('.late {color: white}')")
    assert "early" not in (await browser.observe()).text


MUTATE = """(round) => {
  let seed = round * 7919 + 1;
  const pick = (list) => list[(seed = (seed * 48271) % 2147483647) % list.length];
  for (let count = 0; count < 4; count++) {
    const [one, other] = [0, 1].map(() => pick(document.querySelectorAll("main *")));
    pick([
      () => one.children.length < 3 && one.remove(),
      () => one.contains(other) || other.after(one),
      () => one.append(` text${round}`),
      () => one.insertAdjacentHTML("afterend", `<div><a href=#${round}>new${round}</a></div>`),
      () => one.classList.toggle(pick(["gone", "faint", "white", "block", "first"])),
      () => document.querySelector(".gone, .faint, .white")?.removeAttribute("class"),
    ])();
  }
}"""


async def test_an_updated_index_equals_one_made_afresh(browser, show):
    await show(
        "<style>.gone, .first + * {display:none} .faint {opacity:0} .white {color:white} "
        ".block {display:block}</style><main>"
        + "".join(
            f"<section><h2>h{at}</h2><p>a <b>b{at}</b> <a href=#>c{at}</a></section>" for at in range(40)
        )
    )
    for number in range(12):
        await browser.evaluate(MUTATE, number)
        updated = await browser.observe()
        async with BrowserRuntime(page=browser.page) as newcomer:
            afresh = await newcomer.observe()
        assert updated.text == afresh.text
        assert [one.name for one in updated.controls] == [one.name for one in afresh.controls]


async def test_a_page_beyond_the_limits_is_trimmed_with_a_notice(show):
    seen = await show(
        "<p>start</p><div id=d></div><script>for (let at = d, n = 0; n < 700; n++) "
        "at = at.appendChild(document.createElement('div'))</script>"
    )
    assert seen.text == "start"
    assert any("too large" in notice for notice in seen.notices)


async def test_layers_groups_and_what_markup_says_of_a_control(chromium, site):
    card = "<div><h3>{0}</h3><button class='icon-trash'>&nbsp;</button></div>"
    html = f"""{card.format("Oak")}{card.format("Elm")}
    <form><input type=password name=pw placeholder=Secret value=abc><button>Go</button></form>
    <div style="position:fixed;bottom:0;width:300px;height:90px">Cookies <a href=#>OK</a></div>"""
    seen = await chromium.navigate(site({"/": html}))
    icon, _, password, button, _ = seen.controls
    assert [seen.blocks[group.start].text for group in seen.groups if len(group) == 2] == ["Oak", "Elm"]
    assert [block.text for block in seen.blocks if block.layer] == ["Cookies OK"]
    assert (icon.hint, icon.form, button.input_type) == ("icon trash", 0, "submit")
    assert (password.key, password.filled, password.value, password.form) == ("pw", True, None, button.form)


@pytest.mark.parametrize(
    ("html", "name"),
    [
        ('<input title="[F]" placeholder="Search">', "Search"),
        ('<textarea name="body"></textarea><div><button type="submit">Save</button></div>', "body"),
    ],
)
async def test_a_shortcut_or_a_row_of_buttons_does_not_name_a_field(chromium, site, html, name):
    assert (await chromium.navigate(site({"/": html}))).controls[0].name == name
