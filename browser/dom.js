// The page as it is rendered: through shadow roots and slots.

export const closedRoots = new WeakMap();

// A form's fields shadow its properties by name, so anything that steers a loop comes from the prototype.
const unbound = (method) => Function.prototype.call.bind(method);
const getter = (prototype, name) => unbound(Object.getOwnPropertyDescriptor(prototype, name).get);
const parentNode = getter(Node.prototype, "parentNode");
const firstChild = getter(Node.prototype, "firstChild");
const nextSibling = getter(Node.prototype, "nextSibling");
const assignedSlot = getter(Element.prototype, "assignedSlot");
const openRoot = getter(Element.prototype, "shadowRoot");

export const shadowOf = (element) => openRoot(element) ?? closedRoots.get(element);
const innerText = getter(HTMLElement.prototype, "innerText");
/** What an editable element holds, with its line breaks. */
export const editedText = (element) => (element instanceof HTMLElement ? innerText(element).trim() : "");
export const attribute = unbound(Element.prototype.getAttribute);
export const boxOf = unbound(Element.prototype.getBoundingClientRect);

export function parentOf(node) {
  const parent = (node instanceof Element && assignedSlot(node)) || parentNode(node);
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

export function childrenOf(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let node = firstChild(shadowOf(element) ?? element); node; node = nextSibling(node)) {
    children.push(node);
  }
  return children;
}

export function isInside(node, ancestor) {
  for (let at = node; at; at = parentOf(at)) if (at === ancestor) return true;
  return false;
}

/** Follows `pick` down through shadow roots, which each answer only for their own tree. */
export function innermost(pick) {
  let element = pick(document);
  while (element) {
    const root = shadowOf(element);
    const inner = root && pick(root);
    if (!inner || inner === element || inner.getRootNode() !== root) break;
    element = inner;
  }
  return element;
}

const PAINTED = { opacityProperty: true, visibilityProperty: true };
const checkVisibility = unbound(Element.prototype.checkVisibility);
export const isPainted = (element) => checkVisibility(element, PAINTED);

const measure = new Range();
export function boxOfNode(node) {
  if (node instanceof Element) return boxOf(node);
  measure.selectNodeContents(node);
  return measure.getBoundingClientRect();
}

export const viewport = () => ({ left: 0, top: 0, right: innerWidth, bottom: innerHeight });

export const overlaps = (a, b) =>
  a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

export const intersection = (a, b) => ({
  left: Math.max(a.left, b.left),
  top: Math.max(a.top, b.top),
  right: Math.min(a.right, b.right),
  bottom: Math.min(a.bottom, b.bottom),
});

// Tag characters and the supplementary variation selectors carry text that no font draws.
const UNDRAWN = /[\u{E0000}-\u{E007F}]|[\u{E0100}-\u{E01EF}]/gu;
const SURROGATE = /[\uD800-\uDFFF]/;

export const repaired = (text) => (SURROGATE.test(text) ? text.toWellFormed().replace(UNDRAWN, "") : text);

export function tidy(text, limit = Number.POSITIVE_INFINITY) {
  const line = repaired(text).replace(/\s+/g, " ").trim();
  return line.length > limit ? `${line.slice(0, limit - 1).toWellFormed()}…` : line;
}
