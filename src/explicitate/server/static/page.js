// The start of the page, and the buttons and keys of a review.

import { $, attempt, element } from "./dom.js";
import { chooseDownload } from "./downloads.js";
import * as editing from "./editing.js";
import { travel } from "./history.js";
import { followAddress, remove, rename } from "./listing.js";
import "./overview.js";
import { likeliestSenses } from "./panel.js";
import { chooseVersion, editPair, editText, labelAgain } from "./rewriting.js";
import { about } from "./server.js";
import { stretch } from "./spans.js";
import "./watching.js";
import { neighbour, work } from "./work.js";

const selected = (action) => (event) => work.selected && action(event);
const inText = (action) => (event) => work.review.kind === "text" && !work.review.due && action(event);
const span = (role) => inText(selected((event) => editing.setSpan(role, event.shiftKey)));

const ACTIONS = {
  next: () => editing.go(neighbour(1)),
  previous: () => editing.go(neighbour(-1)),
  doubtful: editing.goToDoubtful,
  confirm: selected(editing.confirm),
  uncheck: selected(editing.uncheck),
  delete: selected(editing.toggleDeleted),
  sense: selected(editing.chooseSense),
  type: inText(selected(editing.chooseType)),
  swap: inText(selected(editing.swap)),
  add: inText(editing.add),
  undo: () => travel("undo", "redo"),
  redo: () => travel("redo", "undo"),
  help: () => $("help").showModal(),
  download: chooseDownload,
  again: labelAgain,
  versions: chooseVersion,
  editPair,
  editText,
  remove,
  rename,
};

function likely(rank) {
  return selected(() => {
    const [sense] = likeliestSenses(work.selected)[rank] ?? [];
    if (sense) editing.setSense(sense);
  });
}

/** Each line: the keys as they are shown, what they do, and the action of each. */
const KEYS = [
  ["← → ↑ ↓", "Go to the previous or the next relation", { ArrowLeft: ACTIONS.previous, ArrowUp: ACTIONS.previous, ArrowRight: ACTIONS.next, ArrowDown: ACTIONS.next }],
  ["D", "Go to the least certain one", { d: ACTIONS.doubtful }],
  ["Y", "Confirm, and go on", { y: ACTIONS.confirm }],
  ["1 2 3 4", "Choose one of the likeliest senses", { 1: likely(0), 2: likely(1), 3: likely(2), 4: likely(3) }],
  ["S", "Choose any sense", { s: ACTIONS.sense }],
  ["T", "Choose the type", { t: ACTIONS.type }],
  ["U", "Uncheck: go back to what the model said", { u: ACTIONS.uncheck }],
  ["Delete", "Delete, or restore", { Delete: ACTIONS.delete, Backspace: ACTIONS.delete }],
  ["Shift+← Shift+→", "Move the end of the selected words", { "Shift+ArrowLeft": inText(() => stretch(1, -1)), "Shift+ArrowRight": inText(() => stretch(1, 1)) }],
  ["Shift+↑ Shift+↓", "Move their start", { "Shift+ArrowUp": inText(() => stretch(0, -1)), "Shift+ArrowDown": inText(() => stretch(0, 1)) }],
  ["A B C", "Make them Arg1, Arg2 or the connective; with Shift, add them to it", { a: span("arg1_spans"), b: span("arg2_spans"), c: span("connective_spans") }],
  ["N", "Make them the Arg2 of a new relation", { n: ACTIONS.add }],
  ["Ctrl+Z Ctrl+Shift+Z", "Undo, redo", { "Ctrl+z": ACTIONS.undo, "Ctrl+Shift+z": ACTIONS.redo, "Ctrl+y": ACTIONS.redo }],
  ["Ctrl+Enter", "In the box at the top: label", {}],
  ["Esc", "From anywhere: go to the selected relation", {}],
];
const BY_KEY = new Map(KEYS.flatMap(([, , actions]) => Object.entries(actions)));

/** On a keyboard without Latin letters, a key counts as the letter in its place. */
function keyOf({ key, code }) {
  if (/^[a-z]$/i.test(key)) return key.toLowerCase();
  return /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase() ?? key;
}

$("review").addEventListener("keydown", (event) => {
  if (event.altKey || event.target.matches("select")) return;
  const [control, key] = [event.ctrlKey || event.metaKey ? "Ctrl+" : "", keyOf(event)];
  const action = (event.shiftKey && BY_KEY.get(`${control}Shift+${key}`)) || BY_KEY.get(control + key);
  if (!action) return;
  event.preventDefault();
  // A key that is held down may move on, but confirms nothing unseen.
  if (!event.repeat || control || key.startsWith("Arrow")) attempt(() => action(event));
});
addEventListener("keydown", ({ key, target, isComposing }) => {
  if (key === "Escape" && work.review && !isComposing && !target.closest("dialog")) editing.go();
});
$("review").addEventListener("click", (event) => {
  const action = event.target.closest("[data-action]:not([aria-disabled=true])")?.dataset.action;
  if (action) attempt(() => ACTIONS[action](event));
});

for (const [keys, meaning] of KEYS) {
  const shown = keys.split(" ").flatMap((key) => [element("kbd", {}, key), " "]);
  $("shortcuts").append(element("dt", {}, ...shown), element("dd", {}, meaning));
}
$("model").textContent = about.model;
await attempt(followAddress);
