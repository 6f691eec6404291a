// The page's link to the server: the token, the live views and the commands.

import { store, stored } from "./storage.js";

const RETRY_MS = 400;
const QUIET_MS = 2500; // The server sends a view twice a second.
const NEEDS_TOKEN = 4401;
const ANSWER_MS = 30_000;
const SAMPLE_QUIET_MS = 3000; // After this long without the page, the server gives a sample up.
const NO_ANSWER = "The room’s computer does not answer.";

let token = stored("token") ?? "";
let shownClock = null; // The server's time in the latest view. By it, the server knows a command that comes too late.
let offered = null; // A link's token. It may be an old one, so it replaces `token` only once it has worked.

const socketTo = (path) => new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"));

// The token leaves the address bar at once, since the whole room can read that.
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  offered = given;
  // A frame has no address bar, and may have no storage from which to take the token after a reload.
  if (window === top) history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/** Call `show` with each message, and with a made-up one whenever the server is gone. Never gives up. */
export function follow(show) {
  let socket, timer, version;
  let owner = false;

  // Loading anew leaves nothing of the records that the token had opened.
  function deliver(message) {
    if (owner && message.owner === false) return location.reload();
    owner = message.owner ?? owner;
    show(message);
  }

  function drop(status) {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    clearTimeout(timer);
    timer = setTimeout(connect, RETRY_MS);
    if (status) deliver({ owner: status === "locked" ? false : undefined, controls: false, view: { status, meeting: null } });
  }

  function expectMore() {
    clearTimeout(timer);
    timer = setTimeout(() => drop("nofeed"), QUIET_MS);
  }

  function fallBack() {
    offered = null;
    drop();
  }

  function connect() {
    socket = socketTo("live");
    socket.onopen = () => socket.send(offered ?? token);
    socket.onclose = ({ code }) => (code !== NEEDS_TOKEN ? drop("nofeed") : offered ? fallBack() : drop("locked"));
    socket.onmessage = (event) => {
      expectMore();
      const message = JSON.parse(event.data);
      if (offered) {
        if (!message.owner) return fallBack();
        [token, offered] = [offered, null];
        store("token", token);
      }
      // Nobody is there to reload a wall screen after an upgrade.
      if ((version ??= message.version) !== message.version) return location.reload();
      shownClock = message.clock;
      deliver(message);
      socket.send("next");
    };
    expectMore();
  }

  takeToken();
  addEventListener("hashchange", () => takeToken() && drop());
  connect();
}

async function ask(path, options) {
  const headers = { Authorization: `Bearer ${token}`, "X-Seen-At": shownClock };
  let response, body;
  try {
    response = await fetch(path, { ...options, headers, signal: AbortSignal.timeout(ANSWER_MS) });
    body = await response.blob();
  } catch {
    throw new Error(NO_ANSWER);
  }
  if (!response.ok) throw Object.assign(new Error(await body.text()), { status: response.status });
  return { headers: response.headers, body };
}

const askForJson = async (path, options) => JSON.parse(await (await ask(path, options)).body.text());

export const command = (fields) => askForJson("command", { method: "POST", body: JSON.stringify(fields) });
const sampleCommand = (fields) => JSON.stringify({ command: "enroll.microphone", ...fields });
export const checkSample = (fields) => ask("sample", { method: "POST", body: sampleCommand(fields) });
export const meetings = (limit) => askForJson(`meetings?limit=${limit}`);
export const review = (meeting) => askForJson(`review?${new URLSearchParams({ meeting })}`);

export async function download(meeting, file) {
  const { headers, body } = await ask(`${file}?${new URLSearchParams({ meeting })}`);
  const anchor = document.createElement("a");
  anchor.download = headers.get("Content-Disposition").split('"')[1];
  anchor.href = URL.createObjectURL(body);
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60_000);
}

/** Have a sample recorded. The server keeps asking whether the page is there, and stores nothing if it is not. */
export function giveSample(fields, signal) {
  const socket = socketTo("sample");
  let timer;
  let began = null; // When the request left, and when the page last said that it is there.
  let answered = null;
  return new Promise((resolve, reject) => {
    const stop = () => (began === null ? reject(new Error("Stopped. Nothing was recorded.")) : socket.send("stop"));
    const lose = () => {
      const unsure = began !== null && answered - began + SAMPLE_QUIET_MS >= 1000 * fields.seconds;
      const outcome = unsure ? "This screen cannot tell whether your voice was stored: try again to see." : "Nothing was stored.";
      reject(new Error(`${NO_ANSWER} ${outcome}`));
    };
    const wait = () => {
      clearTimeout(timer);
      timer = setTimeout(lose, SAMPLE_QUIET_MS);
    };
    signal.addEventListener("abort", stop);
    socket.onclose = lose;
    socket.onopen = () => {
      began = answered = performance.now();
      socket.send(token);
      socket.send(sampleCommand(fields));
      wait();
    };
    socket.onmessage = ({ data }) => {
      const { done, failure } = JSON.parse(data);
      if (done) return resolve(done);
      if (failure) return reject(new Error(failure));
      answered = performance.now();
      socket.send("here");
      wait();
    };
    wait();
  }).finally(() => {
    clearTimeout(timer);
    socket.close();
  });
}
