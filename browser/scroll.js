// Scrolling the container that holds a control, or else whatever scrolls the page.

import { innermost, parentOf } from "./dom.js";

// A little of the old view stays, as with the Page Down key.
const PAGE_SHARE = 0.85;

function canScroll(element, isSideways) {
  const room = isSideways
    ? element.scrollWidth - element.clientWidth
    : element.scrollHeight - element.clientHeight;
  if (room < 2) return false;
  if (element === document.scrollingElement) return true;
  const overflow = (styled) => getComputedStyle(styled)[isSideways ? "overflowX" : "overflowY"];
  // The body's overflow goes to the viewport unless the root has its own.
  if (element === document.body && overflow(document.documentElement) === "visible") return false;
  return overflow(element) === "auto" || overflow(element) === "scroll";
}

function scrollerAround(element, isSideways) {
  for (let at = element; at; at = parentOf(at)) if (canScroll(at, isSideways)) return at;
  return null;
}

function mainScroller(isSideways) {
  const page = document.scrollingElement;
  const isLocked = [document.documentElement, document.body].some(
    (root) => root && getComputedStyle(root).overflowY === "hidden",
  );
  if (page && !isLocked && canScroll(page, isSideways)) return page;
  const found = [0.5, 0.15, 0.85].flatMap((across) =>
    [0.5, 0.15, 0.85].map((down) => {
      const hit = innermost((root) => root.elementFromPoint(innerWidth * across, innerHeight * down));
      return scrollerAround(hit, isSideways);
    }),
  );
  const area = (element) => (element === page ? 0 : element.clientWidth * element.clientHeight);
  return found.filter(Boolean).sort((a, b) => area(b) - area(a))[0] ?? null;
}

/** Returns whether anything moved, or null when nothing around `element` scrolls in this document. */
export function scrollPage(direction, element) {
  const isSideways = direction === "left" || direction === "right";
  const scroller = element ? scrollerAround(element, isSideways) : mainScroller(isSideways);
  if (!scroller) return null;
  const { scrollLeft, scrollTop, scrollHeight } = scroller;
  const width = Math.min(scroller.clientWidth, innerWidth) * PAGE_SHARE;
  const height = Math.min(scroller.clientHeight, innerHeight) * PAGE_SHARE;
  const distance = {
    up: -height,
    down: height,
    top: -scrollHeight,
    bottom: scrollHeight,
    left: -width,
    right: width,
  };
  scroller.scrollBy({ [isSideways ? "left" : "top"]: distance[direction], behavior: "instant" });
  return scroller.scrollLeft !== scrollLeft || scroller.scrollTop !== scrollTop;
}
