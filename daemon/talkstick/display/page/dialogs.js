// Dialogs lie on top of each other. An answer from the room's computer belongs to the opening that asked
// for it: on a slow network, the same dialog may be about someone else by then.

import { $, setText } from "./dom.js";

const ABANDONED_MS = 120_000; // A dialog that someone walked away from must not cover the wall for good.

const openings = new Map(); // id -> an object that stands for the latest opening
let abandoned;

export const field = (id, name) => $(id).querySelector("form").elements[name];
export const showError = (id, text) => setText($(id).querySelector(".error"), text);

function attended() {
  clearTimeout(abandoned);
  abandoned = setTimeout(() => {
    for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  }, ABANDONED_MS);
}

function setBusy(id, busy) {
  $(id).ariaBusy = String(busy);
  // Chromium drops every key, even Escape, while a disabled control still has the focus.
  if (busy) $(id).focus();
  for (const control of $(id).querySelectorAll("input, select, button:not(.close)")) control.disabled = busy;
}

export function open(id) {
  openings.set(id, {});
  setBusy(id, false);
  showError(id, "");
  $(id).close();
  $(id).showModal();
  attended();
}

/** Tell of a failure that has no dialog of its own to show in. */
export function report(text) {
  const earlier = $("failing").open ? `${$("failing").querySelector(".error").textContent}\n` : "";
  open("failing");
  showError("failing", earlier + text);
}

/**
 * Wait for `work` with the dialog busy. If the dialog is still there, `then` gets the result, or it shows why
 * there is none. If not, a failure is reported after the words `lost`.
 */
export async function attempt(id, work, { then = () => $(id).close(), lost } = {}) {
  const opening = openings.get(id);
  const stayed = () => $(id).open && openings.get(id) === opening;
  const focused = document.activeElement;
  setBusy(id, true);
  showError(id, "");
  const [outcome] = await Promise.allSettled([work]);
  if (!stayed()) {
    if (outcome.reason && lost) report(`${lost} ${outcome.reason.message}`);
    return;
  }
  setBusy(id, false);
  focused.focus();
  if (outcome.reason) showError(id, outcome.reason.message);
  else then(outcome.value);
}

export function onSubmit(id, action) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action(event.submitter);
  });
}

export function startDialogs() {
  for (const button of document.querySelectorAll(".close")) button.onclick = () => button.closest("dialog").close();
  for (const type of ["input", "pointerdown"]) addEventListener(type, attended);
  // A dialog may open under the finger, and the second half of a double tap must not answer it.
  let first = null;
  addEventListener("click", (event) => {
    const dialog = event.target.closest("dialog");
    if (event.detail < 2) first = dialog;
    else if (dialog !== first) {
      event.preventDefault();
      event.stopPropagation();
    }
  }, true);
}
