// Whether text stands out from what is behind it.

import { boxOf, childrenOf, overlaps, parentOf } from "./dom.js";

// Out of 255, in the channel that differs most.
const FAINTEST_DIFFERENCE = 12;
const MOST_NEIGHBOURS = 20;
const MEDIA = new Set(["canvas", "embed", "iframe", "img", "object", "picture", "svg", "video"]);
export const TRANSPARENT = "rgba(0, 0, 0, 0)";

const parsedColours = new Map();
let pixel = null;

/** `[red, green, blue, alpha]`. A canvas does the parsing, since it knows every colour space. */
function channels(colour) {
  if (!parsedColours.has(colour)) {
    if (parsedColours.size > 5000) parsedColours.clear();
    let values = colour.startsWith("rgb") ? colour.match(/[\d.]+/g).map(Number) : null;
    if (!values) {
      pixel ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
      pixel.clearRect(0, 0, 1, 1);
      pixel.fillStyle = colour;
      pixel.fillRect(0, 0, 1, 1);
      values = Array.from(pixel.getImageData(0, 0, 1, 1).data, (value, at) => (at < 3 ? value : value / 255));
    }
    parsedColours.set(colour, [values[0], values[1], values[2], values[3] ?? 1]);
  }
  return parsedColours.get(colour);
}

export function canvasColour() {
  const scheme =
    document.head?.querySelector("meta[name=color-scheme]")?.content ??
    getComputedStyle(document.documentElement).colorScheme;
  const isDark =
    scheme.includes("dark") &&
    (!scheme.includes("light") || matchMedia("(prefers-color-scheme:dark)").matches);
  return isDark ? [18, 18, 18] : [255, 255, 255];
}

/** The colour behind an element's content, or null where a picture makes it unknown. */
export function backdropOf(style, outer) {
  if (style.backgroundImage !== "none") return null;
  const colour = style.backgroundColor;
  if (colour === TRANSPARENT) return outer;
  const own = channels(colour);
  if (own[3] === 1) return own;
  return outer && [0, 1, 2].map((at) => own[at] * own[3] + outer[at] * (1 - own[3]));
}

function isAlike(ink, backdrop, opacity) {
  const most = Math.max(
    Math.abs(ink[0] - backdrop[0]),
    Math.abs(ink[1] - backdrop[1]),
    Math.abs(ink[2] - backdrop[2]),
  );
  return most * ink[3] * opacity < FAINTEST_DIFFERENCE;
}

function paintsUnlike(style, ink) {
  if (style.backgroundImage !== "none") return true;
  const fill = channels(style.backgroundColor);
  return fill[3] > 0.1 && !isAlike(ink, fill, 1);
}

function paintsBehind(element, box, ink, depth) {
  if (!(element instanceof Element)) return false;
  const own = boxOf(element);
  const covers = overlaps(own, box) && own.width > box.width / 4 && own.height > box.height / 4;
  if (covers && (MEDIA.has(element.localName) || paintsUnlike(getComputedStyle(element), ink))) return true;
  if (depth === 0 || !(covers || own.height === 0)) return false;
  return childrenOf(element)
    .slice(0, MOST_NEIGHBOURS)
    .some((child) => paintsBehind(child, box, ink, depth - 1));
}

/** Pictures and tints are often laid under text by position, and not as an ancestor's background. */
function hasLayerBehind(element, ink) {
  const box = boxOf(element);
  for (let at = element; at; at = parentOf(at)) {
    for (const pseudo of ["::before", "::after"]) {
      const style = getComputedStyle(at, pseudo);
      if (style.content !== "none" && style.position === "absolute" && paintsUnlike(style, ink)) return true;
    }
    if (channels(getComputedStyle(at).backgroundColor)[3] === 1) return false;
    for (const side of ["previousElementSibling", "nextElementSibling"]) {
      let neighbour = at[side];
      for (let step = 0; neighbour && step < MOST_NEIGHBOURS; step++, neighbour = neighbour[side]) {
        if (paintsBehind(neighbour, box, ink, 8)) return true;
      }
    }
  }
  return false;
}

function isOutlined(style, backdrop) {
  const shadow = style.textShadow.match(/^\w+\([^)]*\)/)?.[0];
  const stroke = style.webkitTextStrokeWidth !== "0px" && style.webkitTextStrokeColor;
  return [shadow, stroke].some((colour) => colour && !(backdrop && isAlike(channels(colour), backdrop, 1)));
}

function isFilledByBackground(element) {
  for (let at = element; at; at = parentOf(at)) {
    if (getComputedStyle(at).backgroundClip.includes("text")) return true;
  }
  return false;
}

export function blendsIn(element, style, backdrop, opacity) {
  const paint = element instanceof SVGElement ? style.fill : style.webkitTextFillColor;
  if (paint.startsWith("url")) return false;
  const ink = channels(paint === "none" ? TRANSPARENT : paint);
  if (ink[3] < 0.05) return !isOutlined(style, backdrop) && !isFilledByBackground(element);
  if (!backdrop || !isAlike(ink, backdrop, opacity)) return false;
  return !isOutlined(style, backdrop) && style.mixBlendMode === "normal" && !hasLayerBehind(element, ink);
}
