// Prepares a document for a screenshot. Sent only when one is asked for, so that no page load pays for it.

import { boxOf, intersection, isPainted, overlaps, parentOf, viewport } from "./dom.js";

const UNSHOWN = new Set(["script", "style", "noscript", "template", "head"]);

/** A tick box may be tucked away behind its label, which is then what a person sees of it. */
function faceOf(element) {
  const isShown = (one) => {
    const box = boxOf(one);
    return isPainted(one) && box.width > 1 && box.height > 1 && box.right + scrollX > 0;
  };
  return [element, ...(element.labels ?? []), parentOf(element)].find((one) => one && isShown(one));
}

function clipped(box) {
  const { left, top: above, right, bottom } = intersection(box, viewport());
  return right > left && bottom > above ? { left, top: above, right, bottom } : null;
}

function inFrame(frame, inner) {
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const scale = box.width / frame.offsetWidth;
  const x = box.left + (frame.clientLeft + Number.parseFloat(style.paddingLeft)) * scale;
  const y = box.top + (frame.clientTop + Number.parseFloat(style.paddingTop)) * scale;
  return {
    left: x + inner.left * scale,
    top: y + inner.top * scale,
    right: x + inner.right * scale,
    bottom: y + inner.bottom * scale,
  };
}

const centred = (element) =>
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });

function bringIntoView(element) {
  const { left, top: above, right, bottom } = boxOf(element);
  const hit = element.getRootNode().elementFromPoint((left + right) / 2, (above + bottom) / 2);
  if (!hit || !(element.contains(hit) || hit.contains(element)) || hit === document.body) centred(element);
}

/** The text of each block, with its inline markup joined up, and what each field shows. */
function readShown(shadowOf) {
  const texts = new Map();
  const frames = [];
  const add = (element, text) => texts.set(element, (texts.get(element) ?? "") + text);
  const visit = (element, outer) => {
    const { display } = getComputedStyle(element);
    if (UNSHOWN.has(element.localName) || display === "none") return;
    const isInline = display === "inline" || display === "contents" || element.matches("option,optgroup");
    const block = isInline || element.ownerSVGElement ? outer : element;
    if (element.matches("iframe,frame,object,embed")) frames.push(element);
    if (element.matches("input:not([type=password]),textarea")) add(element, `${element.value}\n`);
    if (element.matches("img,input,textarea"))
      add(element, `${element.alt ?? ""} ${element.placeholder ?? ""}`);
    for (const node of [...(shadowOf(element)?.childNodes ?? []), ...element.childNodes]) {
      if (node instanceof Text) add(block, node.data);
      else if (node instanceof Element) visit(node, block);
    }
  };
  visit(document.documentElement, document.documentElement);
  return { texts, frames };
}

export function installPicture({ controlNumbered, frameNumbered, shadowOf }) {
  let shown = { texts: new Map(), frames: [] };
  let veils = new Map();
  const isVeiled = (element) => veils.has(element) && getComputedStyle(element).opacity === "0";
  return {
    box(number, scrolls) {
      const element = controlNumbered(number);
      const face = element?.isConnected && faceOf(element);
      if (face && scrolls) bringIntoView(face);
      return face ? clipped(boxOf(face)) : null;
    },
    throughFrame(number, inner, scrolls) {
      const frame = frameNumbered(number);
      if (!frame?.isConnected) return null;
      if (scrolls && !overlaps(inFrame(frame, inner), viewport())) centred(frame);
      const box = inFrame(frame, inner);
      if (scrolls && (box.top < 0 || box.bottom > innerHeight))
        scrollBy({ top: box.top - innerHeight / 2, behavior: "instant" });
      return clipped(inFrame(frame, inner));
    },
    size: () => [innerWidth, innerHeight],
    /** Less those that are veiled. */
    texts() {
      shown = readShown(shadowOf);
      return Array.from(shown.texts, ([element, text]) => (isVeiled(element) ? "" : text));
    },
    /** An animation hides an element and changes no markup, so the page's own scripts see nothing happen. */
    veil(positions, controls, readFrames) {
      const blocks = [...shown.texts.keys()];
      const read = readFrames.map(frameNumbered);
      const hidden = [
        ...positions.map((at) => blocks[at]),
        ...controls.map(controlNumbered).filter((one) => one?.isConnected && one.type !== "password"),
        ...shown.frames.filter((frame) => !read.includes(frame)),
      ];
      for (const element of hidden.filter((one) => !veils.has(one))) {
        veils.set(element, element.animate({ opacity: [0, 0] }, { duration: 0, fill: "forwards" }));
      }
      return hidden.every(isVeiled);
    },
    unveil() {
      for (const animation of veils.values()) animation.cancel();
      veils = new Map();
    },
  };
}
