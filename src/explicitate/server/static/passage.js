// Drawing the text or the table, with a chip for each relation. Only what changes is drawn again.

import { $, button, element } from "./dom.js";
import * as label from "./labels.js";
import { directionOf, isolated } from "./languages.js";
import { anchorOf, matches, on, select, textOf, work } from "./work.js";

const BLOCK = 40;
const LANES = 3;
// A chip waits for the end of a word, in the scripts that mark it, and for its comma.
const INSIDE_WORD = /[[\p{L}\p{M},،，、]--[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}]]/v;

/** Sentences, and what lies between them: `{start, end, node, items}`. They tile the text. */
let units = [];
/** For each item that is drawn: `{chip, row}` in a table, `{chip, at, lane, units}` in a text. */
let drawn = new Map();

const isShown = (item) => matches(item) || (item === work.selected && !item.deleted);
export const unitAt = (offset) => units[indexAt(offset)];

function indexAt(offset) {
  let [low, high] = [0, units.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = units[middle].end > offset ? [low, middle] : [middle + 1, high];
  }
  return low;
}

function drawChip(item) {
  if (!drawn.has(item)) drawn.set(item, { units: [] });
  const onclick = () => select(item, { focus: true });
  const chip = (drawn.get(item).chip ??= button({ onclick, dir: "ltr" }));
  const name = label.nameOf(label.labelsOf(item));
  const written = label.isWritten(item);
  const word = written ? "" : label.connectiveOf(item);
  const short = name.split(".").slice(0, 2).at(-1) || (item.due ? "…" : "empty");
  chip.className = `chip${written ? " written" : ""}${item.deleted ? " deleted" : ""}`;
  chip.title = label.readable(name);
  chip.tabIndex = item === work.selected ? 0 : -1;
  chip.ariaCurrent = item === work.selected ? "true" : null;
  const tag = element("small", {}, short + (item.labels ? " ✓" : ""));
  const fallback = label.fallbackOf(item);
  const suggestion = [element("bdi", {}, word), fallback ? ` (${fallback}) ` : " "];
  chip.replaceChildren(...(word ? suggestion : []), tag);
  return label.coloured(chip, name);
}

function drawTable() {
  const lists = [];
  let number = 0;
  work.items.forEach((item, place) => {
    if (place % BLOCK === 0) lists.push(element("ol"));
    const { arg1, arg2, language } = item.row;
    const [first, second] = [arg1, arg2].map((text) =>
      isolated(text, language ?? item.found?.language, text),
    );
    const line = element("p", { dir: first.dir }, first, " ", drawChip(item), " ", second);
    const row = element("li", { value: (number += !item.deleted), hidden: !isShown(item) }, line);
    lists.at(-1).append((drawn.get(item).row = row));
  });
  return lists;
}

function drawText() {
  const { sentences, language } = work.review.head;
  const blocks = [];
  let [position, paragraph, size] = [0, null, 0];
  const add = (end, make) => {
    if (end <= position) return;
    const node = make(textOf([[position, end]]));
    units.push({ start: position, end, node, items: new Set() });
    if (!blocks.length) blocks.push(element("p", { className: sentences.length ? "" : "plain" }));
    blocks.at(-1).append(node);
    position = end;
  };
  for (const sentence of sentences) {
    add(sentence.start, () => element("span"));
    add(sentence.end, (text) => {
      const spoken = sentence.language ?? language;
      if (sentence.paragraph !== paragraph || size++ === BLOCK) {
        blocks.push(element("p", { dir: directionOf(text, spoken) }));
        [paragraph, size] = [sentence.paragraph, 0];
      }
      return isolated(text, spoken);
    });
  }
  // A result without its sentences is cut at its relations, or one unit would hold them all.
  for (const item of work.items) add(anchorOf(item), (text) => isolated(text, language));
  add(work.letters.length, (text) => isolated(text, language));
  // The short relations take the lanes nearest to the words, so that nesting shows.
  const lengths = new Map(work.items.map((item) => [item, extent(item).reduce((a, b) => b - a)]));
  work.items.toSorted((one, other) => lengths.get(one) - lengths.get(other)).forEach(place);
  units.forEach(drawUnit);
  return blocks;
}

function extent(item) {
  const edges = label.spansOf(label.labelsOf(item)).flat();
  return [Math.min(...edges), Math.max(...edges)];
}

