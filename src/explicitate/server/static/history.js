// Making changes, and taking them back. A step is some verdicts on one state of a review, as
// `{state, changes: [{id, from, to}]}`, or the move from one state to another, as `{from, to}`.

import { refresh } from "./listing.js";
import { afterSaving, save, sendSoon } from "./saving.js";
import { call } from "./server.js";
import { announce, itemWith, on, select, update, verdictOf, work } from "./work.js";

const histories = new Map();

export function history(id = work.review.id) {
  return histories.get(id) ?? histories.set(id, { undo: [], redo: [] }).get(id);
}

function record(step) {
  history().undo.push(step);
  history().redo.length = 0;
}

/** The server finds the place of a change that was made to an earlier state. */
function apply({ state, changes }) {
  for (const each of changes) save(work.review.id, state, each);
  sendSoon();
  if (state === work.review.state) update(changes.map(({ id, to }) => [id, to]));
}

/** Make one step of some changes, each an item's id and the fields of its verdict that change. */
export function change(...made) {
  const changes = made.map(([id, fields]) => {
    const from = verdictOf(itemWith(id) ?? {});
    return { id, from, to: { ...from, ...fields } };
  });
  const { state } = work.review;
  // A relation that is added can be taken back only by deleting it.
  const undoable = (each) => (itemWith(each.id) ? each : { ...each, from: { ...each.to, deleted: true } });
  record({ state, changes: changes.map(undoable) });
  apply({ state, changes });
}

/** The state that this window has asked for becomes a step when it is there. */
export const expect = (id, state) => (history(id).expected = state);

const reversed = (move) => ({ ...move, from: move.to, to: move.from });

async function goBack({ from, to }) {
  const { id } = work.review;
  await afterSaving(() => call(`reviews/${id}/back`, { seen: from, state: to }));
}

export async function returnTo(state) {
  const step = { from: work.review.state, to: state };
  await goBack(step);
  record(step);
  await refresh();
}

export async function travel(source, target) {
  const stacks = history();
  const last = !stacks.isMoving && stacks[source].pop();
  if (!last) return;
  if (last.changes) {
    const step = { ...last, changes: last.changes.map(reversed) };
    stacks[target].push(step);
    apply(step);
    if (step.state !== work.review.state) return refresh();
    const items = step.changes.map(({ id }) => itemWith(id));
    return select(items.find((item) => !item.deleted) ?? items[0], { focus: true });
  }
  stacks.isMoving = true;
  try {
    await goBack(reversed(last));
    stacks[target].push(reversed(last));
    await refresh();
  } catch (error) {
    // A step that the server has refused can never be taken, and would block those before it.
    if (!error.status) stacks[source].push(last);
    throw error;
  } finally {
    stacks.isMoving = false;
    announce("history");
  }
}

on("open", (before) => {
  const { id, state } = work.review ?? {};
  if (before?.id !== id || !id || history().expected !== state) return;
  history().expected = null;
  if (before.state !== state && !before.due) record({ from: before.state, to: state });
  announce("history");
});
