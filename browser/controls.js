// A control's description, in the form that goes to Python.

import { attribute, editedText, repaired, tidy } from "./dom.js";
import { iconWords, pictureBeside, shortAttribute } from "./hints.js";
import { containerNumber } from "./layers.js";
import { nameOf } from "./names.js";
import { CHECKABLE_ROLES, FIELD_ROLES, isNativeField } from "./roles.js";
import { shownText } from "./visibility.js";

const LONGEST_VALUE = 10_000;
const LONGEST_ADDRESS = 8_000;
const MOST_OPTIONS = 1_000;

export const numbering = { next: 1, byElement: new WeakMap() };

export function numberOf(element) {
  if (!numbering.byElement.has(element)) numbering.byElement.set(element, numbering.next++);
  return numbering.byElement.get(element);
}

// A "show password" button turns the field into plain text, and it is no less secret then.
const passwords = new WeakSet();

function isPassword(element) {
  if (
    element.type === "password" ||
    /password/i.test(attribute(element, "autocomplete") ?? "") ||
    getComputedStyle(element).webkitTextSecurity !== "none"
  ) {
    passwords.add(element);
  }
  return passwords.has(element);
}

export function addressOf(element) {
  if (element.localName !== "a") return null;
  const address =
    typeof element.href === "string"
      ? element.href
      : URL.parse(element.href?.baseVal, document.baseURI)?.href;
  return address?.slice(0, LONGEST_ADDRESS) || null;
}

export const isDisabled = (element) =>
  element.matches(":disabled") || attribute(element, "aria-disabled") === "true";

export const optionLabel = (option) => tidy(option.label, 300);

function heldValue(element, role) {
  if (element instanceof HTMLSelectElement)
    return Array.from(element.selectedOptions, optionLabel).join(", ");
  if (element.type === "file") return Array.from(element.files ?? [], (file) => file.name).join(", ");
  if (!FIELD_ROLES.has(role) || isPassword(element)) return undefined;
  if (isNativeField(element)) return element.value;
  return (
    attribute(element, "aria-valuetext") ??
    attribute(element, "aria-valuenow") ??
    (element.isContentEditable ? editedText(element) : tidy(shownText(element)))
  );
}

function flag(element, name) {
  const value = attribute(element, name);
  return value === null ? undefined : value === "true";
}

function isChecked(element, role) {
  if (!CHECKABLE_ROLES.has(role)) return flag(element, "aria-pressed") ?? flag(element, "aria-selected");
  return element instanceof HTMLInputElement ? element.checked : (flag(element, "aria-checked") ?? false);
}

/** A submenu's opener often says nothing of its state until it has been opened. */
function isExpanded(element) {
  const opens = ["true", "menu", "listbox"].includes(attribute(element, "aria-haspopup"));
  return flag(element, "aria-expanded") ?? (opens ? false : undefined);
}

function inputType(element, role) {
  if (element instanceof HTMLButtonElement) return element.form ? element.type : undefined;
  if (!isNativeField(element)) return element.isContentEditable ? "textarea" : undefined;
  return FIELD_ROLES.has(role) && isPassword(element) ? "password" : element.type;
}

/** Keys are the names of fields of Python's `Control`, and those left undefined take its defaults. */
function stateOf(element, role) {
  const expanded = element.localName === "summary" ? element.parentElement?.open : isExpanded(element);
  if (role === "link")
    return { expanded, disabled: flag(element, "aria-disabled") || undefined, hint: iconWords(element) };
  const value = heldValue(element, role);
  const isField = isNativeField(element) || FIELD_ROLES.has(role);
  const form = element.form instanceof HTMLFormElement ? element.form : element.closest("form");
  return {
    input_type: inputType(element, role),
    hint: isField ? shortAttribute(element, "placeholder") : iconWords(element),
    key: isField ? (shortAttribute(element, "name") ?? shortAttribute(element, "id")) : undefined,
    form: form ? containerNumber(form) : undefined,
    filled: (isNativeField(element) && FIELD_ROLES.has(role) ? element.value : value) ? true : undefined,
    readonly: element.readOnly === true || undefined,
    invalid: flag(element, "aria-invalid") || (isField && element.matches(":user-invalid")) || undefined,
    picture: role === "textbox" ? pictureBeside(element) : undefined,
    value: value && repaired(value.slice(0, LONGEST_VALUE)),
    options:
      element instanceof HTMLSelectElement
        ? Array.from(element.options)
            .filter((option) => !option.hidden)
            .slice(0, MOST_OPTIONS)
            .map(optionLabel)
        : undefined,
    checked: isChecked(element, role),
    expanded,
    disabled: isDisabled(element) || undefined,
    required: element.required === true || flag(element, "aria-required") || undefined,
  };
}

export const describe = (element, role) =>
  JSON.stringify([
    numberOf(element),
    role,
    nameOf(element, role),
    addressOf(element),
    stateOf(element, role),
  ]);

/** Whether the description can change with no mutation inside the element. */
export const changesSilently = (element, role) =>
  isNativeField(element) || FIELD_ROLES.has(role) || attribute(element, "aria-labelledby") !== null;
