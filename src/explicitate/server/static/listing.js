// The list of a person's texts and tables. The address names the open one, so Back works.

import { $, attempt, button, counted, element, tell } from "./dom.js";
import { same } from "./labels.js";
import { focusSelected } from "./passage.js";
import { afterSaving } from "./saving.js";
import { about, ask, call, owner } from "./server.js";
import { catchUp, on, open, work } from "./work.js";

const NAMED = 15;

let listed = [];

export const kept = () => listed.filter((each) => !each.removed);
export const waiting = () => kept().flatMap(({ id, due, edited }) => (due || edited ? [id] : []));
const removed = () => listed.filter((each) => each.removed);
const entryOf = (review) => listed.find(({ id }) => id === review?.id);
const looks = () => listed.map((each) => ({ ...each, revision: null }));

async function readList() {
  const fresh = await afterSaving(() => ask("reviews"));
  const before = looks();
  listed = fresh;
  // Drawing the same again would take the focus, and swallow a click.
  if (!same(before, looks())) draw();
}

/** Bring the list and the open review up to date. No other takes its place under the keys. */
export async function refresh() {
  const { review } = work;
  const wasKept = !entryOf(review)?.removed;
  await readList();
  if (!review || review.id !== work.review?.id) return;
  const now = entryOf(review);
  if (!now) {
    tell(`The server no longer has “${review.name}”.`);
    return visit(null, { replace: true });
  }
  if (now.removed && wasKept) tell(`“${review.name}” was removed elsewhere. A correction brings it back.`);
  if (now.revision !== work.review.revision) await catchUp();
}

export async function visit(id, { replace = false } = {}) {
  await open(id);
  const hash = id ? `#${id}` : "";
  const move = replace || hash === location.hash ? "replaceState" : "pushState";
  history[move](null, "", location.pathname + location.search + hash);
}

/** Open what the address names, or else the newest. */
export async function followAddress() {
  await readList();
  const named = kept().find(({ id }) => `#${id}` === location.hash);
  await visit((named ?? kept().at(-1))?.id, { replace: true });
}

const revise = (id, entry) => afterSaving(() => call(`reviews/${id}`, entry));

/** No other text opens in its place, where a second press would remove that too. */
export async function remove() {
  await revise(work.review.id, { removed: true });
  await visit(null, { replace: true });
  await readList();
  $("bin").querySelector("summary").focus();
}

export async function rename() {
  const { id, name: old } = work.review;
  const name = prompt("Name", old)?.trim().slice(0, 200);
  if (name) await revise(id, { name }).then(refresh);
}

/** Only those that are shown, and only as they are shown. */
async function deleteRemoved() {
  const shown = removed().reverse();
  const lines = shown.slice(0, NAMED).map(({ name, checked }) => `“${name}”, with ${checked} checked`);
  if (shown.length > NAMED) lines.push(`and ${counted(shown.length - NAMED, "other")} in the list`);
  if (!confirm(["Delete these for good, with their corrections?", ...lines].join("\n"))) return;
  await afterSaving(() => call("delete", Object.fromEntries(shown.map((each) => [each.id, each.revision]))));
  await refresh();
}

function entry({ id, name, total, checked, due }) {
  const state = due && !total ? "not labelled yet" : `${checked} of ${total} checked`;
  const link = element(
    "a",
    { className: "entry", href: `#${id}`, ariaCurrent: id === work.review?.id ? "page" : null },
    element("bdi", {}, name),
    element("small", {}, state),
    element("progress", { max: total || 1, value: checked, ariaHidden: "true" }),
  );
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    attempt(() => visit(id).then(focusSelected));
  };
  return element("li", {}, link);
}

function removedEntry({ id, name, checked }) {
  const restore = () => revise(id, { removed: false }).then(readList).then(() => visit(id));
  const parts = [element("bdi", {}, name), element("small", {}, `Restore, with ${checked} checked`)];
  return element("li", {}, button({ className: "entry", onclick: () => attempt(restore) }, ...parts));
}

function draw() {
  $("reviews").replaceChildren(...kept().map(entry).reverse());
  $("removed").replaceChildren(...removed().map(removedEntry).reverse());
  $("bin").hidden = !removed().length;
  $("resume").hidden = !waiting().length || !$("running").hidden;
}

on("open", draw);
on("change", () => {
  const place = kept().findIndex(({ id }) => id === work.review.id);
  if (place < 0) return;
  const items = work.items.filter((item) => !item.deleted);
  const counts = { total: items.length, checked: items.filter((item) => item.labels).length };
  [...$("reviews").children].at(-1 - place).replaceWith(entry(Object.assign(kept()[place], counts)));
});
addEventListener("hashchange", () => attempt(followAddress));
$("empty-bin").addEventListener("click", () => attempt(deleteRemoved));
$("kept").append(
  ...(about.store
    ? [`In the file ${about.store}, on the machine that runs the server.`]
    : [
        "On the server, where it is shown only to this browser, and to whoever has the page's key and ",
        element("a", { href: `?key=${owner}` }, "this link"),
        ". Keep the link, in case the browser's data are cleared.",
      ]),
);
