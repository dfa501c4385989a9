// The open review: its items, the selected one and the filter.

import { certaintyOf, connectiveOf, labelsOf, nameOf, same } from "./labels.js";
import { afterSaving, changeIn, unsent } from "./saving.js";
import { ask } from "./server.js";

/** `letters` are the text's code points, which is what offsets count. */
export const work = { review: null, items: [], letters: [], selected: null, filter: {} };

/** `open` is for another review or state, and `revise` for its name, notices and versions. */
const listeners = { open: [], revise: [], change: [], select: [], filter: [], history: [] };
let byId = new Map();

export const on = (event, listener) => listeners[event].push(listener);
export const announce = (event, ...details) => listeners[event].forEach((listener) => listener(...details));

export const textOf = (spans, between = " … ") =>
  spans.map((span) => work.letters.slice(...span).join("")).join(between);

/** Where a relation stands in its text: after its connective, or else before its later argument. */
export function anchorOf(item) {
  const { connective_spans: connective, arg1_spans: arg1, arg2_spans: arg2 } = labelsOf(item);
  return connective[0]?.[1] ?? Math.max(arg1[0][0], arg2[0][0]);
}

function sort() {
  if (work.review.kind !== "text") return;
  const anchors = new Map(work.items.map((item) => [item, anchorOf(item)]));
  work.items.sort((one, other) => anchors.get(one) - anchors.get(other));
}

export const verdictOf = ({ labels = null, deleted = false }) => ({ labels, deleted });

const isHere = ({ review, state }) => review === work.review?.id && state === work.review.state;
const unsentHere = () => unsent().filter(isHere).map((change) => [change.item, verdictOf(change)]);
/** What a relation can be known by in another state, where its id means another. */
export const wordsOf = (item) => item.row?.arg2 ?? textOf(labelsOf(item).arg2_spans);

function show(review) {
  const before = work.review;
  const again = review && review.id === before?.id;
  const [selected, words] = again && work.selected ? [work.selected.id, wordsOf(work.selected)] : [];
  const [items, letters] = [review?.items ?? [], Array.from(review?.head.text ?? "")];
  Object.assign(work, { review, items, letters, selected: null, filter: again ? work.filter : {} });
  byId = new Map(items.map((item) => [item.id, item]));
  for (const change of unsentHere()) assign(...change);
  if (review) sort();
  announce("open", before);
  const shown = work.items.filter(matches);
  const kept = [byId.get(selected), ...(words ? shown : [])].find((item) => item && wordsOf(item) === words);
  select(kept ?? shown.find((item) => !item.labels) ?? shown[0] ?? null);
}

export const open = (id) => afterSaving(async () => show(id ? await ask(`reviews/${id}`) : null));

/** Show what the server has and this window has not. Only a new state is drawn anew. */
export const catchUp = () =>
  afterSaving(async () => {
    if (!work.review) return;
    const { id, kind, state, due, revision, notices } = work.review;
    const { items, ...now } = await ask(`reviews/${id}?since=${revision}`);
    const hasNewRows = kind === "table" && items.some((item) => !byId.has(item.id));
    const isNewState = now.state !== state || (kind === "text" && now.due !== due);
    if (hasNewRows || isNewState) return show(await ask(`reviews/${id}`));
    const added = now.notices.filter((notice) => !notices.some((each) => same(each, notice)));
    Object.assign(work.review, now, { notices: [...notices, ...added] });
    announce("revise");
    const waiting = new Map(unsentHere());
    const facts = (item = {}) => [verdictOf(item), item.found, item.due, item.notes, item.row];
    const changed = items
      .map((item) => ({ ...item, ...waiting.get(item.id) }))
      .filter((item) => !same(facts(item), facts(byId.get(item.id))));
    if (changed.length) update(changed.map((item) => [item.id, item]));
  });

export const itemWith = (id) => byId.get(id);

export function select(item, how = {}) {
  const before = work.selected;
  work.selected = item;
  announce("select", before, how);
}

export function matches(item) {
  const { state, sense, connective } = work.filter;
  if (item.deleted !== (state === "deleted")) return false;
  if (state === (item.labels ? "unchecked" : "checked")) return false;
  if (connective && connectiveOf(item).toLowerCase() !== connective) return false;
  if (!sense) return true;
  const labels = labelsOf(item);
  return labels.type === sense || `${nameOf(labels)}.`.startsWith(`${sense}.`);
}

export function setFilter(filter) {
  work.filter = filter;
  announce("filter");
  if (!(work.selected && matches(work.selected))) select(work.items.find(matches) ?? null);
}

/** The next or the previous item that the filter shows. */
export function neighbour(by) {
  let place = work.items.indexOf(work.selected) + by;
  while (work.items[place] && !matches(work.items[place])) place += by;
  return work.items[place];
}

/** The unchecked items that the filter shows, the least certain first. */
export function doubtful() {
  return work.items
    .filter((item) => !item.labels && !item.deleted && certaintyOf(item) !== null && matches(item))
    .sort((one, other) => certaintyOf(one) - certaintyOf(other));
}

function assign(id, fields) {
  if (!byId.has(id)) {
    if (!fields.labels || work.review.kind !== "text") return null;
    byId.set(id, { id, found: null, due: false, notes: null });
    work.items.push(byId.get(id));
  }
  return Object.assign(byId.get(id), fields);
}

/** Show what has become of some items, given as pairs of an id and its new fields. */
export function update(changes) {
  const items = changes.map(([id, fields]) => assign(id, fields)).filter(Boolean);
  sort();
  announce("change", items);
}

// Another tab's changes pass through the browser's storage, also while the server is down.
addEventListener("storage", ({ key, newValue }) => {
  const made = changeIn(key, newValue);
  if (made && isHere(made)) update([[made.item, verdictOf(made)]]);
});
