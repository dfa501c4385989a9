// Downloading the open text or table, or all texts together.

import { $, attempt, button, element } from "./dom.js";
import { afterSaving } from "./saving.js";
import { about, call } from "./server.js";
import { kept, refresh } from "./listing.js";
import { work } from "./work.js";

/** The formats that hold everything, and so can be uploaded again. */
const WHOLE = { xlsx: "Excel", csv: "CSV", tsv: "TSV", jsonl: "JSON Lines", json: "JSON", parquet: "Parquet" };
const OTHERS = {
  html: ["Web page", "html"],
  text: ["Plain text", "txt"],
  rels: ["DISRPT", "rels"],
  vertical: ["CQPweb, Sketch Engine", "vrt"],
  pdtb: ["PDTB Annotator", "pdtb.zip"],
  conll: ["CoNLL", "conll.zip"],
  inception: ["INCEpTION", "inception.zip"],
};

async function download(format, suffix) {
  const together = work.review.kind === "text" && $("together").checked;
  // Another window may have added a text a moment ago.
  if (together) await refresh();
  const reviews = together ? kept().filter(({ kind, due }) => kind === "text" && !due) : [work.review];
  // The request only starts in its turn, so corrections made while it runs are saved at once.
  const [request] = await afterSaving(() => [call(`download/${format}`, reviews.map(({ id }) => id))]);
  const answer = await request;
  const href = URL.createObjectURL(await answer.blob());
  const name = together ? "texts" : reviews[0].name;
  element("a", { href, download: `${name}-labelled.${suffix}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function offer(format) {
  const [name, suffix] = OTHERS[format] ?? [WHOLE[format] ?? format, format];
  const onclick = () => attempt(() => download(format, suffix));
  return button({ type: "submit", value: format, onclick }, `${name} (.${suffix.split(".").at(-1)})`);
}

export function chooseDownload() {
  const formats = about.downloads[work.review.kind];
  $("whole").replaceChildren(...Object.keys(WHOLE).filter((f) => formats.includes(f)).map(offer));
  $("one-way").replaceChildren(...formats.filter((format) => !(format in WHOLE)).map(offer));
  $("downloads").showModal();
}
