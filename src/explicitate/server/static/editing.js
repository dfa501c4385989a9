// What a reviewer can do to the selected relation.

import { change } from "./history.js";
import { Refusal, about, randomName } from "./server.js";
import { ROLES, SENSELESS, answerOf, labelsOf, nameOf, same } from "./labels.js";
import { focusSelected, unitAt } from "./passage.js";
import { pick } from "./picker.js";
import { forgetSelection, selectedSpan, trimmed, united, without } from "./spans.js";
import { doubtful, itemWith, neighbour, select, textOf, work } from "./work.js";

const WITH_CONNECTIVE = ["Explicit", "AltLex", "AltLexC"];
const SENSES = [...about.senses, "EntRel", "NoRel"];

export function go(item) {
  select(item ?? work.selected, { focus: true });
}

export const goToDoubtful = () => go(doubtful().find((item) => item !== work.selected));

/** An item's labels with some changed, and the others made to agree with them. */
function amended(item, changes) {
  const [answer, now] = [answerOf(item), labelsOf(item)];
  const next = { ...now, ...changes };
  if (SENSELESS.includes(next.type)) next.senses = [];
  if (!WITH_CONNECTIVE.includes(next.type)) next.connective_spans = [];
  const written = next.connective_spans.length > 0;
  // A written connective goes with its span, and a suggested one with its sense.
  const basis = (labels) => (written ? labels.connective_spans : [labels.type, labels.senses]);
  const source = [now, answer].find((labels) => same(basis(labels), basis(next)));
  next.connectives = source?.connectives ?? (written ? [textOf(next.connective_spans)] : []);
  return next;
}

function amend(changes) {
  const item = work.selected;
  change([item.id, { labels: amended(item, changes), deleted: false }]);
  forgetSelection();
  focusSelected();
}

export function confirm() {
  const item = work.selected;
  if (!item.labels && !item.deleted && nameOf(answerOf(item))) amend({});
  go(neighbour(1));
}

/** The changes that give a relation a sense, or a type that has none. */
function asSense(item, sense) {
  if (SENSELESS.includes(sense)) return { type: sense };
  const { type, connective_spans } = [labelsOf(item), answerOf(item)].find(
    (labels) => labels.type && !SENSELESS.includes(labels.type),
  ) ?? { type: item.row ? null : "Implicit", connective_spans: [] };
  return { type, connective_spans, senses: [sense] };
}

export const setSense = (sense) => amend(asSense(work.selected, sense));

export function chooseSense() {
  const now = nameOf(labelsOf(work.selected));
  pick("Sense", [...SENSES, now].filter(Boolean), now, setSense);
}

export function setType(type, changes = {}) {
  const [answer, now] = [answerOf(work.selected), labelsOf(work.selected)];
  const either = (field) => (now[field].length ? now[field] : answer[field]);
  const [senses, connective_spans] = [either("senses"), either("connective_spans")];
  const finish = (chosen) => amend({ type, senses: chosen, connective_spans, ...changes });
  if (senses.length || SENSELESS.includes(type)) finish(senses);
  else pick("Sense", about.senses, null, (sense) => finish([sense]));
}

export const chooseType = () => pick("Type", about.types, labelsOf(work.selected).type, setType);

function chosenSpan(purpose) {
  const span = selectedSpan();
  if (span) return span;
  throw new Refusal(`First select ${purpose} in the text, with the mouse or Shift and an arrow.`);
}

/** Words that are given to one role are taken from the others. */
export function setSpan(role, adding) {
  const now = labelsOf(work.selected);
  const spans = united([chosenSpan("its words"), ...(adding ? now[role] : [])]);
  const changes = { [role]: spans };
  if (role === "connective_spans") {
    for (const other of ["arg1_spans", "arg2_spans"]) changes[other] = without(now[other], spans);
  } else {
    const other = role === "arg1_spans" ? "arg2_spans" : "arg1_spans";
    changes[other] = without(now[other], spans);
    changes[role] = without(spans, now.connective_spans);
  }
  const emptied = Object.keys(changes).find((each) => !changes[each].length);
  if (emptied) throw new Refusal(`That would leave no words for ${ROLES[emptied]}. Set it first.`);
  if (role !== "connective_spans" || WITH_CONNECTIVE.includes(now.type)) amend(changes);
  else setType("Explicit", changes);
}

export function swap() {
  const { arg1_spans, arg2_spans } = labelsOf(work.selected);
  amend({ arg1_spans: arg2_spans, arg2_spans: arg1_spans });
}

/** The selected words become Arg2. Arg1 is what comes before them, or after them at the start. */
export function add() {
  const [start, end] = chosenSpan("the words of its Arg2");
  const [before] = trimmed([0, start]);
  const [after] = trimmed([end, work.letters.length]);
  if (!before && !after) throw new Refusal("That would leave no words for Arg1. Select fewer.");
  const arg1 = before ? [unitAt(before[1] - 1).start, before[1]] : [after[0], unitAt(after[0]).end];
  pick("Sense of the new relation", SENSES, null, (sense) => {
    const id = `added-${randomName(4)}`;
    const spans = { arg1_spans: trimmed(arg1), arg2_spans: [[start, end]] };
    change([id, { labels: amended({}, { ...asSense({}, sense), ...spans }), deleted: false }]);
    go(itemWith(id));
  });
}

export function toggleDeleted() {
  const item = work.selected;
  change([item.id, { deleted: !item.deleted }]);
  go(neighbour(1) ?? neighbour(-1));
}

export function uncheck() {
  const item = work.selected;
  if (item.labels && (item.found || item.row)) change([item.id, { labels: null }]);
  focusSelected();
}
