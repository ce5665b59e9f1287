// The index: a "part" for each rendered element, kept between looks and read again only when it changed.

import { changesSilently, describe } from "./controls.js";
import { attribute, boxOf, boxOfNode, childrenOf, isPainted, parentOf, shadowOf } from "./dom.js";
import { layerOf } from "./layers.js";
import { labelsOf } from "./names.js";
import { controlRole, headingLevel, isNativeField, regionRole, statedRole } from "./roles.js";
import { appearance, isLegible, isWithinReach, pageSetting, settingInside, showsBox } from "./visibility.js";

export const MOST_ELEMENTS = 200_000;
const DEEPEST = 600;
// Up to this many elements, reading everything again costs less than working out what changed.
const SMALL_PAGE = 150;
const LARGE_CONTAINER = 1000;
const LONGEST_CLICKABLE_TEXT = 300;
const UNREAD = new Set([
  "head",
  "script",
  "style",
  "noscript",
  "template",
  "datalist",
  "title",
  "desc",
  "defs",
]);
const OPAQUE = new Set([
  "input",
  "select",
  "textarea",
  "iframe",
  "frame",
  "video",
  "audio",
  "img",
  "embed",
  "canvas",
  "meter",
  "object",
  "progress",
]);
const WATCHED = { subtree: true, childList: true, attributes: true, characterData: true };

export const listeningElements = new WeakSet();
/** Thrown when time is up. What was read is kept, so the next look goes on from there. */
export const UNFINISHED = Symbol("unfinished");

const parts = new WeakMap();
const observer = new MutationObserver(noteMutations);
const index = { root: null, clock: 0, styling: "", stopAt: 0, elements: 0, isUnfinished: false };

/** The element's content changed, and so did that of everything around it. */
function markStale(node) {
  for (let at = node instanceof ShadowRoot ? node.host : node; at; at = parentOf(at)) {
    const part = parts.get(at);
    if (part) part.isStale = true;
  }
}

/** Anything inside the element may look different now. */
export function markRestyled(element) {
  const part = parts.get(element);
  if (part) part.restyledAt = ++index.clock;
  markStale(element);
}

function noteMutations(records) {
  for (const { type, target, addedNodes } of records) {
    if (type === "attributes") markRestyled(target);
    else markStale(target);
    for (const node of addedNodes) if (parts.has(node)) markRestyled(node);
    if (target instanceof HTMLStyleElement || target.parentNode instanceof HTMLStyleElement)
      index.styling = "";
    // Slotted text has no part of its own to lead to its slot.
    const host = target instanceof Element ? target : target.parentNode;
    if (host instanceof Element && shadowOf(host)) markRestyled(host);
  }
}

function ruleCount(sheet) {
  try {
    return sheet.disabled ? -1 : sheet.cssRules.length;
  } catch {
    return 0; // A sheet from another origin keeps its rules to itself.
  }
}

function styling() {
  const sheets = [...document.styleSheets, ...document.adoptedStyleSheets];
  return [innerWidth, innerHeight, document.baseURI.split("#")[0], sheets.map(ruleCount)].join();
}

function sizeOf(element) {
  const { width, height } = boxOf(element);
  return `${width} ${height}`;
}

/**
 * Finds what no mutation reports: values, and the effects of CSS state and of other elements' attributes.
 * In a large container that kept its size, it checks only fields, hidden content and what was in view.
 */
function sweep(part, isSteady) {
  const { element } = part;
  if (
    (part.wasPainted !== undefined && part.wasPainted !== isPainted(element)) ||
    (part.appearance !== undefined && part.appearance !== appearance(element))
  ) {
    markRestyled(element);
    return;
  }
  if (part.changesSilently && part.control !== describe(element, part.role)) markStale(element);
  let steady = isSteady && !part.wasInView;
  if (part.size !== undefined) {
    const size = sizeOf(element);
    steady = size === part.size;
    part.size = size;
  }
  part.wasInView = false;
  for (const piece of part.pieces) {
    if (piece.element && (!steady || piece.needsWatching || piece.wasInView)) sweep(piece, steady);
  }
}

