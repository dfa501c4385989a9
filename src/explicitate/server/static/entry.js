// The form in which texts, pairs and files come in. What is typed there outlasts a reload.

import { $, attempt, pointAt } from "./dom.js";
import { label } from "./labelling.js";
import { focusSelected } from "./passage.js";
import { Refusal, about, ask } from "./server.js";
import { afterSaving } from "./saving.js";
import { refresh, visit, waiting } from "./listing.js";
import { itemWith, select, work } from "./work.js";

const TYPED = ["mode", "text", "first", "second"];
const LONGEST_DRAFT = 1_000_000;
const EXAMPLES = [
  "The ferry did not sail on Monday because a storm had closed the harbour. We found a room " +
    "above a bakery. However, nobody slept much. The ovens were lit at three.\n\n" +
    "The town lives off the sea. Almost every family owns a boat. If the catch is poor, the " +
    "young leave for the city, while the old ones stay and mend the nets.",
  "Miestelis gyvena iš jūros. Beveik kiekviena šeima turi valtį. Daug žvejų išvyko dirbti " +
    "kitur, nes šiemet žuvies buvo mažai. Tačiau senieji pasiliko.",
  "Sabah erkenden limana indik ve biletlerimizi aldık. Deniz çok sakindi. Tek bir dalga bile yoktu.",
];

const form = $("input");
const fields = form.elements;
const options = [...$("options").querySelectorAll("input, select")];
const language = () => fields.language.value.trim() || null;
/** Whether the options have served for a file, and have not been touched since. */
let haveServed = false;

/** Send something in the language of the field, which then does not stick to the next thing. */
export async function inStatedLanguage(send) {
  const stated = language();
  const answer = await send(stated);
  if (language() === stated) fields.language.value = "";
  return answer;
}

async function addText(text, language) {
  const id = await ask("texts", { text, language });
  await refresh();
  await visit(id);
  return id;
}

async function upload(file, language) {
  if (file.size > about.max_bytes) {
    throw new Refusal(`${file.name} is larger than ${about.max_bytes / 1e6} MB. Split it.`);
  }
  const bytes = await file.arrayBuffer().catch(() => {
    const message = `${file.name} has changed or moved since you chose it. Choose it again.`;
    throw new Refusal(message, { isStale: true });
  });
  const given = options.map((field) => [field.name, field.type === "checkbox" ? field.checked : field.value]);
  const query = [["name", file.name], ["language", language], ...given].filter(([, set]) => set);
  return ask(`files?${new URLSearchParams(query)}`, bytes);
}

const submit = {
  async text() {
    await label(await inStatedLanguage((language) => addText(fields.text.value, language)));
  },

  // Pairs add up in one table, so that they can be downloaded together.
  async pair() {
    const [first, second] = [fields.first.value, fields.second.value];
    // In its turn, or a second press would start a second table.
    const add = (language) =>
      afterSaving(async () => {
        const added = await ask("pairs", { first, second, language, review: localStorage.pairs });
        localStorage.pairs = added.review;
        return added;
      });
    const { review, item } = await inStatedLanguage(add);
    await refresh();
    await visit(review);
    select(itemWith(item));
    await label(review);
  },

  // A file that cannot be read does not stop the others.
  async file() {
    const [ids, faults, unread] = [[], [], new DataTransfer()];
    for (const file of [...fields.file.files]) {
      try {
        ids.push(...(await upload(file, language())));
      } catch (fault) {
        faults.push(fault);
        if (!fault.isStale) unread.items.add(file);
      }
    }
    if (faults.length) {
      // Only those stay chosen that are worth another try, so that none comes in twice.
      fields.file.files = unread.files;
    } else {
      fields.language.value = "";
      haveServed = true;
    }
    if (ids.length) {
      await refresh();
      await visit(ids[0]);
      pointAt(work.review.notices.flatMap((notice) => notice.fields));
    }
    const due = new Set(waiting());
    const labelled = attempt(() => label(...ids.filter((id) => due.has(id))));
    if (!faults.length) return labelled;
    const named = faults.flatMap((fault) => fault.fields ?? []);
    throw new Refusal(faults.map((fault) => fault.message).join(" "), { fields: named });
  },
};

/** The focus moves to the result only from the button, and never from where someone may type. */
const run = (source, action) =>
  attempt(async () => {
    await action();
    if (document.activeElement === source) focusSelected();
  });

function showMode() {
  for (const panel of form.querySelectorAll("[data-mode]")) {
    panel.hidden = panel.disabled = panel.dataset.mode !== fields.mode.value;
  }
}

form.addEventListener("input", ({ target }) => {
  if (options.includes(target)) haveServed = false;
  // What was set for one file does not stick to the next.
  for (const field of target.name === "file" && haveServed ? options : []) {
    Object.assign(field, { value: "", checked: false, ariaInvalid: null });
  }
  const typed = TYPED.map((name) => [name, fields[name].value.slice(0, LONGEST_DRAFT)]);
  localStorage.draft = JSON.stringify(Object.fromEntries(typed));
  showMode();
});
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  if (!event.repeat) form.requestSubmit();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  run($("label"), submit[fields.mode.value]);
});
$("example").addEventListener("click", () =>
  run($("example"), async () => {
    EXAMPLES.push(EXAMPLES.shift());
    await label(await addText(EXAMPLES.at(-1), null));
  }),
);

const draft = JSON.parse(localStorage.draft ?? "{}");
for (const name of TYPED.filter((name) => name in draft)) {
  if (name === "mode" || !fields[name].value) fields[name].value = draft[name];
}
showMode();
