// Finds the rows and controls in the viewport, measuring as few others as it can.

import { numberOf } from "./controls.js";
import { boxOf, boxOfNode, intersection, overlaps, viewport } from "./dom.js";
import { itemsOf } from "./rows.js";

const WORTH_BISECTING = 40;

function extentOf(item) {
  if (item.element) {
    const { left, top: above, right, bottom } = boxOf(item.element);
    const spill = item.clips ? 0 : item.element.scrollHeight;
    return { left, top: above, right: Math.max(right, left + 1), bottom: Math.max(bottom, above + spill) };
  }
  if (!item.first) return { left: 0, top: 0, right: 0, bottom: 0 };
  const first = boxOfNode(item.first);
  const last = item.last === item.first ? first : boxOfNode(item.last);
  return {
    left: Math.min(first.left, last.left),
    top: Math.min(first.top, last.top),
    right: Math.max(first.right, last.right),
    bottom: Math.max(first.bottom, last.bottom),
  };
}

function firstIndex(items, isPast) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isPast(extentOf(items[middle]))) high = middle;
    else low = middle + 1;
  }
  return low;
}

function runsDownward({ element, display }) {
  const isInColumns = element.getClientRects().length > 1 || getComputedStyle(element).columns !== "auto";
  return !isInColumns && !display.includes("flex") && !display.includes("grid");
}

function candidates(block, view) {
  const items = itemsOf(block);
  if (items.length < WORTH_BISECTING || !runsDownward(block)) return items;
  const flow = block.floats ? items.filter((item) => !item.floats) : items;
  const from = firstIndex(flow, (box) => box.bottom > view.top);
  const to = firstIndex(flow, (box) => box.top >= view.bottom);
  const floating = block.floats ? items.filter((item) => item.floats) : [];
  return [...flow.slice(Math.max(0, from - 2), to + 2), ...floating];
}

/** For each row in view, its position followed by the numbers of its controls that are in view. */
export function findInView(root, rows) {
  const found = [];
  const visit = (block, outer) => {
    block.wasInView = true;
    const view = block.clips ? intersection(outer, boxOf(block.element)) : outer;
    for (const item of candidates(block, view)) {
      const area =
        item.element && item.floats && getComputedStyle(item.element).position === "fixed"
          ? viewport()
          : view;
      const isInView = overlaps(extentOf(item), area);
      if (item.element) {
        if (isInView || item.floats) visit(item, area);
      } else if ((isInView || item.floats) && rows[item.position] === item) {
        const shown = item.controls.filter((part) =>
          part.display === "none" ? isInView : overlaps(boxOf(part.element), view),
        );
        if (isInView || shown.length)
          found.push([item.position, ...shown.map((part) => numberOf(part.element))]);
      }
    }
  };
  visit(root, viewport());
  return found;
}
