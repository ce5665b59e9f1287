// Whether a person could see something, if need be by scrolling to it.
//
// A "setting" is what an element takes over from its ancestors: the area in which content can be seen
// (`reach`, and `positionedReach` for absolutely positioned content), the opacity and the colour behind.

import { backdropOf, blendsIn, canvasColour } from "./colour.js";
import { boxOf, boxOfNode, childrenOf, intersection, parentOf, viewport } from "./dom.js";

const FAINTEST_OPACITY = 0.05;
const SMALLEST_FONT_PX = 4;
const SMALLEST_SIDE_PX = 2;
const FAR_ASIDE_PX = 3000;
const LONGEST_FADE_MS = 5000;
const MOST_NODES_FOR_TEXT = 100;
const ENDLESS = Number.POSITIVE_INFINITY;
const NOWHERE = { left: 0, top: 0, right: 0, bottom: 0 };

const isCut = (overflow) => overflow === "hidden" || overflow === "clip";

function hasRoom(box, reach) {
  return (
    Math.min(box.right, reach.right) - Math.max(box.left, reach.left) >= SMALLEST_SIDE_PX &&
    Math.min(box.bottom, reach.bottom) - Math.max(box.top, reach.top) >= SMALLEST_SIDE_PX
  );
}

export function pageSetting() {
  const roots = [document.documentElement, document.body]
    .filter(Boolean)
    .map((root) => getComputedStyle(root));
  const reach = { left: -scrollX, top: -scrollY, right: ENDLESS, bottom: ENDLESS };
  if (roots.some((style) => style.direction === "rtl" || style.writingMode === "vertical-rl")) {
    reach.left = -ENDLESS;
    reach.right = innerWidth - scrollX;
  }
  if (roots.some((style) => isCut(style.overflowX))) Object.assign(reach, { left: 0, right: innerWidth });
  // Behind a frame is whatever its parent paints there.
  const backdrop = window === top || getComputedStyle(document.documentElement).color === "rgb(0, 0, 0)";
  return { reach, positionedReach: reach, opacity: 1, backdrop: backdrop ? canvasColour() : null };
}

/** The opacity that a fade under way will soon end at. */
function comingOpacity(element, now) {
  let opacity = now;
  for (const { effect, playState } of element.getAnimations()) {
    const { endTime, localTime } = effect.getComputedTiming();
    const frames = effect.getKeyframes().filter((frame) => "opacity" in frame);
    if (playState !== "running" || !frames.length || !(endTime - localTime < LONGEST_FADE_MS)) continue;
    opacity = Math.max(opacity, Number(frames.at(-1).opacity));
  }
  return opacity;
}

function isClippedAway(element, style, isPositioned) {
  if (isPositioned && style.clip !== "auto") {
    const [above, right, below, left] = style.clip.slice(5).split(",").map(Number.parseFloat);
    if (right - left < SMALLEST_SIDE_PX || below - above < SMALLEST_SIDE_PX) return true;
  }
  const path = style.clipPath;
  if (path === "none") return false;
  if (/^(circle|ellipse)\(0(px|%)[ )]/.test(path)) return true;
  const { width, height } = boxOf(element);
  const pixels = (length, whole) => Number.parseFloat(length) * (length.endsWith("%") ? whole / 100 : 1);
  const inset = path.match(/^inset\(([^()]*?)( round .*)?\)/)?.[1].split(" ");
  if (inset) {
    const [above, right = above, below = above, left = right] = inset;
    return (
      width - pixels(left, width) - pixels(right, width) < SMALLEST_SIDE_PX ||
      height - pixels(above, height) - pixels(below, height) < SMALLEST_SIDE_PX
    );
  }
  const corners = path.match(/^polygon\(([^()]*)\)/)?.[1].split(", ");
  const isFlat = (axis) => new Set(corners.map((at) => Number.parseFloat(at.split(" ")[axis]))).size === 1;
  return Boolean(corners) && (isFlat(0) || isFlat(1));
}

function reachInside(element, style, outer) {
  const box = boxOf(element);
  const reach = { ...outer };
  const { overflowX, overflowY } = style;
  if (isCut(overflowX))
    Object.assign(reach, intersection(reach, { ...reach, left: box.left, right: box.right }));
  if (isCut(overflowY))
    Object.assign(reach, intersection(reach, { ...reach, top: box.top, bottom: box.bottom }));
  const scrolls = (overflow) => overflow === "auto" || overflow === "scroll";
  if (!scrolls(overflowX) && !scrolls(overflowY)) return reach;
  if (!hasRoom(box, outer)) return NOWHERE;
  // Reversed and right-to-left content starts at the far end, so allow for scrolling either way.
  if (scrolls(overflowX)) {
    Object.assign(reach, { left: box.left - (element.scrollWidth - element.clientWidth), right: ENDLESS });
  }
  if (scrolls(overflowY)) {
    Object.assign(reach, { top: box.top - (element.scrollHeight - element.clientHeight), bottom: ENDLESS });
  }
  return reach;
}

