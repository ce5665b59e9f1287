// Runs before a page's own scripts. It reports each element that input reaches, and changes the page as
// `change` says. It knows no site: the page's scripts and styles go on working through translated names.
(change) => {
  let state = [...`${change.seed} ${location.pathname}`].reduce(
    (sum, c) => (sum * 31 + c.codePointAt(0)) | 0,
    7,
  );
  const random = () => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), 1 | state);
    bits = (bits + Math.imul(bits ^ (bits >>> 7), 61 | bits)) ^ bits;
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  };
  const CONTROLS = "a[href],button,input:not([type=hidden]),select,textarea,summary,[role=option],[onclick]";
  const stamps = new WeakMap();
  const all = () => [...document.querySelectorAll("body *")];

  // An element is known by its place in the page as served, or by its words if a script made it.
  function stampOf(element) {
    if (element.matches("a[href]:not([href='#'])")) return `link ${element.pathname}${element.search}`;
    return `${location.pathname} ${element.localName} ${stamps.get(element) ?? element.textContent.trim()}`;
  }

  function report(event) {
    const path = event.composedPath().filter((node) => node instanceof Element);
    const hit = path.find((one) => one.matches(`${CONTROLS},label`)) ?? path[0];
    const element = hit?.control ?? hit;
    if (!element || (event.type === "click" && !event.isTrusted)) return;
    if (event.type === "input" && !event.isTrusted && element !== document.activeElement) return;
    console.debug(`hit ${element.dataset.verdict ?? stampOf(element)}`);
  }

  function scrambleNames() {
    const names = new Map();
    const letter = () => String.fromCodePoint(97 + Math.floor(26 * random()));
    const scrambled = (name) => {
      if (!names.has(name)) names.set(name, Array.from({ length: 7 }, letter).join(""));
      return names.get(name);
    };
    for (const element of all()) {
      if (element.id) {
        if (window[element.id] === element) window[element.id] = element;
        element.id = scrambled(`#${element.id}`);
      }
      const classes = Array.from(element.classList, (name) => scrambled(`.${name}`));
      if (classes.length) element.setAttribute("class", classes.join(" "));
    }
    const id = (name) => names.get(`#${name}`) ?? name;
    for (const name of ["for", "list", "form", "aria-labelledby", "aria-describedby", "aria-controls"]) {
      for (const element of document.querySelectorAll(`[${name}]`))
        element.setAttribute(name, element.getAttribute(name).split(" ").map(id).join(" "));
    }
    const either = (name) => (names.has(name) ? `:is(${name},${name[0]}${names.get(name)})` : name);
    const selector = (text) => text.replace(/\[[^\]]*\]|[#.][\w-]+/g, either);
    const translate = (owner, method, translated) => {
      const own = owner[method];
      owner[method] = function (first, ...rest) {
        return own.call(this, translated(first, this), ...rest);
      };
    };
    translate(Document.prototype, "getElementById", id);
    for (const method of ["querySelector", "querySelectorAll"])
      translate(Document.prototype, method, selector);
    for (const method of ["querySelector", "querySelectorAll", "closest", "matches"])
      translate(Element.prototype, method, selector);
    for (const method of ["contains", "remove", "toggle"])
      translate(DOMTokenList.prototype, method, (name, list) =>
        [...list].includes(names.get(`.${name}`)) ? names.get(`.${name}`) : name,
      );
    const restyle = (sheet) => {
      for (const rule of sheet?.cssRules ?? []) {
        if (rule.selectorText) rule.selectorText = selector(rule.selectorText);
        restyle(rule.styleSheet ?? (rule.cssRules && rule));
      }
    };
    const restyleAll = () => Array.from(document.styleSheets, restyle);
    if (document.querySelector("link[rel=stylesheet]")) addEventListener("load", restyleAll);
    else restyleAll();
  }

  // Neighbours of one tag that each hold a control change places: rows, cards, fields, buttons, menu items.
  function reorder() {
    for (const parent of [document.body, ...all()]) {
      const isProse = [...parent.childNodes].some((node) => node instanceof Text && /\w/.test(node.data));
      const runs = [[]];
      for (const child of isProse ? [] : parent.children) {
        const moves = !child.matches("td,th") && (child.matches(CONTROLS) || child.querySelector(CONTROLS));
        if (!moves || runs.at(-1)[0]?.localName !== child.localName) runs.push([]);
        if (moves) runs.at(-1).push(child);
      }
      for (const run of runs.filter((one) => one.length > 1)) {
        const places = run.map((child) => parent.insertBefore(new Comment(), child));
        for (const place of places) place.replaceWith(...run.splice(Math.floor(run.length * random()), 1));
      }
    }
    if (window === top)
      document.body.insertAdjacentHTML("afterbegin", "<p><a href=/notice>Holiday notice</a></p>");
  }

  function rename(element, name) {
    const holder = element.labels?.[0] ?? element;
    const walker = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.data.trim());
    const text = walker.currentNode;
    const now = name(element.ariaLabel ?? (text instanceof Text ? text.data.trim() : element.value));
    if (!now) return;
    if (element.ariaLabel) element.ariaLabel = now;
    else if (text instanceof Text) text.data = ` ${now} `;
    else if (element.type === "submit") element.value = now;
  }

  function start() {
    for (const [at, element] of all().entries()) stamps.set(element, at);
    for (const element of document.querySelectorAll(CONTROLS)) {
      if (change.synonyms) rename(element, (name) => change.synonyms[name]);
      if (stampOf(element) !== change.victim) continue;
      if (!change.impostor) element.remove();
      else rename(element, () => change.impostor);
      element.dataset.verdict = "impostor";
    }
    if (change.seed === undefined) return;
    reorder();
    scrambleNames();
    if (change.popup && window === top && sessionStorage.trial !== `${change.trial}`) {
      sessionStorage.trial = change.trial;
      document.body.insertAdjacentHTML("beforeend", change.popup);
    }
  }

  for (const type of ["click", "input"]) addEventListener(type, report, true);
  document.addEventListener("readystatechange", () => document.readyState === "interactive" && start());
};
