// Drawing gaps. Users' text only ever becomes text nodes.

import { model } from "./server.js";

export const $ = (id) => document.getElementById(id);
const labelOf = (gap) => gap.correction || gap.sense || gap.type;
const classOf = (label) => label?.split(".")[0];
const readable = (label) => label.replaceAll(".", " › ");
const percent = (share) => `${Math.round(100 * share)}%`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function coloured(target, label) {
  target.dataset.colour = model.classes.indexOf(classOf(label)) % 6;
  return target;
}

/** Make the gap's button, or bring it up to date. */
export function drawChip(gap) {
  const chip = (gap.chip ??= element("button", { type: "button", tabIndex: -1, dir: "auto" }));
  const label = labelOf(gap) ?? "empty";
  // The model's connective belongs to the model's sense, so it goes when that is overruled.
  const fits = gap.type === "Explicit" || `${gap.sense}.`.startsWith(`${label}.`);
  const word = (fits && gap.connective) || "";
  const name = label.split(".").slice(0, 2).at(-1) + (gap.correction ? " ✓" : "");
  chip.className = gap.type === "Explicit" ? "gap explicit" : "gap";
  chip.title = readable(label);
  chip.replaceChildren(element("span", {}, word), " ", element("small", { dir: "auto" }, name));
  return coloured(chip, label);
}

/** The whole text, with a chip before each second sentence or in place of its own connective. */
export function drawText(text, gaps) {
  const characters = Array.from(text); // Offsets count code points, not UTF-16 units.
  const paragraph = element("p");
  let position = 0;
  for (const gap of gaps) {
    const [start, end] = gap.span;
    paragraph.append(characters.slice(position, start).join(""), drawChip(gap));
    if (start === end) paragraph.append(" ");
    position = end;
  }
  paragraph.append(characters.slice(position).join(""));
  return paragraph;
}

export function drawPair([first, second], gap) {
  const line = element("p", {}, first, " ", drawChip(gap), " ", second);
  return element("li", { dir: "auto" }, line);
}

export function drawSummary(gaps, unlabelled) {
  const checked = gaps.filter((gap) => gap.correction).length;
  const parts = [`${gaps.length} ${gaps.length === 1 ? "pair" : "pairs"}`, `${checked} checked`];
  if (unlabelled) parts.push(`${unlabelled} not labelled`);
  $("summary").textContent = parts.join(" · ");
  const counts = new Map(model.classes.map((name) => [name, 0]));
  for (const name of gaps.map((gap) => classOf(labelOf(gap)) ?? "empty")) {
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  $("legend").replaceChildren(
    ...[...counts].map(([name, count]) => coloured(element("li", {}, `${name} ${count}`), name)),
  );
}

export function drawInspector(gap) {
  const notes = { truncated: "too long: only the text near the gap was read" };
  const sure = gap.confidence === null ? null : `${percent(gap.confidence)} confident`;
  $("kind").textContent = [gap.type, sure, notes[gap.status]].filter(Boolean).join(" · ");
  $("sense").textContent = readable(gap.sense ?? gap.type ?? "An argument is empty");
  coloured($("inspector"), gap.sense);
  $("confirm").disabled = !(gap.sense ?? gap.type);

  // An uploaded table may hold corrections of the user's own making.
  const choices = new Set(["", ...model.labels, gap.sense ?? "", gap.correction]);
  $("correction").replaceChildren(
    ...[...choices].map((label) => new Option(readable(label) || "Not checked", label)),
  );
  $("correction").value = gap.correction;

  const words = gap.connectives.map((word) => element("bdi", { className: "word" }, word));
  $("evidence").replaceChildren(
    ...section("Classes", gap.classes.map(classBar)),
    ...section("Likeliest senses", gap.senses.map(senseLine)),
    ...section("Connectives", words.length ? [element("div", { className: "bar" }, ...words)] : []),
  );
}

function section(title, content) {
  return content.length ? [element("h3", {}, title), ...content] : [];
}

function choice(label, share, className, ...content) {
  const properties = { type: "button", className, value: label, title: `Correct to ${label}` };
  const button = element("button", properties, ...content, element("span", {}, percent(share)));
  return coloured(button, label);
}

function classBar([name, share]) {
  const fill = element("span");
  fill.style.width = percent(share);
  const track = element("span", { className: "track" }, fill);
  return choice(name, share, "share", element("span", {}, name), track);
}

function senseLine([sense, share]) {
  const name = readable(sense.slice(sense.indexOf(".") + 1));
  return choice(sense, share, "share specific", element("span", {}, name));
}
