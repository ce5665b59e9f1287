// The only code that runs in the page's own world. It reports what an isolated world cannot see: short
// timers, dialogs, click listeners and closed shadow roots. The page can tamper with it, and so can make a
// look come early or late, but nothing that is read passes through here. It speaks to that world by events.

const LONGEST_TIMER_MS = 1000;
// An interval as short as this draws an animation. A longer one is a clock or a poll.
const LONGEST_FRAME_INTERVAL_MS = 45;
const LONGEST_CHAIN = 3;
const MOST_QUEUED = 20_000;

export function installHooks(channel) {
  // Taken now, and used without array or prototype methods, because the page may replace any of them later.
  const { apply, defineProperty, getOwnPropertyDescriptor } = Reflect;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const { appendChild, removeChild } = Node.prototype;
  const { Event, Element, WeakRef: Weak, queueMicrotask } = window;
  const tell = (target, what) =>
    apply(dispatch, target, [new Event(`${channel}-${what}`, { composed: true })]);
  const hear = (what, listener) => apply(listen, window, [`${channel}-${what}`, listener]);
  const wrap = (original, call) => new Proxy(original, { apply: call });

  let isArmed = true; // Loading a document is an action too.
  let awaited = { __proto__: null };
  let awaitedCount = 0;
  let running = null;

  function forget(id) {
    if (!awaited[id]) return;
    delete awaited[id];
    if (--awaitedCount === 0) tell(window, "idle");
  }

  function runAs(timer, self, values) {
    running = timer;
    try {
      return apply(timer.callback, self, values);
    } finally {
      // What `await sleep()` resumes a few microtasks later still belongs to this timer.
      let turns = 6;
      const leave = () => {
        if (turns-- > 0) queueMicrotask(leave);
        else if (running === timer) running = null;
      };
      leave();
      forget(timer.id);
    }
  }

  function hookTimer(name, repeats) {
    window[name] = wrap(window[name], (set, self, values) => {
      const callback = values[0];
      if (typeof callback !== "function") return apply(set, self, values);
      const delay = +values[1] || 0;
      const timer = { callback, delay, id: 0, chain: running ? running.chain + 1 : 1, round: null };
      // A timer set by a ticker is a ticker, and so is one that sets itself again.
      const isTicker = running && (running.round !== awaited || running.callback === callback);
      values[0] = function (...passed) {
        return runAs(timer, this, passed);
      };
      timer.id = apply(set, self, values);
      const longest = repeats ? LONGEST_FRAME_INTERVAL_MS : LONGEST_TIMER_MS;
      if (isArmed && !isTicker && delay <= longest && timer.chain <= LONGEST_CHAIN) {
        // An interval is awaited for its first tick only, which shows whether it moves anything.
        if (!repeats) timer.round = awaited;
        awaited[timer.id] = true;
        if (awaitedCount++ === 0) tell(window, "busy");
      }
      return timer.id;
    });
  }

  hookTimer("setTimeout", false);
  hookTimer("setInterval", true);
  const clear = (original, self, values) => {
    if (typeof values[0] === "number") forget(values[0]);
    return apply(original, self, values);
  };
  window.clearTimeout = wrap(window.clearTimeout, clear);
  window.clearInterval = wrap(window.clearInterval, clear);

  const ask = (original, self, values) => {
    const answer = apply(original, self, values);
    tell(window, "asked");
    return answer;
  };
  window.alert = wrap(window.alert, ask);
  window.confirm = wrap(window.confirm, ask);
  window.prompt = wrap(window.prompt, ask);

  function setArmed(armed) {
    isArmed = armed;
    awaited = { __proto__: null };
    awaitedCount = 0;
  }
  hear("arm", () => setArmed(true));
  hear("disarm", () => setArmed(false));

  let queued = [];
  const enqueue = (node) => {
    if (queued.length < MOST_QUEUED) queued[queued.length] = new Weak(node);
  };
  const noteListener = (target) => {
    if (target instanceof Element && !target.href && target.localName !== "button") enqueue(target);
  };

  EventTarget.prototype.addEventListener = wrap(listen, (original, self, values) => {
    if (values[0] === "click" || values[0] === "mousedown" || values[0] === "pointerdown") noteListener(self);
    return apply(original, self, values);
  });
  const onclick = getOwnPropertyDescriptor(HTMLElement.prototype, "onclick");
  onclick.set = wrap(onclick.set, (original, self, values) => {
    if (values[0]) noteListener(self);
    return apply(original, self, values);
  });
  defineProperty(HTMLElement.prototype, "onclick", onclick);
  Element.prototype.attachShadow = wrap(Element.prototype.attachShadow, (original, self, values) => {
    const root = apply(original, self, values);
    enqueue(root);
    return root;
  });

  // No event leads into a closed root, so the other world lends a comment node and asks where it has been.
  hear("reveal", ({ relatedTarget: courier }) => {
    const nodes = queued;
    queued = [];
    for (let at = 0; at < nodes.length; at++) {
      const node = nodes[at].deref();
      if (!node) continue;
      if (!node.isConnected) {
        enqueue(node);
      } else if (node instanceof Element) {
        tell(node, "listens");
      } else if (node.mode === "open") {
        tell(node.host, "hosts");
      } else {
        apply(appendChild, node, [courier]);
        tell(courier, "inside");
        apply(removeChild, node, [courier]);
      }
    }
  });
}
