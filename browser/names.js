// Accessible names, with fallbacks for the controls that have none.

import { attribute, childrenOf, parentOf, tidy } from "./dom.js";
import { FIELD_ROLES, isNativeField } from "./roles.js";
import { shownText } from "./visibility.js";

const LONGEST_NAME = 300;
const LONGEST_NEARBY = 80;
const OTHER_CONTROLS = "a[href],button,input,select,textarea";
const SENDERS = "button[type=submit],input[type=submit]";
const SHORTCUT = /\s*\[(?:(?:alt|ctrl|option|shift)[+-])*\w\]$/i;
const SILENT = new Set(["script", "style", "noscript", "template", "select", "textarea", "desc"]);
const BUTTON_DEFAULTS = new Map([
  ["button", ""],
  ["image", ""],
  ["reset", "Reset"],
  ["submit", "Submit"],
]);

// `element.labels` searches the whole document for each field.
let labelsByField = null;
let searchedRoots = null;

export function forgetLabels() {
  labelsByField = new Map();
  searchedRoots = new Set();
}

export function labelsOf(element) {
  const root = element.getRootNode();
  if (!searchedRoots.has(root)) {
    searchedRoots.add(root);
    for (const label of root.querySelectorAll("label")) {
      labelsByField.set(label.control, [...(labelsByField.get(label.control) ?? []), label]);
    }
  }
  return labelsByField.get(element) ?? [];
}

function spokenContent(element, named) {
  let text = "";
  for (const node of childrenOf(element)) {
    text += spoken(node, named);
    if (text.length > 20 * LONGEST_NAME) break;
  }
  return text;
}

function spoken(node, named) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || node === named || SILENT.has(node.localName)) return "";
  if (attribute(node, "aria-hidden") === "true") return "";
  if (node.localName === "title") return ` ${node.textContent} `;
  const { display, visibility } = getComputedStyle(node);
  if (display === "none" || visibility !== "visible") return "";
  const label = attribute(node, "aria-label") || attribute(node, "alt");
  if (label) return ` ${label} `;
  const text = spokenContent(node, named);
  return (display === "inline" || display === "contents") && node.localName !== "br" ? text : ` ${text} `;
}

function referencedText(element) {
  const ids = attribute(element, "aria-labelledby");
  if (!ids) return "";
  const sources = ids.split(/\s+/).map((id) => element.getRootNode().getElementById?.(id));
  return sources
    .filter(Boolean)
    .map((source) => attribute(source, "aria-label") || spokenContent(source, null))
    .join(" ");
}

function ownText(element, role) {
  if (!isNativeField(element)) return FIELD_ROLES.has(role) ? "" : spokenContent(element, null);
  if (BUTTON_DEFAULTS.has(element.type)) {
    return attribute(element, "alt") || element.value || BUTTON_DEFAULTS.get(element.type);
  }
  return labelsOf(element)
    .map((label) => spokenContent(label, element))
    .join(" ");
}

// A title such as "[F]" only gives the keyboard shortcut.
const title = (element) => attribute(element, "title")?.replace(SHORTCUT, "");

const hint = (element) =>
  title(element) ||
  attribute(element, "placeholder") ||
  attribute(element, "aria-placeholder") ||
  (element.firstElementChild && attribute(element.firstElementChild, "title")) ||
  "";

const drawnText = (element, role) => (FIELD_ROLES.has(role) ? "" : shownText(element));

/** The short text beside a control: after a tick box, before anything else. */
function nearbyText(element, role) {
  const sides = ["previousSibling", "nextSibling"];
  if (role === "checkbox" || role === "radio") sides.reverse();
  let at = element;
  for (let depth = 0; at && at !== document.body && depth < 3; depth++, at = parentOf(at)) {
    // A site's search box stands beside anything, such as each page's heading.
    if (at === element.form && /search/i.test(element.name)) break;
    for (const side of sides) {
      let node = at[side];
      for (let step = 0; node && step < 3; step++, node = node[side]) {
        if (node instanceof Element && (node.control || node.matches(OTHER_CONTROLS))) break;
        // A row of buttons is no label. Further off, nor is any text with controls of its own.
        if (role === "textbox" && node.querySelector?.(depth > 0 ? OTHER_CONTROLS : SENDERS)) break;
        const text = tidy(shownText(node));
        if (text.length > LONGEST_NEARBY) break;
        if (text) return text;
      }
    }
  }
  return "";
}

/** A fieldset around a single field is that field's label. */
function ownLegend(element, role) {
  const group = FIELD_ROLES.has(role) && element.closest("fieldset");
  if (!group || group.querySelectorAll("input:not([type=hidden]),select,textarea").length > 1) return "";
  const legend = group.querySelector("legend");
  return legend ? shownText(legend) : "";
}

const SOURCES = [
  referencedText,
  (element) => attribute(element, "aria-label") ?? "",
  ownText,
  hint,
  drawnText,
  ownLegend,
  nearbyText,
  (element) => attribute(element, "name") ?? "",
];

export function nameOf(element, role) {
  for (const source of SOURCES) {
    const text = source(element, role);
    const name = text && tidy(text, LONGEST_NAME);
    if (name) return name;
  }
  return "";
}
