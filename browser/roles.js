// What an element is to a person: a control, a landmark or a heading.

import { attribute } from "./dom.js";

const words = (list) => new Set(list.split(" "));

const CONTROL_ROLES = words(
  "button checkbox combobox link menuitem menuitemcheckbox menuitemradio option radio searchbox slider " +
    "spinbutton switch tab textbox treeitem",
);
const REGION_ROLES = words("alertdialog banner complementary contentinfo dialog main navigation search");
export const FIELD_ROLES = words("combobox listbox searchbox slider spinbutton textbox");
export const CHECKABLE_ROLES = words("checkbox menuitemcheckbox menuitemradio radio switch");

const INPUT_ROLES = new Map([
  ["button", "button"],
  ["checkbox", "checkbox"],
  ["file", "button"],
  ["image", "button"],
  ["number", "spinbutton"],
  ["radio", "radio"],
  ["range", "slider"],
  ["reset", "button"],
  ["search", "searchbox"],
  ["submit", "button"],
]);
const REGION_TAGS = new Map([
  ["aside", "complementary"],
  ["dialog", "dialog"],
  ["footer", "contentinfo"],
  ["header", "banner"],
  ["main", "main"],
  ["nav", "navigation"],
  ["search", "search"],
]);

export const statedRole = (element) => attribute(element, "role")?.trim().split(/\s+/)[0].toLowerCase();

export const isNativeField = (element) =>
  element instanceof HTMLInputElement ||
  element instanceof HTMLTextAreaElement ||
  element instanceof HTMLSelectElement;

export function controlRole(element, stated = statedRole(element)) {
  if (CONTROL_ROLES.has(stated)) return stated;
  switch (element.localName) {
    case "a":
      if (attribute(element, "href") !== null) return "link";
      break;
    case "button":
    case "summary":
      return "button";
    case "textarea":
      return "textbox";
    case "select":
      return element.multiple || element.size > 1 ? "listbox" : "combobox";
    case "input":
      return element.type === "hidden" ? null : (INPUT_ROLES.get(element.type) ?? "textbox");
  }
  return attribute(element, "contenteditable") !== null && element.isContentEditable ? "textbox" : null;
}

export function regionRole(element, stated, outer) {
  if (REGION_ROLES.has(stated)) return stated === "alertdialog" ? "dialog" : stated;
  const role = REGION_TAGS.get(element.localName);
  // The header of an article or a dialog is not the page's banner.
  const isLocal =
    (role === "banner" || role === "contentinfo") && (outer || element.closest("article,section"));
  return isLocal ? undefined : role;
}

export function headingLevel(element, stated) {
  if (stated === "heading") {
    return Math.min(6, Math.max(1, Number.parseInt(attribute(element, "aria-level"), 10) || 2));
  }
  return element instanceof HTMLHeadingElement ? Number(element.localName[1]) : 0;
}
