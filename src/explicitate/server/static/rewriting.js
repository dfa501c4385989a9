// Editing a text or a pair, labelling it again, and going back to an earlier version.

import { $, attempt, button, counted, element, tell } from "./dom.js";
import { go } from "./editing.js";
import { inStatedLanguage } from "./entry.js";
import { change, expect, returnTo } from "./history.js";
import { label } from "./labelling.js";
import { inWords } from "./labels.js";
import { refresh } from "./listing.js";
import { afterSaving } from "./saving.js";
import { Refusal, ask } from "./server.js";
import { itemWith, open, work } from "./work.js";

const form = $("editor").querySelector("form");
const fields = form.elements;
const fault = form.querySelector(".fault");

/** The box changes line ends, which is no edit. */
const asInBox = (text) => text.replace(/\r\n?/g, "\n");

/**
 * What is typed is kept under `key` until it is saved or cancelled. `send` stores the edit, while
 * the dialog can still show a refusal, and returns what is next.
 */
function edit(title, key, values, send) {
  const draft = sessionStorage[key] && JSON.parse(sessionStorage[key]);
  $("editor-title").textContent = title;
  fault.textContent = draft ? "This is what you typed and did not save. Cancel discards it." : "";
  for (const part of form.querySelectorAll("fieldset")) {
    part.hidden = part.disabled = part.dataset.kind !== work.review.kind;
  }
  for (const [name, value] of Object.entries(draft || values)) fields[name].value = value ?? "";
  form.oninput = () => {
    const typed = Object.keys(values).map((name) => [name, fields[name].value]);
    sessionStorage[key] = JSON.stringify(Object.fromEntries(typed));
  };
  form.querySelector("[data-close]").onclick = () => delete sessionStorage[key];
  $("editor").oncancel = () => {
    if (key in sessionStorage) tell("What you typed is kept. Edit again to go on.");
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    form.inert = true;
    const language = fields.language.value.trim() || null;
    const next = await send(language).catch((error) => void (fault.textContent = error.message));
    form.inert = false;
    if (!next) return;
    delete sessionStorage[key];
    $("editor").close();
    await attempt(next);
  };
  $("editor").showModal();
}

async function relabel(id, state) {
  expect(id, state);
  await refresh();
  await label(id);
}

export async function labelAgain() {
  const { id } = work.review;
  const again = (language) => afterSaving(() => ask(`reviews/${id}/again`, { language }));
  await relabel(id, await inStatedLanguage(again));
}

export function editText() {
  const { id } = work.review;
  const latest = () => work.review.edit ?? work.review;
  const base = latest().head.text;
  const values = { text: base, base, language: latest().language };
  edit("Edit the text", `edit ${id}`, values, async (language) => {
    await refresh();
    if (work.review?.id !== id) throw new Refusal("This text has been deleted. Copy what you typed.");
    const { state: seen, head } = latest();
    if (asInBox(fields.base.value) !== asInBox(head.text)) {
      fields.base.value = head.text;
      throw new Refusal(
        "This text has been edited since you began, and yours lacks that edit. " +
          "Save again to replace it; it then stays under “Earlier versions”.",
      );
    }
    const text = fields.text.value === asInBox(head.text) ? head.text : fields.text.value;
    const state = await afterSaving(() => ask(`reviews/${id}/edit`, { text, language, seen }));
    return () => relabel(id, state);
  });
}

/** The edited pair is a new row in the old one's place, so that Undo can bring that one back. */
export function editPair() {
  const [review, old] = [work.review.id, work.selected];
  const { arg1, arg2, language: stated } = old.row;
  $("keeping").hidden = !old.labels;
  $("kept-label").textContent = old.labels ? inWords(old.labels) : "";
  fields.keep.checked = true;
  const values = { first: arg1, second: arg2, language: stated };
  edit("Edit the pair", `edit ${review} ${old.id}`, values, async (language) => {
    const [first, second] = [fields.first.value, fields.second.value];
    if (first === asInBox(arg1) && second === asInBox(arg2) && language === stated) return () => {};
    const { item } = await ask("pairs", { first, second, language, review, replaces: old.id });
    await open(review);
    const labels = fields.keep.checked ? itemWith(old.id).labels : null;
    change([old.id, { deleted: true }], [item, { labels, deleted: false }]);
    return () => {
      go(itemWith(item));
      return label(review);
    };
  });
}

export function chooseVersion() {
  const entry = ({ state, start, length, corrections }) => {
    const facts = [counted(length, "character"), corrections && `${counted(corrections, "correction")} set aside`];
    const parts = [element("bdi", {}, start), element("small", {}, facts.filter(Boolean).join(" · "))];
    const onclick = () => attempt(() => returnTo(state));
    return element("li", {}, button({ type: "submit", className: "entry", onclick }, ...parts));
  };
  $("earlier").replaceChildren(...work.review.earlier.map(entry));
  $("versions").showModal();
}
