// Keeps the page in step with the service: asks for its streams, its token, or its return.

import { Problem, call, hasToken, setToken } from "./api.js";
import { Board } from "./board.js";
import { listModels } from "./rcs.js";

const POLL_MS = 1000;

const part = (selector) => document.querySelector(selector);
const board = new Board();
let online = false;
let wake = () => {};

function showStatus(text, workers) {
  online = workers !== undefined;
  document.body.classList.toggle("online", online);
  if (part("#status").textContent !== text) part("#status").textContent = text;
  part("#workers").textContent = online ? `${workers} worker${workers === 1 ? "" : "s"}` : "";
  part("#workers").classList.toggle("fault", workers === 0);
}

async function askForToken() {
  const form = part("#login");
  showStatus("Locked");
  part("#refused").hidden = !hasToken();
  [form.hidden, part("main").hidden] = [false, true];
  form.elements.token.focus();
  await new Promise((resolve) => {
    form.onsubmit = (event) => resolve(event.preventDefault());
  });
  setToken(form.elements.token.value);
  form.reset();
}

/** The service's streams and workers, or null while it cannot tell. */
async function overview() {
  try {
    const found = await call("v1/streams");
    if (!online) await listModels();
    return found;
  } catch (error) {
    board.update([], false);
    if (error.code === "unauthorized") return askForToken().then(overview);
    showStatus(error instanceof Problem ? `Reconnecting: ${error.message}` : "Reconnecting");
    return null;
  }
}

part("#address").textContent = new URL(".", location.href).href.replace(/\/$/, "");
document.addEventListener("visibilitychange", () => wake());
for (;;) {
  const found = await overview();
  if (found) {
    [part("#login").hidden, part("main").hidden] = [true, false];
    showStatus("Live", found.workers);
    board.update(found.streams, !document.hidden); // a hidden tab asks for no previews
    part("#empty").hidden = !board.isEmpty;
  }
  await new Promise((resolve) => setTimeout((wake = resolve), POLL_MS));
}
