// Keeping in step with the server: sending what waits, and showing what was done elsewhere.

import { refresh } from "./listing.js";
import { reportSilence } from "./saving.js";
import { NO_ANSWER } from "./server.js";

const INTERVAL = 2000;
const PATIENCE = 6000;
const HANGING = "The server has stopped answering. If it stays silent, start it again.";

let isRefreshing = false;

/** Labelling may rightly take minutes, so only a call that never waits tells if the server lives. */
async function watch() {
  const silence = await fetch("healthz", { signal: AbortSignal.timeout(PATIENCE) }).then(
    ({ ok }) => (ok ? "" : NO_ANSWER),
    ({ name }) => (name === "TimeoutError" ? HANGING : NO_ANSWER),
  );
  reportSilence(silence);
  if (!silence) refreshOnce();
}

function refreshOnce() {
  if (isRefreshing) return;
  isRefreshing = true;
  // A failure to save has been reported, and any other is tried again in a moment.
  refresh()
    .catch(() => {})
    .finally(() => (isRefreshing = false));
}

const keepWatching = () => setTimeout(() => watch().finally(keepWatching), INTERVAL);

keepWatching();
addEventListener("focus", watch);
addEventListener("refusal", refreshOnce);
