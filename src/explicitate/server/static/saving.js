// Each change is written to the browser's storage at once, and leaves it when the server has it.

import { $, counted, say, tell } from "./dom.js";
import { inWords } from "./labels.js";
import { NO_ANSWER, Refusal, ask } from "./server.js";

// A stored format: under `change-1 REVIEW/STATE ITEM` stands `{"labels", "deleted", "seen"}`. The
// first release wrote no state and no `seen`, which the server takes for "not checked".
const KEY = /^change-1 ([^ /]+)(?:\/(\d+))? (.*)$/s;
const NAMED = 3;

let turns = Promise.resolve();
/** Why the server is taking no changes, and why it is not heard from at all. */
let [fault, silence] = ["", ""];
/** The changes that the server has no review for. */
let homeless = [];
/** How many were given up since the last change. Every tab knows, since any may have sent them. */
const lost = () => Number(localStorage.lost ?? 0);

/** The change that an entry of the storage holds, if it is one. */
export function changeIn(key, written) {
  const [, review, state = 0, item] = KEY.exec(key) ?? [];
  if (review && written) return { key, written, review, state: Number(state), item, ...JSON.parse(written) };
}

export const unsent = () =>
  Object.keys(localStorage)
    .map((key) => KEY.test(key) && changeIn(key, localStorage[key]))
    .filter(Boolean);

/** Put one verdict in place of another. An unsent change may have arrived, or may not. */
export function save(review, state, { id, from, to }) {
  const key = `change-1 ${review}/${state} ${id}`;
  const seen = [...(changeIn(key, localStorage[key])?.seen ?? []), from];
  localStorage[key] = JSON.stringify({ ...to, seen });
  delete localStorage.lost;
  report();
}

export const sendSoon = () => afterSaving(() => {}).catch(() => {});

/** Send what waits, then act. Nothing is sent meanwhile, so what is read cannot be out of date. */
export function afterSaving(action) {
  const done = turns.then(send).then(action);
  turns = done.catch(() => {});
  return done;
}

async function send() {
  const batches = Map.groupBy(unsent(), ({ review, state }) => `reviews/${review}/changes/${state}`);
  const unplaced = [];
  let reason = "";
  for (const [route, changes] of batches) {
    try {
      await sendBatch(route, changes);
    } catch (error) {
      reason = error.message;
      if (error.status === 422) {
        unplaced.push(...changes);
        continue;
      }
      [fault, homeless] = [reason, []];
      throw new Refusal(report());
    }
  }
  [fault, homeless] = [reason, unplaced];
  report();
}

function nameOfChange({ labels, deleted }) {
  if (deleted) return "a deletion";
  return labels ? inWords(labels) : "not checked";
}

async function sendBatch(route, changes) {
  const body = Object.fromEntries(changes.map((each) => [each.item, JSON.parse(each.written)]));
  const refusedIds = new Set(await ask(route, body));
  // One that has been replaced, or settled by another tab, is not for this answer to judge.
  const settled = changes.filter(({ key, written }) => localStorage[key] === written);
  for (const { key } of settled) delete localStorage[key];
  const refused = settled.filter(({ item }) => refusedIds.has(item));
  if (!refused.length) return;
  dispatchEvent(new Event("refusal"));
  localStorage.lost = lost() + refused.length;
  const names = refused.slice(0, NAMED).map(nameOfChange).join(", ");
  tell(
    `Not saved: ${counted(refused.length, "change")} (${names}), ` +
      "because the same relation or its sentences had been changed elsewhere. That work stands.",
  );
}

/** Say how saving stands, and keep any trouble with the server itself in view. */
function report() {
  const [left, reason] = [unsent().length, silence || fault];
  const kept = left ? ` This browser keeps ${counted(left, "change")} for the server.` : "";
  const atRest = lost() ? `${counted(lost(), "change")} could not be saved.` : "Everything is saved.";
  const message = reason ? reason + kept : left ? "Saving…" : atRest;
  const banner = silence || (fault && !homeless.length) ? message : "";
  // A screen reader would read out the same words again.
  if ($("saving").textContent !== message) $("saving").textContent = message;
  if ($("silence").textContent !== banner) $("silence").textContent = banner;
  $("saving").className = reason || lost() ? "fault" : "";
  $("discard").hidden = !homeless.length;
  return message;
}

export function reportSilence(reason) {
  silence = reason;
  if (!reason && $("error").textContent.includes(NO_ANSWER)) {
    say("The server is back. What you asked for while it was away is not done yet.");
  }
  report();
}

addEventListener("storage", ({ key }) => (key === "lost" || KEY.test(key)) && report());
$("discard").addEventListener("click", () => {
  for (const { key } of homeless) delete localStorage[key];
  localStorage.lost = lost() + homeless.length;
  [fault, homeless] = ["", []];
  report();
});
