// How a speaker looks. Colour and shape follow from the id alone, so every screen and reload agrees.

import { setAttribute, setText } from "./dom.js";
import { clock, percent } from "./figures.js";

const COLOURS = 8;
const SHAPES = 3;
const LOOKS = COLOURS * SHAPES;
const LONG_NAME_CHARACTERS = 30; // Beyond this a name is set smaller, so that it does not shrink all the others.
const letters = new Intl.Segmenter();

export const UNKNOWN = "unknown";

/** Whether a voice that has no speaker yet is heard, and `floor` is not. It must not seem to be theirs. */
export const isUnplaced = (speakers, floor) => speakers.includes(UNKNOWN) && !speakers.includes(floor);

export function displayName({ speaker, name }) {
  return name ?? (speaker === UNKNOWN ? "Someone" : `Speaker ${speaker}`);
}

function initial({ speaker, name }) {
  if (!name) return speaker === UNKNOWN ? "?" : speaker;
  const parts = Array.from(letters.segment(name), (part) => part.segment);
  return (parts.find((part) => /\p{L}|\p{N}/u.test(part)) ?? parts[0]).toLocaleUpperCase();
}

export function colour(element, speaker) {
  // Someone who was added by hand has a letter. Letters take the looks that numbers reach last.
  const letter = LOOKS - 1 - ((Number.parseInt(speaker, 36) - 10) % LOOKS);
  const number = Math.max(0, /^\d/.test(speaker) ? Number.parseInt(speaker) - 1 : letter) || 0;
  setAttribute(element, "data-colour", speaker === UNKNOWN ? "none" : number % COLOURS);
  setAttribute(element, "data-shape", Math.floor(number / COLOURS) % SHAPES);
}

/** Make a `.person` element stand for this roster entry. */
export function drawSpeaker(element, entry) {
  setAttribute(element, "data-speaker", entry.speaker);
  colour(element, entry.speaker);
  setText(element.querySelector(".badge"), initial(entry));
  setText(element.querySelector("bdi"), displayName(entry));
  element.classList.toggle("long", displayName(entry).length > LONG_NAME_CHARACTERS);
  element.querySelector(".remote")?.toggleAttribute("hidden", !entry.remote);
}

/** The same, with their talk time and share. */
export function drawSpeakerRow(element, entry) {
  drawSpeaker(element, entry);
  setText(element.querySelector(".time"), clock(entry.seconds));
  setText(element.querySelector(".share"), percent(entry.share));
}
