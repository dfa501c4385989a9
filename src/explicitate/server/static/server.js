// Calls to the server. Addresses are relative, so the page also works under a proxy's prefix.

import { $, tell } from "./dom.js";

export const NO_ANSWER = "The server does not answer. Is it running?";

export class Refusal extends Error {
  constructor(message, details) {
    super(message);
    Object.assign(this, details);
  }
}

export const randomName = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

// A server that others can reach knows a person's work by this name, which a link can carry.
localStorage.owner ??= randomName(16);
export const owner = new URLSearchParams(location.search).get("key") ?? localStorage.owner;

/** Remember the page's key, given by itself or in the link that `serve` prints. */
function takeKey(given) {
  const key = given.includes("#key=") ? new URLSearchParams(given.split("#")[1]).get("key") : given;
  if (!/^[!-~]+$/.test(key)) return false;
  localStorage.pageKey = key;
  return true;
}

function takeKeyFromAddress() {
  if (!location.hash.startsWith("#key=")) return;
  if (takeKey(location.href)) $("lock").close();
  history.replaceState(null, "", location.pathname + location.search);
}

let unlocking = null;

/** Ask for the key, once for all the calls that are waiting. */
function askForKey() {
  unlocking ??= new Promise((resolve) => {
    $("lock").querySelector(".fault").textContent = localStorage.pageKey ? "That key is wrong." : "";
    $("key").value = "";
    $("lock").showModal();
    $("lock").addEventListener("close", resolve, { once: true });
  }).then(() => (unlocking = null));
  return unlocking;
}

$("lock").addEventListener("submit", (event) => {
  if (takeKey($("key").value.trim())) return;
  event.preventDefault();
  $("lock").querySelector(".fault").textContent =
    "A key has only ASCII letters, digits and signs. Check your keyboard.";
});
addEventListener("storage", ({ key }) => key === "pageKey" && $("lock").close());
addEventListener("hashchange", takeKeyFromAddress);
takeKeyFromAddress();

/** With a body, post it: bytes as they are, or else as JSON. Waits while the queue is full. */
export async function call(route, body, signal) {
  const isFile = body instanceof ArrayBuffer;
  const type = isFile ? "application/octet-stream" : "application/json";
  const sent = body && { method: "POST", body: isFile ? body : JSON.stringify(body) };
  for (;;) {
    const { pageKey } = localStorage;
    const headers = { "Content-Type": type, "X-Owner": owner, Authorization: `Bearer ${pageKey}` };
    const answer = await fetch(`page/${route}`, { ...sent, headers, signal }).catch((error) => {
      throw signal?.aborted ? error : new Refusal(NO_ANSWER);
    });
    tell(decodeURIComponent(answer.headers.get("X-Notice") ?? ""));
    if (answer.ok) return answer;
    const { status } = answer;
    const seconds = status === 503 && Number(answer.headers.get("Retry-After"));
    if (seconds) {
      await new Promise((resume) => setTimeout(resume, 1000 * seconds));
    } else if (status === 401) {
      if (pageKey === localStorage.pageKey) await askForKey();
    } else {
      const { detail, fields } = await answer.json().catch(() => ({}));
      throw new Refusal(detail ?? `The server failed with status ${status}.`, { status, fields });
    }
  }
}

export const ask = async (...request) => (await call(...request)).json();

export const about = await ask("about");
