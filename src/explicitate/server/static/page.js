// What the page does: label, select, correct, download. The server keeps nothing between calls.

import { Refusal, model, post } from "./server.js";
import { $, drawChip, drawInspector, drawPair, drawSummary, drawText, element } from "./view.js";

const PAIRS_PER_CALL = 16;
const examples = [
  "The ferry did not sail on Monday. A storm had closed the harbour. We found a room above a " +
    "bakery. However, nobody slept much. The ovens were lit at three.\n\n" +
    "The town lives off the sea. Almost every family owns a boat. The catch was poor this year. " +
    "Many fishermen have left for the city. The old ones have stayed.",
  "Miestelis gyvena iš jūros. Beveik kiekviena šeima turi valtį. Šiemet žuvies buvo mažai. " +
    "Daug žvejų išvyko dirbti kitur. Tačiau senieji pasiliko.",
  "Sabah erkenden limana indik. Biletlerimizi aldık. Deniz çok sakindi. Tek bir dalga bile yoktu.",
];

const form = $("input");
const fields = form.elements;

// `rows` are the user's own cells, and `gaps[n]` is the model's answer for `rows[n]`.
let work = { mode: null, name: "", header: [], rows: [], corrections: [], gaps: [] };
let selected = null;
let unsaved = false;
let running = null;

const call = (route, body, signal) => post(route, body, { token: fields.token.value.trim(), signal });
const ask = async (route, body) => (await call(route, body, running.signal)).json();
const language = () => fields.language.value.trim() || null;

function begin(mode, name, table, content) {
  work = { mode, name, corrections: [], ...table, gaps: [] };
  selected = null;
  unsaved = false;
  $("passage").replaceChildren(content);
  $("result").hidden = true;
}

function add(gaps) {
  work.gaps.push(...gaps);
  drawSummary(work.gaps, work.rows.length - work.gaps.length);
  $("result").hidden = false;
  if (!selected) select(gaps[0]);
}

function addPairs(pairs, gaps) {
  $("passage").firstChild.append(...gaps.map((gap, n) => drawPair(pairs[n], gap)));
  add(gaps);
}

const label = {
  async text() {
    const text = fields.text.value;
    const { gaps, ...table } = await ask("text", { text, language: language() });
    if (!gaps.length) throw new Refusal("No paragraph of this text has two sentences to relate.");
    begin("text", "text", table, drawText(text, gaps));
    add(gaps);
  },

  // Pairs add up, so that several can be downloaded together.
  async pair() {
    const pair = [fields.first.value, fields.second.value];
    const gaps = await labelPairs([pair]);
    const empty = { header: ["arg1", "arg2", ...model.columns], rows: [] };
    if (work.mode !== "pair") begin("pair", "pairs", empty, element("ol"));
    work.rows.push(pair);
    addPairs([pair], gaps);
    select(gaps[0]);
  },

  async table() {
    const [file] = fields.file.files;
    if (file.size > model.max_bytes) {
      const limit = `${model.max_bytes / 1e6} MB`;
      throw new Refusal(`The file is larger than ${limit}. Use \`explicitate predict\` for it.`);
    }
    const options = ["arg1", "arg2", "sheet", "encoding"].map((key) => [key, fields[key].value]);
    const query = new URLSearchParams([["name", file.name], ...options.filter(([, set]) => set)]);
    const { pairs, ...table } = await ask(`table?${query}`, file);
    if (!pairs.length) throw new Refusal("The table has a header, but no rows.");
    for (let start = 0; start < pairs.length; start += PAIRS_PER_CALL) {
      Object.assign($("progress"), { max: pairs.length, value: start });
      const some = pairs.slice(start, start + PAIRS_PER_CALL);
      const gaps = await labelPairs(some);
      if (start === 0) begin("table", file.name.replace(/\.[^.]*$/, ""), table, element("ol"));
      gaps.forEach((gap, n) => (gap.correction = work.corrections[start + n]));
      addPairs(some, gaps);
    }
  },
};

function labelPairs(pairs) {
  return ask("pairs", { pairs: pairs.map(([arg1, arg2]) => ({ arg1, arg2 })), language: language() });
}

