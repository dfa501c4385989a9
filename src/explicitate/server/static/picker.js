// A list to choose from, narrowed by typing.

import { $, element } from "./dom.js";
import { coloured, readable } from "./labels.js";
import { on } from "./work.js";

let offered = [];
let shown = [];
let active = 0;
let onChoice;

/** `then` is called with the choice, unless the user cancels. */
export function pick(title, choices, current, then) {
  [offered, onChoice] = [[...new Set(choices)], then];
  $("picker-title").textContent = title;
  $("wanted").value = "";
  $("picker").showModal();
  narrow(current);
}

function choose(choice) {
  $("picker").close();
  onChoice(choice);
}

function narrow(current) {
  const words = $("wanted").value.toLowerCase().split(/[\s.›>]+/).filter(Boolean);
  const having = (before, after = "") =>
    offered.filter((choice) => words.every((word) => `.${choice}.`.toLowerCase().includes(before + word + after)));
  // A whole level comes first and then its start, or "syn" would choose Asynchronous.
  shown = [...new Set([...having(".", "."), ...having("."), ...having("")])];
  const option = (choice, number) => {
    const properties = { role: "option", id: `choice-${number}`, onclick: () => choose(choice) };
    return coloured(element("div", properties, readable(choice)), choice);
  };
  $("choices").replaceChildren(...shown.map(option));
  mark(shown.indexOf(current));
}

function mark(number) {
  active = Math.max(0, Math.min(number, shown.length - 1));
  [...$("choices").children].forEach((option, place) => (option.ariaSelected = place === active));
  $("wanted").setAttribute("aria-activedescendant", shown.length ? `choice-${active}` : "");
  $("choices").children[active]?.scrollIntoView({ block: "nearest" });
}

$("wanted").addEventListener("input", () => narrow());
$("picker").addEventListener("keydown", (event) => {
  if (event.target.matches("button") || event.isComposing) return;
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (by || event.key === "Enter") event.preventDefault();
  if (by) mark(active + by);
  if (event.key === "Enter" && shown.length) choose(shown[active]);
});
// The rest of a word that was being typed here must not be taken for commands.
on("open", () => {
  if (!$("picker").open) return;
  $("picker").close();
  document.activeElement.blur();
});