function newPart(element, old) {
  return {
    element,
    pieces: [], // parts, and {node, text} for text
    readAt: ++index.clock,
    restyledAt: old?.restyledAt ?? 0,
    isStale: false,
    display: "inline",
    region: "",
    layer: 0,
    level: 0,
    isBlock: false,
    isFrame: false,
    clips: false,
    floats: false, // it or something in it is placed out of the flow

    hasStructure: false, // it holds a table row or a frame
    role: null,
    control: null,
    changesSilently: false,
    needsWatching: false, // it or something in it is hidden, or changes silently
    wasHidden: false,
    wasInView: false,
    size: undefined,
    wasPainted: undefined,
    appearance: undefined,
    textLength: 0,
    controlCount: 0,
    controlText: 0,
    elementCount: 1,
    isTrimmed: false,
    items: null,
  };
}

/** Pages hide the real tick box or file field, and draw their own in its label or under it. */
function isOperatedByProxy(element, style) {
  if (!isNativeField(element)) return false;
  if (element.type === "checkbox" || element.type === "radio" || element.type === "file") {
    if (labelsOf(element).some((label) => isPainted(label) && boxOf(label).width > 2)) return true;
  } else if (!(element instanceof HTMLSelectElement)) {
    return false;
  }
  const box = boxOf(element);
  const isOnPage = box.width > 4 && box.height > 4 && box.right + scrollX > 0;
  return isOnPage && style.visibility === "visible" && isPainted(parentOf(element));
}

function isClickable(part, setting, outer) {
  const { element } = part;
  if (outer.inControl) return false;
  const bringsPointer = setting.hasPointer && !outer.hasPointer;
  if (!bringsPointer && !listeningElements.has(element) && attribute(element, "onclick") === null)
    return false;
  if (element === document.body || element === document.documentElement) return false;
  if (element instanceof HTMLLabelElement && element.control) return false;
  if (bringsPointer) {
    // Around one control it is that control's padding, unless it is a row with a listener and an icon in it.
    const isRow = listeningElements.has(element) && part.textLength > part.controlText + 3;
    return part.controlCount !== 1 || part.textLength > 80 || isRow;
  }
  // A listener around other controls, or around much text, is there to delegate.
  return part.controlCount === 0 && part.textLength <= LONGEST_CLICKABLE_TEXT;
}

function visibleChildren(element, style, display) {
  if (OPAQUE.has(element.localName) || (display !== "inline" && style.contentVisibility === "hidden"))
    return [];
  const children = childrenOf(element);
  if (!(element instanceof HTMLDetailsElement) || element.open) return children;
  return children.filter((child) => child.localName === "summary").slice(0, 1);
}

/** Returns whether any text was left out as hidden. */
function readChildren(part, style, setting) {
  let legible;
  let hidesText = false;
  const children = visibleChildren(part.element, style, part.display);
  for (const node of children) {
    if (node instanceof Text) {
      const text = node.data;
      if (!/\S/.test(text)) {
        part.pieces.push({ node: null, text });
        continue;
      }
      legible ??= isLegible(part.element, style, setting);
      // An inline element's box is that of its text, and is cheaper to ask for.
      const isAlone = children.length === 1 && part.display === "inline";
      if (legible && isAlone) setting.box = boxOf(part.element);
      if (legible && isWithinReach(setting.box ?? boxOfNode(node), setting)) {
        part.pieces.push({ node, text });
        part.textLength += text.length;
      } else {
        hidesText = true;
      }
    } else if (node instanceof Element && !UNREAD.has(node.localName)) {
      if (index.elements > MOST_ELEMENTS || setting.depth > DEEPEST) {
        part.isTrimmed = true;
        break;
      }
      const child = read(node, setting);
      part.pieces.push(child);
      part.textLength += child.textLength;
      part.controlCount += child.controlCount;
      part.controlText += child.controlText;
      part.elementCount += child.elementCount;
      part.floats ||= child.floats;
      part.needsWatching ||= child.needsWatching;
      part.isTrimmed ||= child.isTrimmed;
      part.hasStructure ||= child.hasStructure || child.isFrame || child.display === "table-row";
    }
  }
  return hidesText;
}

