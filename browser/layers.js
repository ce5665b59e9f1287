// What floats over the page, such as a dialog, a banner or an open menu, and which form a field is in.

import { boxOf } from "./dom.js";

const SMALLEST_LAYER_PX = { width: 80, height: 24 };
const LOWEST_RAISED = 5;

const numbers = new WeakMap();
let count = 0;

/** Numbered apart from controls, so that a layer or a form does not shift the refs. */
export function containerNumber(element) {
  if (!numbers.has(element)) numbers.set(element, ++count);
  return numbers.get(element);
}

/** The number of the layer that the element's content is in, or 0 for the page itself. */
export function layerOf(element, style, position, region, outer) {
  if (region === "dialog") return containerNumber(element);
  if (position === "static" || position === "relative" || outer.region === "dialog") return outer.layer;
  // Within a layer, a corner button or a sticky footer is part of it.
  const isRaised = position === "sticky" || Number(style.zIndex) >= LOWEST_RAISED;
  if (position !== "fixed" && (outer.layer || !isRaised)) return outer.layer;
  const { width, height } = boxOf(element);
  const isLarge = width >= SMALLEST_LAYER_PX.width && height >= SMALLEST_LAYER_PX.height;
  return isLarge ? containerNumber(element) : outer.layer;
}
