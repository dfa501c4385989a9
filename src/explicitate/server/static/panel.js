// The panel of the selected relation. Its heading is what counts; below it is what the model said.

import { $, attempt, button, element, enable } from "./dom.js";
import { setSense, setSpan, setType } from "./editing.js";
import * as label from "./labels.js";
import { isolated, languageName } from "./languages.js";
import { on, textOf, work } from "./work.js";

const ALTERNATIVES = 4;
const percent = (share) => `${Math.round(100 * share)}%`;
const ranked = (shares) => Object.entries(shares ?? {}).sort((a, b) => b[1] - a[1]);

/** The model's own comes first, though a sense of a less likely class can have more. */
export const likeliestSenses = ({ found }) =>
  ranked(found?.alternatives?.senses)
    .sort(([one], [other]) => (other === found.sense) - (one === found.sense))
    .slice(0, ALTERNATIVES);

function state(item) {
  if (item.deleted) return "deleted";
  if (!item.labels) return "not checked";
  if (!item.found) return item.row ? "checked" : "added by you";
  const [answer, now] = [label.answerOf(item), item.labels];
  const fields = ["type", "senses", ...Object.keys(label.ROLES)];
  return fields.every((field) => label.same(answer[field], now[field])) ? "confirmed" : "corrected";
}

function remarks(item) {
  const [answer, now, { found }] = [label.answerOf(item), label.labelsOf(item), item];
  const differs = !label.same([answer.type, answer.senses], [now.type, now.senses]);
  const type = answer.type && answer.senses.length ? `${answer.type}, ` : "";
  // A doubt that was marked in a file's column of corrections is over once there is a label.
  const notes = Object.entries(item.notes ?? {}).filter(([column]) => !item.labels || column !== "correction");
  return [
    differs && label.inWords(answer) && `The model said: ${type}${label.inWords(answer)}.`,
    found?.status === "truncated" && "Too long: the model read only the words near the gap.",
    ["Explicit", "AltLex"].includes(now.type) &&
      !now.connective_spans.length &&
      "Its connective is not marked yet.",
    ...notes.map(([column, note]) => `${column}: ${note}`),
  ];
}

function section(title, content, className = "") {
  const heading = element("h4", { className: "caption" }, title);
  return content.length ? [element("div", { className }, heading, ...content)] : [];
}

function share([name, probability], shown, choose) {
  const onclick = () => attempt(() => choose(name));
  const parts = [shown, percent(probability)].map((part) => element("span", {}, part));
  const line = button({ className: "share", title: `Correct to ${name}`, onclick }, ...parts);
  line.style.setProperty("--share", percent(probability));
  return label.coloured(line, name);
}

/** The suggestions belong to the model's sense, so they go when that does. */
function suggestions(item, language) {
  if (!label.connectiveOf(item) || label.isWritten(item)) return [];
  const others = ranked(item.found?.alternatives?.connectives).map(([word]) => word);
  const words = [...new Set([label.connectiveOf(item), ...others])].slice(0, ALTERNATIVES);
  const pills = words.map((word) => element("bdi", { className: "word" }, word));
  const fallback = label.fallbackOf(item);
  const reason = language ? `there are none for ${languageName(language)}` : "the language is unclear";
  const note = `These are in ${languageName(fallback)}, because ${reason}.`;
  const notes = fallback ? [element("p", { className: "hint" }, note)] : [];
  return [element("div", { className: "bar" }, ...pills), ...notes];
}

function evidence(item, language) {
  const { found } = item;
  const isSenseless = label.SENSELESS.includes(found?.type);
  const [title, first, choose] = isSenseless
    ? ["Model: type", found.alternatives?.types, setType]
    : ["Model: class", found?.probabilities, setSense];
  const short = (sense) => label.readable(sense.slice(sense.indexOf(".") + 1));
  const likeliest = likeliestSenses(item);
  const senses = likeliest.map((each) => share(each, short(each[0]), setSense));
  const notes = [
    likeliest[1]?.[1] > likeliest[0]?.[1] && "The model picks the class first, then a sense of it.",
    found?.existence && `It is ${percent(found.existence)} sure that a relation is here.`,
  ].filter(Boolean);
  return [
    ...section(title, ranked(first).map((each) => share(each, each[0], choose))),
    ...section(isSenseless ? "If it has a sense" : "Model: full sense", senses),
    ...(notes.length ? [element("p", { className: "hint wide" }, notes.join(" "))] : []),
    ...section("Connectives that would fit", suggestions(item, language), "wide"),
  ];
}

function stretch([role, name], labels, language) {
  const text = textOf(labels[role]);
  const title = element("b", {}, `${name} `);
  const tool = (word, ariaLabel, adding) =>
    button({ ariaLabel, onclick: () => attempt(() => setSpan(role, adding)) }, word);
  return element(
    "div",
    { className: "stretch tools" },
    element("p", { className: role, title: text }, title, isolated(text, language, text)),
    tool("Set", `Set ${name}`, false),
    tool("Add", `Add to ${name}`, true),
  );
}

function draw() {
  const item = work.selected;
  $("panel").hidden = !item;
  if (!item) return;
  const labels = label.labelsOf(item);
  const language = item.found?.language ?? item.row?.language ?? work.review.head.language;
  const type = labels.senses.length > 0 && labels.type;
  $("kind").textContent = [type, state(item), languageName(language)].filter(Boolean).join(" · ");
  $("sense").textContent = label.inWords(labels) ?? (item.due ? "Not labelled yet" : "An argument is empty");
  $("said").textContent = remarks(item).filter(Boolean).join(" ");
  label.coloured($("panel"), label.nameOf(labels));
  $("delete").textContent = item.deleted ? "Restore" : "Delete";
  enable("confirm", !item.deleted && label.inWords(labels));
  enable("uncheck", item.labels && (item.found || item.row));
  $("evidence").replaceChildren(...evidence(item, language));
  const roles = item.row ? [] : Object.entries(label.ROLES);
  $("spans").replaceChildren(...roles.map((role) => stretch(role, labels, language)));
}

on("select", draw);
on("change", (items) => items.includes(work.selected) && draw());