function makeControl(part, role) {
  part.role = role;
  part.control = describe(part.element, role);
  part.changesSilently = changesSilently(part.element, role);
  part.controlCount++;
  part.controlText = part.textLength;
}

/** Returns whether anything of the element's own was left out as hidden. */
function readRendered(part, style, outer) {
  const { element, display } = part;
  const stated = statedRole(element);
  const region = regionRole(element, stated, outer.region);
  let role = controlRole(element, stated);
  const setting = settingInside(element, style, display, outer);
  const isInline = display.startsWith("inline") || display === "contents" || display.startsWith("ruby");
  setting.region = region ?? outer.region;
  setting.layer = layerOf(element, style, setting.position, region, outer);
  setting.level = headingLevel(element, stated) || outer.level;
  setting.inControl = outer.inControl || role !== null || element instanceof HTMLLabelElement;
  setting.hasPointer = outer.inControl || style.cursor === "pointer";

  setting.restyledAt = Math.max(outer.restyledAt, part.restyledAt);
  setting.depth = outer.depth + 1;
  part.region = setting.region;
  part.layer = setting.layer;
  part.level = setting.level;
  part.isBlock = region !== undefined || !(isInline || display === "math");
  part.clips = setting.clips;
  part.floats = setting.floats;

  const root = shadowOf(element);
  if (root) observer.observe(root, WATCHED);

  let hides = readChildren(part, style, setting);

  if (role === null && isClickable(part, setting, outer)) role = "button";
  const isFrame = element instanceof HTMLIFrameElement || element instanceof HTMLFrameElement;
  if (role === null && !isFrame) return hides;
  if (!showsBox(element, style, setting) && !isOperatedByProxy(element, style)) hides = true;
  else if (isFrame) part.isFrame = true;
  else makeControl(part, role);
  return hides;
}

function read(element, outer) {
  const old = parts.get(element);
  if (old && !old.isStale && old.readAt > outer.restyledAt) {
    index.elements += old.elementCount;
    return old;
  }
  if (++index.elements % 64 === 0 && performance.now() > index.stopAt) throw UNFINISHED;
  const part = newPart(element, old);
  const style = getComputedStyle(element);
  part.display = style.display;
  if (part.display === "none") {
    part.wasPainted = false;
    part.region = outer.region;
    part.layer = outer.layer;
    if (isOperatedByProxy(element, style)) makeControl(part, controlRole(element));
  } else {
    const hides = readRendered(part, style, outer);
    // What was hidden once tends to be hidden again, as menus are.
    if (hides || part.clips || old?.appearance !== undefined) part.appearance = appearance(element);
    if (part.isBlock || part.control || old?.wasPainted !== undefined) part.wasPainted = isPainted(element);
    if (part.isBlock && part.elementCount > LARGE_CONTAINER) part.size = sizeOf(element);
    part.wasHidden = hides;
  }
  part.wasHidden ||= part.display === "none" || old?.wasHidden === true;
  part.needsWatching ||= part.wasHidden || part.changesSilently;
  parts.set(element, part);
  return part;
}

/** Brings the index up to date within `budget` ms, or throws `UNFINISHED`. Returns the root part. */
export function refreshIndex(budget) {
  const page = document.documentElement;
  if (!index.root) observer.observe(document, WATCHED);
  noteMutations(observer.takeRecords());
  const current = styling();
  const isSmall = index.root?.elementCount <= SMALL_PAGE && !index.isUnfinished;
  if (current !== index.styling || isSmall) index.restyledAt = ++index.clock;
  else if (index.root && !index.isUnfinished) sweep(index.root, false);
  const setting = {
    ...pageSetting(),
    region: "",
    layer: 0,
    level: 0,
    depth: 0,
    restyledAt: index.restyledAt,
  };
  Object.assign(index, {
    styling: current,
    stopAt: performance.now() + budget,
    elements: 0,
    isUnfinished: true,
  });
  index.root = read(page, setting);
  index.isUnfinished = false;
  return index.root;
}
