// The in-page half of typing and choosing.

import { Refusal } from "./aim.js";
import { optionLabel } from "./controls.js";
import { boxOf, editedText, innermost, isInside, parentOf, tidy } from "./dom.js";

const TYPED = new Set(["email", "number", "password", "search", "tel", "text", "textarea", "url"]);
// These take no keystrokes that mean the same in every locale.
const FORMATS = new Map([
  ["color", "#rrggbb"],
  ["date", "YYYY-MM-DD"],
  ["datetime-local", "YYYY-MM-DDThh:mm"],
  ["month", "YYYY-MM"],
  ["range", "a number within its range"],
  ["time", "hh:mm"],
  ["week", "YYYY-Www"],
]);

const takesKeys = (element) =>
  element.isContentEditable || (TYPED.has(element.type) && "readOnly" in element && !element.readOnly);

function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Whether the field is typed into, as against set at once. Refuses what takes no text. */
export function isTypedInto(element) {
  if (element.readOnly) throw new Refusal("usage", "is read-only; choose another control");
  if (element instanceof HTMLInputElement && FORMATS.has(element.type)) return false;
  if (takesKeys(element) || element.matches("[role=textbox],[role=searchbox],[role=combobox]:not(select)")) {
    return true;
  }
  const remedy = element instanceof HTMLSelectElement ? "use select" : "click it, or choose a text box";
  throw new Refusal("usage", `takes no text; ${remedy}`);
}

export function setFormatted(element, text) {
  const trial = element.cloneNode();
  trial.value = text;
  if (trial.value.toLowerCase() !== text.toLowerCase()) {
    throw new Refusal("usage", `does not take that value; give it as ${FORMATS.get(element.type)}`);
  }
  element.focus();
  element.value = text;
  announce(element);
}

let typingInto = null;

/** Selects the old value, in the field that was clicked or in the one that the click put in its place. */
export function selectForTyping(element, part) {
  const focused = innermost((root) => root.activeElement);
  const isStandIn = !element || !takesKeys(element) || !element.isConnected || !wasShown.has(focused);
  if (!focused || !takesKeys(focused) || !(isInside(focused, element) || isStandIn)) {
    throw new Refusal("stale", "did not take the focus when clicked");
  }
  typingInto = focused;
  if (part) selectPart(focused, part);
  else if (focused.isContentEditable) getSelection().selectAllChildren(focused);
  else focused.select();
}

function selectPart(field, part) {
  const isReadable = typeof field.selectionStart === "number" && field.type !== "password";
  const start = isReadable ? field.value.indexOf(part) : -1;
  if (start < 0) throw new Refusal("usage", "does not hold the text to replace, so nothing was typed");
  field.setSelectionRange(start, start + part.length);
}

let wasShown = new WeakSet();

/** Text must never go to another field that was there all along, whatever the page does with the focus. */
export function noteShownFields(element) {
  const fields = [...new Set([document, element.getRootNode()])].flatMap((root) =>
    Array.from(root.querySelectorAll("input,textarea,[contenteditable]")),
  );
  wasShown = new WeakSet(fields.filter((field) => field.checkVisibility({ visibilityProperty: true })));
}

/** Compares in the page, so that a password does not leave it. Spacing and punctuation may be the page's. */
export function compareTyped(text, isPart) {
  const field = typingInto;
  typingInto = null;
  if (!field?.isConnected) return "same";
  const held = field.isContentEditable ? editedText(field) : field.value;
  const bare = (value) => value.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const [now, typed] = field.type === "password" ? [held, text] : [bare(held), bare(text)];
  if (isPart ? now.includes(typed) : now === typed) return "same";
  return held.trim() ? "different" : "empty";
}

function optionFor(options, wanted) {
  const label = tidy(wanted);
  const found =
    options.find((option) => optionLabel(option) === label) ??
    options.find((option) => option.value === wanted) ??
    options.find((option) => optionLabel(option).toLowerCase() === label.toLowerCase());
  if (!found) {
    const labels = options.slice(0, 8).map((option) => `"${tidy(option.label, 30)}"`);
    const more = options.length > labels.length ? " and others" : "";
    throw new Refusal("usage", `has no such option; choose from ${labels.join(", ")}${more}`);
  }
  if (found.matches(":disabled")) throw new Refusal("usage", "has that option disabled; choose another");
  return found;
}

export function optionsToChoose(element, wanted) {
  if (!(element instanceof HTMLSelectElement)) {
    throw new Refusal("usage", "is not a native list; click it, then click the option");
  }
  if (!element.multiple && wanted.length !== 1)
    throw new Refusal("usage", "takes one option; give exactly one");
  const options = Array.from(element.options).filter((option) => !option.hidden);
  return wanted.map((one) => optionFor(options, one));
}

/** A page may tuck its list away and draw another beside it, which is then what must be within reach. */
export function drawnFace(list) {
  const holder = parentOf(list);
  const { width, height } = boxOf(holder);
  return width < 2 || height < 2 ? (parentOf(holder) ?? list) : list;
}

export function choose(element, chosen) {
  element.focus();
  element.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  announce(element);
}
