// What a control's markup says about it, beyond its name.

import { attribute, boxOf, isPainted, parentOf, tidy } from "./dom.js";

const LONGEST_HINT = 80;
const SMALLEST_PICTURE_PX = { width: 40, height: 20 };
const LETTER = /[\p{L}\p{N}]/u;
const FILE_STEM = /([\w-]+)(?:\.\w+)?(?:[?#].*)?$/;

const stemOf = (address) => (address?.startsWith("data:") ? "" : (address?.match(FILE_STEM)?.[1] ?? ""));

function markupWords(element) {
  const drawn = element.localName === "use" ? (attribute(element, "href") ?? "").split("#").pop() : "";
  const names = ["id", "class", "data-icon"].map((name) => attribute(element, name));
  return [stemOf(attribute(element, "src")), drawn, ...names].join(" ");
}

/** For a control that shows only an icon: the words in its classes and its picture's file name. */
export function iconWords(element) {
  if (LETTER.test(element.textContent) || attribute(element, "aria-label") || attribute(element, "title"))
    return undefined;
  const inner = Array.from(element.querySelectorAll("*")).slice(0, 3);
  if ([element, ...inner].some((one) => attribute(one, "alt") || attribute(one, "aria-label")))
    return undefined;
  const markup = [element, ...inner].map(markupWords).join(" ");
  const found = markup.replace(/([a-z])([A-Z])/g, "$1 $2").match(/[a-z]{2,}/gi) ?? [];
  return tidy([...new Set(found)].join(" ").toLowerCase(), LONGEST_HINT) || undefined;
}

export const shortAttribute = (element, name) =>
  tidy(attribute(element, name) ?? "", LONGEST_HINT) || undefined;

/** Describes a picture that belongs with this field and no other, as one that must be copied out does. */
export function pictureBeside(field) {
  let at = parentOf(field);
  for (let depth = 0; at && at !== document.body && depth < 3; depth++, at = parentOf(at)) {
    if (at.querySelectorAll("input:not([type=hidden],[type=submit],[type=button]),textarea").length > 1)
      break;
    for (const picture of Array.from(at.querySelectorAll("img,canvas,svg")).slice(0, 4)) {
      const { width, height } = boxOf(picture);
      if (width < SMALLEST_PICTURE_PX.width || height < SMALLEST_PICTURE_PX.height || !isPainted(picture))
        continue;
      const size = `${Math.round(width)}x${Math.round(height)}`;
      const said = attribute(picture, "alt") ?? attribute(picture, "aria-label") ?? "";
      return tidy(`${picture.localName} ${size} ${said} ${markupWords(picture)}`, 2 * LONGEST_HINT);
    }
  }
  return undefined;
}
