// What Python may ask of a document. All of it runs in an isolated world, out of the page's reach.

import { click, expectClick, guardClicks, pointOn, Refusal, throughFrame, verified } from "./aim.js";
import { shadowOf } from "./dom.js";
import {
  choose,
  compareTyped,
  drawnFace,
  isTypedInto,
  noteShownFields,
  optionsToChoose,
  selectForTyping,
  setFormatted,
} from "./fields.js";
import { controlNumbered, frameNumbered, observe } from "./observe.js";
import { scrollPage } from "./scroll.js";
import { arm, askHooks, listenToHooks, nextFrame, parsed, settle } from "./settle.js";
import { cancelStalledEvents } from "./stalls.js";

function aim(element) {
  const point = pointOn(element);
  arm(element);
  return { ...point, downloads: element.matches("a[download]") };
}

function scrollAround(direction, element) {
  if (element === null || element?.isConnected === false)
    throw new Refusal("stale", "is no longer on the page");
  arm();
  return scrollPage(direction, element);
}

const ACTIONS = {
  arm: () => arm(),
  armIfFocused() {
    arm();
    return document.hasFocus();
  },
  aim(target) {
    const element = verified(target);
    const point = aim(element);
    expectClick(element, point);
    return point;
  },
  isUnderPointer: () => click.isUnderPointer,
  throughFrame(number, point) {
    const outer = throughFrame(number, point);
    arm();
    return outer;
  },
  isTypedInto(target) {
    const element = verified(target);
    noteShownFields(element);
    return isTypedInto(element);
  },
  setFormatted(target, text) {
    const element = verified(target);
    aim(element);
    setFormatted(element, text);
  },
  selectForTyping(number, part) {
    if (click.missed) throw new Refusal("stale", click.missed);
    selectForTyping(controlNumbered(number), part);
  },
  compareTyped,
  choose(target, wanted) {
    const element = verified(target);
    const chosen = optionsToChoose(element, wanted);
    aim(drawnFace(element));
    choose(element, chosen);
  },
  fileField(target) {
    const element = verified(target);
    arm(element);
    return element.type === "file" ? { multiple: element.multiple } : null;
  },
  scroll: (direction, number) =>
    scrollAround(direction, number === null ? undefined : controlNumbered(number)),
  scrollAroundFrame: (direction, number) => scrollAround(direction, frameNumbered(number)),
};

export function installCommands(channel) {
  listenToHooks(channel);
  guardClicks();
  cancelStalledEvents(channel);
  return {
    controlNumbered,
    frameNumbered,
    nextFrame,
    parsed,
    settle,
    shadowOf,
    async look(known, firstNumber, settleLimit) {
      const began = performance.now();
      if (settleLimit !== null) await settle(settleLimit);
      const waited = performance.now() - began;
      askHooks();
      click.surfaces = null;
      return observe(known, firstNumber, { missed: click.missed, waited });
    },
    act(name, ...values) {
      try {
        return JSON.stringify({ value: ACTIONS[name](...values) ?? null });
      } catch (problem) {
        if (problem instanceof Refusal) return JSON.stringify(problem);
        throw problem;
      }
    },
  };
}