function reachOf(element, position, outer) {
  if (position === "static") return outer.reach;
  if (position === "fixed") {
    // Under a transformed ancestor, "fixed" content scrolls with that ancestor.
    return element.offsetParent ? outer.positionedReach : viewport();
  }
  const reach = position === "absolute" ? outer.positionedReach : outer.reach;
  const isFarAside =
    !outer.inScroller &&
    Math.abs(boxOf(element).left + scrollX) > innerWidth + FAR_ASIDE_PX &&
    position !== "sticky";
  return isFarAside ? NOWHERE : reach;
}

export function settingInside(element, style, display, outer) {
  const position = style.position;
  const isPositioned = position === "absolute" || position === "fixed";
  let opacity = Number(style.opacity);
  if (opacity < 1 && style.visibility === "visible") opacity = comingOpacity(element, opacity);
  const filter = style.filter;
  if (filter !== "none") opacity *= Number(filter.match(/opacity\(([\d.]+)\)/)?.[1] ?? 1);
  const boxReach = isClippedAway(element, style, isPositioned) ? NOWHERE : reachOf(element, position, outer);
  const clips =
    display !== "inline" &&
    display !== "contents" &&
    style.overflow !== "visible" &&
    element !== document.body &&
    element !== document.documentElement;
  const reach = clips ? reachInside(element, style, boxReach) : boxReach;
  return {
    box: null, // the element's own, once it has been measured
    position,
    boxReach,
    reach,
    positionedReach: position !== "static" || boxReach === NOWHERE ? reach : outer.positionedReach,
    opacity: outer.opacity * opacity,
    backdrop: backdropOf(style, outer.backdrop),
    inScroller: outer.inScroller || (clips && reach.right === ENDLESS),
    clips,
    floats: isPositioned || position === "sticky",
    // The index fills these in. Listing them here gives all settings one shape, which is faster.
    region: "",
    layer: 0,
    level: 0,
    inControl: false,
    hasPointer: false,
    restyledAt: 0,
    depth: 0,
  };
}

export function showsBox(element, style, setting) {
  if (setting.opacity < FAINTEST_OPACITY || style.visibility !== "visible") return false;
  if (hasRoom(setting.box ?? boxOf(element), setting.boxReach)) return true;
  // A link around floated or positioned content has no size of its own.
  return Array.from(element.children).some((child) => hasRoom(boxOf(child), setting.reach));
}

/** Whether the element's own text is drawn so that it can be read, wherever that is. */
export function isLegible(element, style, setting) {
  return (
    setting.opacity >= FAINTEST_OPACITY &&
    style.visibility === "visible" &&
    Number.parseFloat(style.fontSize) >= SMALLEST_FONT_PX &&
    !blendsIn(element, style, setting.backdrop, setting.opacity)
  );
}

export function isWithinReach(box, setting) {
  // The width is not held to a least size: a full stop or a joining mark is narrower than any.
  const { left, top: above, right, bottom } = setting.reach;
  return (
    right - left >= SMALLEST_SIDE_PX &&
    box.right > left &&
    box.left < right &&
    box.width > 0 &&
    Math.min(box.bottom, bottom) - Math.max(box.top, above) > SMALLEST_SIDE_PX
  );
}

function settingOf(element) {
  if (!element) return pageSetting();
  const style = getComputedStyle(element);
  return settingInside(element, style, style.display, settingOf(parentOf(element)));
}

/** The start of what a person reads in a node, for the few places that need it outside the index. */
export function shownText(start) {
  let text = "";
  let visited = 0;
  const add = (node, parent, outer) => {
    if (visited++ > MOST_NODES_FOR_TEXT) return;
    if (node instanceof Text) {
      if (!/\S/.test(node.data)) text += " ";
      else if (isLegible(parent, getComputedStyle(parent), outer) && isWithinReach(boxOfNode(node), outer))
        text += node.data;
    } else if (node instanceof Element) {
      const style = getComputedStyle(node);
      if (style.display === "none" || (style.display !== "contents" && !node.checkVisibility())) return;
      const setting = settingInside(node, style, style.display, outer);
      for (const child of childrenOf(node)) add(child, node, setting);
      if (style.display !== "inline") text += " ";
    }
  };
  if (/\S/.test(start.textContent)) add(start, parentOf(start), settingOf(parentOf(start)));
  return text;
}

/** Changes whenever the verdict on an element that was hidden, or that clips others, may have changed. */
export function appearance(element) {
  const style = getComputedStyle(element);
  if (style.display === "none" || style.visibility !== "visible") return "";
  const box = boxOf(element);
  const place = [box.left + scrollX, box.top + scrollY, box.width, box.height].map(Math.round);
  return [place, style.opacity, style.color, style.backgroundColor, style.clip, style.clipPath].join();
}