function select(gap, { focus = false } = {}) {
  if (!gap) return;
  if (selected) Object.assign(selected.chip, { tabIndex: -1, ariaCurrent: null });
  selected = gap;
  Object.assign(gap.chip, { tabIndex: 0, ariaCurrent: "true" });
  drawInspector(gap);
  if (focus) {
    gap.chip.focus({ preventScroll: true });
    gap.chip.scrollIntoView({ block: "nearest" });
  }
}

function step(by) {
  select(work.gaps[work.gaps.indexOf(selected) + by] ?? selected, { focus: true });
}

function selectMostDoubtful() {
  const open = work.gaps.filter((gap) => !gap.correction && gap.confidence !== null);
  select(open.sort((a, b) => a.confidence - b.confidence)[0], { focus: true });
}

function correct(correction) {
  selected.correction = correction;
  unsaved = true;
  $("correction").value = correction;
  drawChip(selected);
  drawSummary(work.gaps, work.rows.length - work.gaps.length);
}

function confirmAndGoOn() {
  if (!selected.correction) correct(selected.sense ?? selected.type ?? "");
  step(1);
}

async function download(format) {
  const rows = work.rows.map((cells, n) => ({
    cells: [...cells, ...(work.gaps[n]?.predicted ?? [])],
    correction: work.gaps[n]?.correction ?? work.corrections[n],
  }));
  const answer = await call("download", { format, header: work.header, rows });
  const href = URL.createObjectURL(await answer.blob());
  element("a", { href, download: `${work.name}-labelled.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  unsaved = false;
}

async function showingErrors(action) {
  $("error").textContent = "";
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    const locked = error.status === 401;
    $("error").textContent = locked ? "Enter this server's token, then try again." : error.message;
    $("error").scrollIntoView({ block: "nearest" });
    if (locked) {
      $("token").hidden = false;
      fields.token.focus();
    }
  }
}

function setRunning(controller) {
  running = controller;
  $("stop").hidden = $("progress").hidden = !running;
  $("label").disabled = $("example").disabled = Boolean(running);
  $("progress").removeAttribute("value");
}

function showMode() {
  for (const panel of form.querySelectorAll("[data-mode]")) {
    panel.hidden = panel.disabled = panel.dataset.mode !== fields.mode.value;
  }
}

form.addEventListener("change", showMode);
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const mode = fields.mode.value;
  const atRisk = unsaved && !(mode === "pair" && work.mode === "pair");
  if (running || (atRisk && !confirm("Discard the corrections that you have not downloaded?"))) return;
  setRunning(new AbortController());
  await showingErrors(async () => {
    await label[mode]();
    // While a long table is labelled, the user may already be correcting it.
    if (!$("result").contains(document.activeElement)) select(selected, { focus: true });
  });
  setRunning(null);
});
$("stop").addEventListener("click", () => running.abort());
$("example").addEventListener("click", () => {
  fields.mode.value = "text";
  fields.text.value = examples[0];
  examples.push(examples.shift());
  fields.language.value = "";
  showMode();
  form.requestSubmit();
});

$("passage").addEventListener("click", (event) => {
  select(work.gaps.find((gap) => gap.chip.contains(event.target)), { focus: true });
});
$("passage").addEventListener("keydown", (event) => {
  const action = {
    arrowright: () => step(1),
    arrowdown: () => step(1),
    arrowleft: () => step(-1),
    arrowup: () => step(-1),
    y: confirmAndGoOn,
    d: selectMostDoubtful,
  }[event.key.toLowerCase()];
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
});
$("correction").addEventListener("change", (event) => correct(event.target.value));
$("evidence").addEventListener("click", (event) => {
  const choice = event.target.closest("button");
  if (choice) correct(choice.value);
});
$("confirm").addEventListener("click", confirmAndGoOn);
$("doubtful").addEventListener("click", selectMostDoubtful);
for (const button of document.querySelectorAll("[data-download]")) {
  button.addEventListener("click", () => showingErrors(() => download(button.dataset.download)));
}
window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

$("model").textContent = model.name;
showMode();
