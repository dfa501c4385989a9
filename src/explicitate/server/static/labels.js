// What an item says: a person's labels if it has them, and else the model's.

import { about } from "./server.js";

export const ROLES = { arg1_spans: "Arg1", arg2_spans: "Arg2", connective_spans: "Connective" };
export const SENSELESS = ["EntRel", "NoRel", "Hypophora"];

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const readable = (label) => label.replaceAll(".", " › ");
export const classOf = (label) => label.split(".")[0];

export function answerOf({ found }) {
  return {
    type: found?.type ?? null,
    senses: found?.senses ?? (found?.sense ? [found.sense] : []),
    connectives: found?.connectives ?? (found?.connective ? [found.connective] : []),
    arg1_spans: found?.arg1?.spans ?? [],
    arg2_spans: found?.arg2?.spans ?? [],
    connective_spans: found?.connective_span?.spans ?? [],
  };
}

export const labelsOf = (item) => item.labels ?? answerOf(item);
export const nameOf = (labels) => labels.senses[0] ?? labels.type ?? "";
export const inWords = (labels) => labels.senses.map(readable).join("; ") || labels.type;
export const spansOf = (labels) => Object.keys(ROLES).flatMap((role) => labels[role]);
export const isWritten = (item) =>
  Boolean(labelsOf(item).connective_spans.length || item.found?.written_connective);

/** The connective that is written, or the one that the model suggests while its sense stands. */
export function connectiveOf(item) {
  const labels = labelsOf(item);
  if (!item.row) return labels.connectives[0] ?? "";
  const stands = `${item.found?.sense}.`.startsWith(`${nameOf(labels)}.`);
  return item.found?.written_connective ?? ((stands && item.found.connective) || "");
}

/** The language of the suggested connective, if that is not the language of the text. */
export const fallbackOf = ({ found }) =>
  found?.connective_language !== found?.language && found.connective_language;

/** The probability that the relation is there and has the model's class; null if none is known. */
export function certaintyOf({ found }) {
  return typeof found?.confidence === "number" ? found.confidence * (found.existence ?? 1) : null;
}

export function colourOf(label) {
  const place = about.classes.indexOf(classOf(label));
  return place < 0 ? "var(--faint)" : `var(--class-${place % 6})`;
}

export function coloured(target, label) {
  target.style.setProperty("--colour", colourOf(label));
  return target;
}
