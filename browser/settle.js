// Waits for what an action set going inside the document. Python waits for requests and navigations.

import { attribute, closedRoots } from "./dom.js";
import { listeningElements, MOST_ELEMENTS, markRestyled } from "./parts.js";

// A tab in the background, or a frame out of view, draws no frames.
const LONGEST_FRAME_MS = 100;
const LONGEST_MOTION_MS = 1000;
const SIZE_CHECK_MS = 500;
const SCRIPTED_FRAME_MS = 45;
const TICKER_PAUSE_MS = 250;
const SCRIPTED_MOVES = /opacity:|overflow: hidden/;
const MOVES =
  /^(opacity|visibility|transform|translate|scale|clip|left|right|top|bottom|margin|grid)|eight$|^(maxW|w)idth$/;

const state = { channel: "", hasTimers: false, wake: null, target: null, earlier: new WeakSet() };
const courier = new Comment();
const tellHooks = (what) =>
  dispatchEvent(new FocusEvent(`${state.channel}-${what}`, { relatedTarget: courier }));

function onListens(event) {
  const [element] = event.composedPath();
  // From outside a closed root, the event seems to come from its host. The root has its own listener.
  if (closedRoots.has(element) || listeningElements.has(element)) return;
  listeningElements.add(element);
  markRestyled(element);
}

export function listenToHooks(channel) {
  state.channel = channel;
  const hear = (target, what, listener) => target.addEventListener(`${channel}-${what}`, listener, true);
  hear(window, "busy", () => {
    state.hasTimers = true;
  });
  hear(window, "idle", () => {
    state.hasTimers = false;
    state.wake?.();
  });
  hear(window, "listens", onListens);
  hear(window, "hosts", (event) => markRestyled(event.composedPath()[0]));
  hear(courier, "inside", () => {
    const root = courier.parentNode;
    if (!(root instanceof ShadowRoot)) return;
    closedRoots.set(root.host, root);
    hear(root, "listens", onListens);
    markRestyled(root.host);
  });
}

export const askHooks = () => tellHooks("reveal");

/** Scripts also animate, by setting styles frame by frame. What moved just before the action is a ticker. */
const scripted = { movedAt: new WeakMap(), lastAt: 0, isArmed: false, startedAt: 0 };
const styleWatcher = new MutationObserver((records) => {
  const now = performance.now();
  for (const { target } of records) {
    const isTicker = scripted.startedAt - scripted.movedAt.get(target) < TICKER_PAUSE_MS;
    if (!scripted.isArmed) scripted.movedAt.set(target, now);
    else if (!isTicker && SCRIPTED_MOVES.test(attribute(target, "style") ?? "")) scripted.lastAt = now;
  }
});

const isScriptMoving = () =>
  scripted.lastAt > 0 && performance.now() - scripted.startedAt < LONGEST_MOTION_MS;

/** A timer ends the pause, not the clock, so that on a busy page the script's overdue timer runs first. */
async function nextScriptedMove() {
  const { lastAt } = scripted;
  await new Promise((resolve) => setTimeout(resolve, lastAt + SCRIPTED_FRAME_MS - performance.now()));
  if (scripted.lastAt === lastAt) scripted.lastAt = 0;
}

/** From here on, timers and animations count as the action's. */
export function arm(target = null) {
  Object.assign(state, { hasTimers: false, target, earlier: new WeakSet(document.getAnimations()) });
  Object.assign(scripted, { isArmed: true, lastAt: 0, startedAt: performance.now() });
  styleWatcher.observe(document, { subtree: true, attributeFilter: ["style"] });
  tellHooks("arm");
}

function until(subscribe, limit) {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, limit);
    subscribe(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}

function nextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

export async function nextFrame() {
  await until(requestAnimationFrame, LONGEST_FRAME_MS);
  await nextTask();
}

/** Short animations that bring content in or take it away. Ripples and hover effects do neither. */
function motions() {
  return document.getAnimations().filter((animation) => {
    const { effect, playState } = animation;
    if (playState !== "running" || state.earlier.has(animation) || effect.pseudoElement) return false;
    const { endTime, localTime } = effect.getComputedTiming();
    return (
      endTime - localTime <= LONGEST_MOTION_MS &&
      !state.target?.contains(effect.target) &&
      effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => MOVES.test(property))) &&
      /\S/.test(effect.target.textContent)
    );
  });
}

export const parsing = { wasStopped: false };

/** What lies beyond the limit would not be read, and a document can be endless. */
function stopIfTooLarge() {
  if (!Document.prototype.getElementsByTagName.call(document, "*")[MOST_ELEMENTS]) return;
  parsing.wasStopped = true;
  stop();
}

/** Returns false when the document is still being parsed after `limit` ms. */
export async function parsed(limit) {
  if (document.readyState === "loading") {
    const check = setInterval(stopIfTooLarge, SIZE_CHECK_MS);
    await until((done) => document.addEventListener("readystatechange", done, { once: true }), limit);
    clearInterval(check);
  }
  return document.readyState !== "loading";
}

export async function settle(limit) {
  const stopAt = performance.now() + limit;
  const left = () => stopAt - performance.now();
  await nextFrame();
  while (left() > 0) {
    const moving = motions();
    if (state.hasTimers) {
      await until((done) => Object.assign(state, { wake: done }), left());
    } else if (moving.length) {
      for (const animation of moving) state.earlier.add(animation);
      await until((done) => Promise.allSettled(moving.map((motion) => motion.finished)).then(done), left());
    } else if (isScriptMoving()) {
      await nextScriptedMove();
    } else {
      scripted.isArmed = false;
      return;
    }
    await nextFrame();
  }
  state.hasTimers = scripted.isArmed = false;
  tellHooks("disarm");
}
