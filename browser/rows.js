// Joins parts into rows, which become Python's blocks. A block part keeps its "items": rows and inner blocks.

import { numberOf } from "./controls.js";
import { attribute, boxOf, repaired, tidy } from "./dom.js";

// A table row or a control of up to this much text is one row, whatever blocks it is built from.
const LONGEST_JOINED = 600;
// An endless line is split, so that a change to one end does not send all of it again.
const MOST_CONTROLS_IN_ROW = 100;
const MOST_ROWS_IN_GROUP = 40;
const MOST_CONTROLS = 50_000;
const MOST_CHARACTERS = 3_000_000;
// Of all that goes to Python, with addresses, values and options.
const LONGEST_JSON = 30_000_000;

class RowWriter {
  items = [];

  constructor(owner) {
    this.owner = owner;
    this.keepsLines = owner.element.localName === "pre";
    this.begin();
  }

  begin() {
    this.text = "";
    this.controls = [];
    this.level = this.owner.level;
    this.first = this.last = null;
    this.floats = false;
    this.separator = "";
  }

  end() {
    const text = this.keepsLines ? repaired(this.text).trim() : tidy(this.text);
    if (text || this.controls.length) {
      const { controls, first, last, floats, level } = this;
      const shown = JSON.stringify(text.slice(0, MOST_CHARACTERS).toWellFormed());
      const described = controls.map((part) => part.control).join();
      const json = `[${shown},${level},"${this.owner.region}",${this.owner.layer},[${described}]]`;
      this.items.push({
        json,
        length: Math.min(text.length, MOST_CHARACTERS),
        controls,
        first,
        last,
        floats,
      });
    }
    this.begin();
  }

  reach(node) {
    this.first ??= node;
    this.last = node;
  }

  addFrame({ element, region, layer }) {
    this.end();
    const { width, height } = boxOf(element);
    const json = JSON.stringify({
      frame: numberOf(element),
      region,
      layer,
      title: tidy(attribute(element, "title") ?? "", 200),
      url: tidy(element.src, 300),
      size: [width, height].map(Math.round),
    });
    this.items.push({ json, length: 0, controls: [], first: element, last: element, frame: element });
  }

  addContent(part, isJoined) {
    if (part.isFrame) return this.addFrame(part);
    if (part.control) {
      if (!isJoined && this.controls.length >= MOST_CONTROLS_IN_ROW) this.end();
      this.controls.push(part);
      if (part.display !== "none") this.reach(part.element);
    }
    const joins =
      isJoined ||
      ((part.control || part.display === "table-row") &&
        part.textLength <= LONGEST_JOINED &&
        !part.hasStructure);
    for (const piece of part.pieces) {
      if (piece.element) {
        this.addPart(piece, joins);
      } else if (piece.node) {
        this.text += this.separator + piece.text;
        this.separator = "";
        this.reach(piece.node);
      } else {
        this.text += piece.text;
      }
    }
  }

  addPart(part, isJoined) {
    if (part.element.localName === "br") {
      this.text += "\n";
    } else if (!part.textLength && !part.controlCount && !part.isFrame && !part.hasStructure) {
      if (part.isBlock || part.pieces.some((piece) => piece.text)) this.text += " ";
    } else if (part.isBlock && !isJoined) {
      this.end();
      this.items.push(part);
    } else {
      const gap = part.display === "inline" || part.display === "contents" ? "" : " ";
      if (part.display === "table-cell" && /\S/.test(this.text)) this.separator = " | ";
      this.level ||= part.level;
      this.floats ||= part.floats;
      this.text += gap;
      this.addContent(part, isJoined);
      this.text += gap;
    }
  }
}

export function itemsOf(block) {
  if (!block.items) {
    const writer = new RowWriter(block);
    writer.addContent(block, false);
    writer.end();
    block.items = writer.items;
  }
  return block.items;
}

/**
 * All rows in reading order, up to the limits. Each learns its position. `groups` holds the first row and
 * the end of each small container with a control in it, inner ones first.
 */
export function listRows(root) {
  const rows = [];
  const groups = [];
  let controls = 0;
  let characters = 0;
  let json = 0;
  const addBlock = (block) => {
    const first = rows.length;
    const isWhole = itemsOf(block).every(add);
    const size = rows.length - first;
    const isNew = groups.at(-2) !== first || groups.at(-1) !== rows.length;
    if (block.controlCount && size > 1 && size <= MOST_ROWS_IN_GROUP && isNew)
      groups.push(first, rows.length);
    return isWhole;
  };
  const add = (item) => {
    if (item.element) return addBlock(item);
    controls += item.controls.length;
    json += item.json.length;
    if (controls > MOST_CONTROLS || json > LONGEST_JSON || characters >= MOST_CHARACTERS) return false;
    characters += item.length;
    item.position = rows.length;
    return rows.push(item);
  };
  const isWhole = add(root) && characters < MOST_CHARACTERS;
  return { rows, groups, isTrimmed: !isWhole || root.isTrimmed };
}

/** JSON that turns the old rows into the new: `[from, to]` copies old rows, and anything else is a new row. */
export function patchBetween(old, rows) {
  const steps = [];
  let positions = null;
  let from = 0;
  let to = 0;
  const endRun = () => {
    if (to > from) steps.push(`[${from},${to}]`);
    from = to;
  };
  for (const { json } of rows) {
    if (old[to]?.json === json) {
      to++;
      continue;
    }
    endRun();
    if (old[to + 1]?.json === json) {
      from = to + 1;
      to += 2;
    } else if (steps.length < 8) {
      steps.push(json); // For a few changed rows, a look-up table would cost more than it saves.
    } else {
      positions ??= new Map(old.map((row, at) => [row.json, at]));
      const at = positions.get(json);
      if (at === undefined) steps.push(json);
      else [from, to] = [at, at + 1];
    }
  }
  endRun();
  return `[${steps.join()}]`;
}
