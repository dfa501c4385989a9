// The open review as a whole: its counts, its filter, and the queue of its least certain relations.

import { $, button, counted, element, enable } from "./dom.js";
import { go } from "./editing.js";
import { history } from "./history.js";
import { classOf, coloured, connectiveOf, labelsOf, nameOf, readable } from "./labels.js";
import { languageName } from "./languages.js";
import { about } from "./server.js";
import { doubtful, on, setFilter, wordsOf, work } from "./work.js";

const QUEUE = 8;
const LANGUAGES = 4;

function tally(names) {
  const counts = new Map();
  for (const name of names) if (name) counts.set(name, (counts.get(name) ?? 0) + 1);
  return counts;
}

const commonest = (names) => [...tally(names)].sort((one, other) => other[1] - one[1]);

function languages() {
  const { kind, head, due } = work.review;
  const found = kind === "text" ? head.sentences : work.items.map((item) => item.found);
  const names = commonest(found.map((each) => each?.language)).map(([code]) => languageName(code));
  const more = names.length > LANGUAGES ? ", …" : "";
  return names.slice(0, LANGUAGES).join(", ") + more || (due ? "" : "language unclear");
}

function offer(field, counts, wording) {
  const chosen = work.filter[field.name] ?? "";
  if (chosen && !counts.some(([name]) => name === chosen)) counts.push([chosen, 0]);
  const options = counts.map(([name, count]) => new Option(`${wording(name)} (${count})`, name));
  field.replaceChildren(new Option("Any", ""), ...options);
  field.value = chosen;
}

function drawCounts() {
  const { kind, due } = work.review;
  const items = work.items.filter((item) => !item.deleted);
  const labels = items.map(labelsOf);
  const waiting = items.filter((item) => item.due).length;
  const parts = [
    counted(items.length, kind === "text" ? "relation" : "pair"),
    `${items.filter((item) => item.labels).length.toLocaleString("en")} checked`,
    waiting && `${waiting.toLocaleString("en")} to label`,
    languages(),
  ];
  const isWaiting = kind === "text" && due;
  $("summary").textContent = isWaiting ? "Not labelled yet" : parts.filter(Boolean).join(" · ");

  const classes = tally(labels.map((each) => classOf(nameOf(each))));
  const line = (name) => coloured(element("li", {}, `${name} ${classes.get(name) ?? 0}`), name);
  $("legend").replaceChildren(...[...new Set([...about.classes, ...classes.keys()])].map(line));

  const levels = (sense = "") => sense.split(".").map((_, n, all) => all.slice(0, n + 1).join("."));
  const senses = [...tally(labels.flatMap((each) => levels(each.senses[0])))].sort();
  const { state, sense, connective } = $("filter").elements;
  state.value = work.filter.state ?? "";
  offer(sense, [...senses, ...commonest(labels.map((each) => each.type))], readable);
  offer(connective, commonest(items.map((item) => connectiveOf(item).toLowerCase())), String);
}

function drawHistory() {
  if (!work.review) return;
  enable("undo", history().undo.length);
  enable("redo", history().redo.length);
}

function drawQueue() {
  const entry = (item) => {
    const labels = labelsOf(item);
    const words = element("bdi", {}, wordsOf(item).slice(0, 80));
    const name = element("small", {}, readable(nameOf(labels)));
    const link = button({ className: "entry", onclick: () => go(item) }, words, name);
    return element("li", {}, coloured(link, nameOf(labels)));
  };
  const entries = doubtful().slice(0, QUEUE).map(entry);
  $("queue").replaceChildren(...entries);
  $("doubts").hidden = !entries.length;
}

function drawHeading() {
  const { name, notices, edit, earlier } = work.review;
  const lines = notices.map(({ detail }) => detail);
  if (edit && edit.head.text !== work.review.head.text) {
    lines.push("Your edit is saved, and takes the place of this version when it is labelled.");
  }
  $("name").textContent = name;
  $("notices").replaceChildren(...lines.map((line) => element("li", {}, line)));
  $("to-versions").hidden = !earlier.length;
}

on("open", () => {
  const { review } = work;
  $("review").hidden = !review;
  drawQueue();
  if (!review) return;
  drawHeading();
  for (const part of document.querySelectorAll(":not(fieldset)[data-kind]")) {
    part.hidden = part.dataset.kind !== review.kind;
  }
  drawCounts();
});
on("revise", drawHeading);
for (const event of ["open", "change", "history"]) on(event, drawHistory);
on("change", drawCounts);
on("change", drawQueue);
on("filter", drawQueue);
$("filter").addEventListener("change", () => setFilter(Object.fromEntries(new FormData($("filter")))));
$("doubts").open = matchMedia("(min-width: 72.01rem)").matches;