/** Enter an item in the units that it touches. Returns those, with the ones that it has left. */
function place(item) {
  drawChip(item);
  const entry = drawn.get(item);
  const left = entry.units.filter((unit) => unit.items.delete(item));
  if (!isShown(item) || !units.length) return left;
  const labels = label.labelsOf(item);
  entry.at = anchorOf(item);
  const isAfter = labels.connective_spans.length > 0;
  entry.home = unitAt(entry.at - isAfter);
  while (isAfter && entry.at < entry.home.end && INSIDE_WORD.test(work.letters[entry.at])) {
    entry.at++;
  }
  const touched = ([start, end]) => units.slice(indexAt(start), indexAt(end - 1) + 1);
  entry.units = [entry.home, ...label.spansOf(labels).flatMap(touched)];
  const [start, end] = (entry.extent = extent(item));
  const taken = entry.units
    .flatMap((unit) => [...unit.items].map((other) => drawn.get(other)))
    .filter((other) => other.extent[0] < end && start < other.extent[1])
    .map((other) => other.lane);
  const lanes = [entry.lane ?? 0, ...Array(LANES).keys()];
  entry.lane = lanes.find((lane) => !taken.includes(lane)) ?? LANES - 1;
  for (const unit of entry.units) unit.items.add(item);
  return [...left, ...entry.units];
}

function drawUnit(unit) {
  const items = [...unit.items].map((item) => [item, label.labelsOf(item), drawn.get(item)]);
  const edges = items.flatMap(([, labels, { at }]) => [at, ...label.spansOf(labels).flat()]);
  const inside = edges.filter((edge) => unit.start < edge && edge < unit.end);
  const cuts = [...new Set([unit.start, ...inside, unit.end])].sort((a, b) => a - b);
  const parts = cuts.flatMap((cut, number) => [
    ...items.filter(([, , { at, home }]) => home === unit && at === cut).map(([, , e]) => e.chip),
    ...(cut < unit.end ? [drawPiece(cut, cuts[number + 1], items)] : []),
  ]);
  unit.node.replaceChildren(...parts);
}

/** A run of words that the same spans cover. Each relation draws a line under it, in its lane. */
function drawPiece(start, end, items) {
  const piece = element("span", {}, textOf([[start, end]]));
  piece.dataset.at = start;
  const lines = [];
  for (const [item, labels, { lane }] of items) {
    const name = label.nameOf(labels);
    for (const role in label.ROLES) {
      if (!labels[role].some((span) => span[0] <= start && end <= span[1])) continue;
      if (item === work.selected) piece.classList.add(role);
      if (role === "connective_spans") label.coloured(piece, name).classList.add("connective");
      const strength = role === "arg1_spans" ? 30 : 85;
      const colour = `color-mix(in srgb, ${label.colourOf(name)} ${strength}%, transparent)`;
      lines.push([`linear-gradient(${colour} 0 0)`, `0 calc(100% - ${8 - 4 * lane}px)`]);
    }
  }
  piece.style.backgroundImage = lines.map(([image]) => image).join();
  piece.style.backgroundPosition = lines.map(([, position]) => position).join();
  return piece;
}

function redraw(items) {
  const focused = document.activeElement;
  if (work.review.kind === "text") new Set(items.flatMap(place)).forEach(drawUnit);
  for (const item of work.review.kind === "table" ? items : []) {
    drawChip(item);
    drawn.get(item).row.hidden = !isShown(item);
  }
  if (focused.matches(".chip")) focusSelected({ scroll: false });
}

function drawAll() {
  const hadFocus = document.activeElement.matches(".chip");
  [units, drawn] = [[], new Map()];
  const blocks = work.review ? { text: drawText, table: drawTable }[work.review.kind]() : [];
  $("passage").replaceChildren(...blocks);
  if (hadFocus) queueMicrotask(() => focusSelected({ scroll: false }));
}

export function focusSelected({ scroll = true } = {}) {
  const chip = drawn.get(work.selected)?.chip;
  (chip?.checkVisibility() ? chip : $("passage")).focus({ preventScroll: true });
  if (scroll) chip?.scrollIntoView({ block: "nearest" });
}

on("open", drawAll);
on("filter", drawAll);
on("change", redraw);
on("select", (before, { focus }) => {
  if (work.review) redraw([before, work.selected].filter(Boolean));
  if (focus) focusSelected();
});
