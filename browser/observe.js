// One look at the document, as one JSON string that holds only what changed since the last.

import { numbering, numberOf } from "./controls.js";
import { tidy } from "./dom.js";
import { forgetLabels } from "./names.js";
import { refreshIndex, UNFINISHED } from "./parts.js";
import { listRows, patchBetween } from "./rows.js";
import { parsing } from "./settle.js";
import { findInView } from "./view.js";

// Well under the time after which a silent page counts as hung.
const READING_BUDGET_MS = 700;

let sent = { version: 0, root: null, rows: [], groups: [], isTrimmed: false };

export function controlNumbered(number) {
  for (const row of sent.rows) {
    for (const part of row.controls) if (numberOf(part.element) === number) return part.element;
  }
  return null;
}

export const frameNumbered = (number) =>
  sent.rows.find((row) => row.frame && numberOf(row.frame) === number)?.frame ?? null;

/** `known` is the version that Python holds, and no new control gets a number below `firstNumber`. */
export function observe(known, firstNumber, told) {
  numbering.next = Math.max(numbering.next, firstNumber);
  forgetLabels();
  let root = null;
  try {
    if (document.documentElement) root = refreshIndex(READING_BUDGET_MS);
  } catch (problem) {
    if (problem === UNFINISHED) return JSON.stringify(told);
    throw problem;
  }
  const old = known === sent.version ? sent.rows : [];
  const listed =
    root === sent.root ? sent : root ? listRows(root) : { rows: [], groups: [], isTrimmed: false };
  const patch = patchBetween(old, listed.rows);
  sent = { ...listed, root, version: sent.version + 1 };
  const facts = JSON.stringify({
    version: sent.version,
    nextNumber: numbering.next,
    url: location.href,
    title: tidy(document.title, 1000),
    status: performance.getEntriesByType("navigation")[0]?.responseStatus || null,
    groups: sent.groups,
    trimmed: sent.isTrimmed || parsing.wasStopped,
    ...told,
    inView: root ? findInView(root, sent.rows) : [],
  });
  return `{"patch":${patch},${facts.slice(1)}`;
}
