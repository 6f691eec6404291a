// Captions. They roll up by whole lines, as on television, so that text which is being read does not flow anew.

import { repeat, setText } from "./dom.js";
import { drawSpeaker } from "./speakers.js";

const LINES_FOR_SECOND_VOICE = 2; // For someone who began earlier and is still talking; at most a third of the lines.

let fitted = "";

const height = (element) => element.getBoundingClientRect().height;

/** Show the end of the latest passages, as far as `room` pixels and `mostLines` of each allow. */
function fit(elements, passages, room, mostLines) {
  for (const element of elements) {
    element.hidden = false;
    element.querySelector(".words").style.maxHeight = "";
  }
  const sizes = elements.map((element) => {
    const words = element.querySelector(".words");
    const line = Number.parseFloat(getComputedStyle(words).lineHeight);
    return { words, line, heading: height(element) - height(words), lines: Math.round(height(words) / line) };
  });
  let full = false;
  for (let index = elements.length - 1; index >= 0; index--) {
    const { words, line, heading, lines } = sizes[index];
    const latest = index === elements.length - 1;
    const available = Math.floor((room - heading) / line);
    const talking = passages[index - 1]?.lines.some(({ final }) => !final);
    const shared = talking ? Math.floor((room - heading - sizes[index - 1].heading) / line) : 0;
    const reserved = Math.min(LINES_FOR_SECOND_VOICE, Math.floor(shared / 3));
    const shown = Math.min(lines, mostLines, Math.max(1, reserved > 0 ? shared - reserved : available));
    full ||= available < 1 && !latest;
    elements[index].hidden = full;
    words.style.maxHeight = `${shown * line}px`;
    room -= heading + shown * line;
  }
}

/** Fill `container` with these passages, each under its speaker's name. Their starts give way if it is too low. */
export function drawPassages(container, passages, mostLines = Infinity) {
  const key = JSON.stringify([passages, container.clientWidth, container.clientHeight]);
  if (key === fitted) return;
  fitted = key;
  repeat(container, "passage", passages, (element, passage) => {
    drawSpeaker(element.querySelector(".person"), passage);
    element.dataset.colour = element.querySelector(".person").dataset.colour;
    repeat(element.querySelector(".words"), "line", passage.lines, (line, { text }) => setText(line, text));
  });
  fit([...container.children], passages, container.clientHeight, mostLines);
}
