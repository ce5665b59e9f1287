// The check before input: the control is the one that was observed, and a click would reach it.

import { addressOf, isDisabled } from "./controls.js";
import { attribute, boxOf, innermost, intersection, isInside, parentOf, tidy, viewport } from "./dom.js";
import { forgetLabels, labelsOf, nameOf } from "./names.js";
import { controlNumbered, frameNumbered } from "./observe.js";
import { controlRole, isNativeField } from "./roles.js";
import { shownText } from "./visibility.js";

/** Nothing was done. `kind` says which error Python raises, and the reason follows the control's name. */
export class Refusal {
  constructor(kind, reason) {
    Object.assign(this, { kind, reason });
  }
}

const POINTER_SLACK_PX = 8;
const SPOTS = [
  [0.5, 0.5],
  [0.15, 0.5],
  [0.85, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
];

export function verified({ number, role, name, href }) {
  const element = controlNumbered(number);
  if (!element?.isConnected) throw new Refusal("stale", "is no longer on the page");
  forgetLabels();
  const roleNow = controlRole(element) ?? "button";
  const nameNow = nameOf(element, roleNow);
  if (roleNow !== role || nameNow !== name) {
    throw new Refusal("stale", `has become ${roleNow} "${tidy(nameNow, 80)}"`);
  }
  if (addressOf(element) !== href) throw new Refusal("stale", "now leads somewhere else");
  if (isDisabled(element)) throw new Refusal("stale", "is disabled");
  return element;
}

const topmostAt = (x, y) => innermost((root) => root.elementFromPoint(x, y));

function coveredBy(element) {
  const id = attribute(element, "id");
  const text = tidy(attribute(element, "aria-label") || shownText(element), 60);
  const tag = `<${element.localName}${id ? ` id="${tidy(id, 40)}"` : ""}>`;
  return new Refusal("stale", `is covered by ${tag}${text ? ` "${text}"` : ""}`);
}

/** A tab or a menu item is often drawn as a link that fills it. */
const isFaceOf = (inner, outer) =>
  ["tab", "menuitem", "option", "treeitem"].includes(controlRole(outer)) &&
  tidy(inner.textContent) === tidy(outer.textContent);

/** A control inside the target, such as a link in a label or a button on a card, would take the click. */
function receives(surface, element, hit) {
  for (let at = hit; at; at = parentOf(at)) {
    if (at === surface || at === element) return true;
    if (controlRole(at) && isInside(at, surface) && !isFaceOf(at, surface)) return false;
  }
  // Slotted text is hit as its host, which lies outside the control that shows it.
  return hit === surface.getRootNode().host && surface.querySelector("slot") !== null;
}

function search(element, surfaces) {
  let cover = null;
  for (const surface of surfaces) {
    // One box for each line of a link that wraps.
    const boxes = [...surface.getClientRects(), ...Array.from(surface.children, boxOf)].slice(0, 12);
    for (const box of boxes) {
      const { left, top: above, right, bottom } = intersection(box, viewport());
      if (right - left < 1 || bottom - above < 1) continue;
      for (const [across, down] of SPOTS) {
        const point = { x: left + (right - left) * across, y: above + (bottom - above) * down };
        const hit = topmostAt(point.x, point.y);
        if (hit && receives(surface, element, hit)) return { point };
        cover ??= hit;
      }
    }
  }
  return { cover };
}

const centre = (element) =>
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });

const surfacesOf = (element) => [element, ...(isNativeField(element) ? labelsOf(element) : [])];

/** `missed` says what got in the way of the click, which then reached nothing. */
export const click = { surfaces: null, missed: null, isSwallowed: false, point: null, isUnderPointer: false };

export function expectClick(element, point) {
  Object.assign(click, {
    surfaces: surfacesOf(element),
    missed: null,
    isSwallowed: false,
    point,
    isUnderPointer: false,
  });
}

function notePointer({ isTrusted, clientX, clientY }) {
  if (isTrusted && click.point)
    click.isUnderPointer = Math.hypot(clientX - click.point.x, clientY - click.point.y) < POINTER_SLACK_PX;
}

/** The pointer's arrival can itself bring up a cover, after the check and before the press. */
export function guardClicks() {
  const guard = (event) => {
    if (!event.isTrusted) return;
    if (event.type === "pointerdown") {
      const { surfaces } = click;
      // A hover style can shift the page for a moment, so that the press goes to a neighbour.
      const [pressed] = event.composedPath();
      const isAstray = surfaces?.every((one) => !isInside(pressed, one) && !isInside(one, pressed));
      const hit = isAstray ? pressed : surfaces && topmostAt(event.clientX, event.clientY);
      click.surfaces = null;
      click.isSwallowed = Boolean(hit) && !surfaces.some((surface) => receives(surface, surfaces[0], hit));
      if (click.isSwallowed) click.missed = coveredBy(hit).reason;
    }
    if (!click.isSwallowed) return;
    event.stopImmediatePropagation();
    if (event.type !== "pointerdown") event.preventDefault();
    if (event.type === "click") click.isSwallowed = false;
  };
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
    addEventListener(type, guard, true);
  }
  if (window !== top) addEventListener("pointermove", notePointer, true);
}

export function pointOn(element) {
  const surfaces = surfacesOf(element);
  let found = search(element, surfaces);
  if (found.point) return found.point;
  for (const surface of surfaces) {
    centre(surface);
    found = search(element, surfaces);
    if (found.point) return found.point;
  }
  if (found.cover && !isInside(element, found.cover)) throw coveredBy(found.cover);
  if (found.cover && getComputedStyle(found.cover, "::after").content !== "none")
    throw coveredBy(found.cover);
  throw new Refusal("stale", "is hidden or takes no clicks now");
}

/** Carries a point in a child frame into this document, with the same check that nothing covers it. */
export function throughFrame(number, inner) {
  const frame = frameNumbered(number);
  if (!frame?.isConnected) throw new Refusal("stale", "is in a frame that is no longer on the page");
  const place = () => {
    const box = boxOf(frame);
    const style = getComputedStyle(frame);
    const scale = box.width / frame.offsetWidth;
    return {
      x: box.left + (frame.clientLeft + Number.parseFloat(style.paddingLeft) + inner.x) * scale,
      y: box.top + (frame.clientTop + Number.parseFloat(style.paddingTop) + inner.y) * scale,
    };
  };
  let point = place();
  if (topmostAt(point.x, point.y) === frame) return point;
  centre(frame);
  point = place();
  if (point.y < 0 || point.y >= innerHeight)
    scrollBy({ top: point.y - innerHeight / 2, behavior: "instant" });
  point = place();
  const hit = topmostAt(point.x, point.y);
  if (hit === frame) return point;
  throw hit ? coveredBy(hit) : new Refusal("stale", "is in a frame that is hidden now");
}
