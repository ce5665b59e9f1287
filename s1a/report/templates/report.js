// The page is whole without this script, which only shows one step at a time and adds the keys.
// It never makes markup from text.

const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function setUpTheme() {
  const isDark = () =>
    (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  document.querySelector("#theme").addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
  });
}

function showView(step, view) {
  const buttons = all("button[data-view]", step);
  const shown = buttons.some((button) => button.dataset.view === view) ? view : buttons[0]?.dataset.view;
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.view === shown);
  for (const picture of all("svg[data-view]", step)) {
    picture.classList.toggle("away", picture.dataset.view !== shown);
  }
}

/** Scrolls the list alone, where scrollIntoView would move the page too. */
function reveal(list, link) {
  const [outer, inner] = [list.getBoundingClientRect(), link.getBoundingClientRect()];
  list.scrollTop += Math.min(0, inner.top - outer.top) + Math.max(0, inner.bottom - outer.bottom);
  list.scrollLeft += Math.min(0, inner.left - outer.left) + Math.max(0, inner.right - outer.right);
}

function setUpViewer(viewer) {
  const list = viewer.querySelector(".steps");
  const search = viewer.querySelector("#search");
  const notable = viewer.querySelector("#notable");
  const links = all("a", list);
  const stepOf = (link) => document.getElementById(link.hash.slice(1));
  const linkTo = (hash) => links.find((link) => link.hash === hash);
  const offered = () => links.filter((link) => !link.parentElement.hidden);
  let current;
  let view = "before";

  function select(link) {
    if (!link) return;
    const hadFocus = list.contains(document.activeElement) || current?.step.contains(document.activeElement);
    if (current) {
      current.link.removeAttribute("aria-current");
      current.link.tabIndex = -1;
    }
    for (const each of all(".current", viewer)) each.classList.remove("current");
    current = { link, step: stepOf(link) };
    link.setAttribute("aria-current", "step");
    link.tabIndex = 0;
    current.step.classList.add("current");
    viewer.querySelector(`.ribbon [href="${link.hash}"]`)?.classList.add("current");
    showView(current.step, view);
    reveal(list, link);
    if (hadFocus) link.focus({ preventScroll: true });
  }

  function go(link) {
    if (!link) return;
    select(link);
    history.replaceState(null, "", link.hash);
  }

  function filter() {
    const wanted = search.value.trim().toLowerCase();
    for (const link of links) {
      const isFound = !wanted || stepOf(link).textContent.toLowerCase().includes(wanted);
      link.parentElement.hidden = !isFound || (notable?.checked && !link.querySelector(".tag"));
    }
    const left = offered();
    const isFiltered = left.length < links.length;
    list.classList.toggle("filtered", isFiltered);
    viewer.querySelector("#found").textContent = isFiltered ? `${left.length} of ${links.length} steps` : "";
    if (!left.includes(current.link)) select(left[0]);
  }

  /** For a link from elsewhere on the page, whose step may be filtered out. */
  function jump(link) {
    if (link.parentElement.hidden) {
      search.value = "";
      if (notable) notable.checked = false;
      filter();
    }
    go(link);
  }

  function setView(name) {
    view = name;
    showView(current.step, view);
  }

  const move = (by) => go(offered()[offered().indexOf(current.link) + by]);
  const anywhere = {
    j: () => move(1),
    k: () => move(-1),
    b: () => setView("before"),
    a: () => setView("after"),
    z: () => setView(view === "close" ? "before" : "close"),
    "/": () => search.focus(),
    ArrowRight: () => move(1),
    ArrowLeft: () => move(-1),
  };
  const inList = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Home: () => go(offered()[0]),
    End: () => go(offered().at(-1)),
  };
  const toList = () => current.link.focus();
  const inSearch = { Enter: toList, Escape: toList, ArrowDown: toList };

  document.addEventListener("keydown", (event) => {
    const elsewhere = list.contains(event.target) ? { ...anywhere, ...inList } : anywhere;
    const act = (event.target === search ? inSearch : elsewhere)[event.key];
    const scrollsTable = event.key.startsWith("Arrow") && event.target.matches(".scroll");
    if (!act || scrollsTable || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
  document.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-view]");
    if (button) setView(button.dataset.view);
    const anchor = event.target.closest("a");
    const link = anchor && linkTo(anchor.getAttribute("href"));
    if (!link) return;
    event.preventDefault();
    jump(link);
    if (!viewer.contains(anchor)) {
      viewer.scrollIntoView();
      link.focus({ preventScroll: true });
    }
  });
  addEventListener("hashchange", () => linkTo(location.hash) && jump(linkTo(location.hash)));
  search.addEventListener("input", filter);
  notable?.addEventListener("change", filter);

  for (const link of links) link.tabIndex = -1;
  select(linkTo(location.hash) ?? linkTo(viewer.dataset.first));
}

root.classList.add("scripted");
setUpTheme();
all(".viewer").forEach(setUpViewer);
