// The page's link to the server: the token, the live views and the commands.

const RETRY_MS = 400;
const QUIET_MS = 2500; // The server sends a view twice a second.
const NEEDS_TOKEN = 4401;
const ANSWER_MS = 30_000;
const SAMPLE_QUIET_MS = 3000; // After this long without the page, the server gives a sample up.
const NO_ANSWER = "The room’s computer does not answer.";

let token = localStorage.getItem("token") ?? "";
let offered = null; // A link's token. It may be an old one, so it replaces `token` only once it has worked.

const socketTo = (path) => new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"));

// The token leaves the address bar at once, since the whole room can read that.
function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return false;
  offered = given;
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/** Call `show` with each message, and with a made-up one whenever the server is gone. Never gives up. */
export function follow(show) {
  let socket, timer, version;

  function drop(status) {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
    clearTimeout(timer);
    timer = setTimeout(connect, RETRY_MS);
    if (status) show({ controls: false, view: { status, meeting: null } });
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
        localStorage.setItem("token", token);
      }
      // Nobody is there to reload a wall screen after an upgrade.
      if ((version ??= message.version) !== message.version) return location.reload();
      show(message);
      socket.send("next");
    };
    expectMore();
  }

  takeToken();
  addEventListener("hashchange", () => takeToken() && drop());
  connect();
}

async function ask(path, options) {
  const headers = { Authorization: `Bearer ${token}` };
  let response, body;
  try {
    response = await fetch(path, { ...options, headers, signal: AbortSignal.timeout(ANSWER_MS) });
    body = await response.blob();
  } catch {
    throw new Error(NO_ANSWER);
  }
  if (!response.ok) throw new Error(await body.text());
  return { headers: response.headers, body };
}

const askForJson = async (path, options) => JSON.parse(await (await ask(path, options)).body.text());

export const command = (fields) => askForJson("command", { method: "POST", body: JSON.stringify(fields) });
export const meetings = (limit) => askForJson(`meetings?limit=${limit}`);
export const review = (meeting) => askForJson(`review?${new URLSearchParams({ meeting })}`);

export async function download(meeting, format) {
  const { headers, body } = await ask(`record.${format}?${new URLSearchParams({ meeting })}`);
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
      socket.send(JSON.stringify({ command: "enroll.microphone", ...fields }));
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
