// Having the server label what is waiting, one text or table after another.

import { $, attempt, say } from "./dom.js";
import { refresh, waiting } from "./listing.js";
import { ask } from "./server.js";
import { catchUp, work } from "./work.js";

const queue = [];
let running = null;
let finished = Promise.resolve();

/** Resolves when these, and all that came before them, are labelled. */
export function label(...ids) {
  queue.push(...ids);
  if (!running) finished = labelQueue();
  return finished;
}

async function labelQueue() {
  running = new AbortController();
  $("running").hidden = false;
  $("resume").hidden = true;
  try {
    for (let done = 0; queue.length; done++) {
      if (done) Object.assign($("progress"), { value: done, max: done + queue.length });
      await labelOne(queue.shift()).catch((error) => {
        if (error.status !== 422) throw error;
        say(error.message);
      });
      await refresh();
    }
  } finally {
    [running, queue.length] = [null, 0];
    $("running").hidden = true;
    $("progress").removeAttribute("value");
    $("resume").hidden = !waiting().length;
  }
}

async function labelOne(id) {
  while (await ask(`reviews/${id}/label`, {}, running.signal)) {
    if (work.review?.id === id) await catchUp();
  }
}

$("stop").addEventListener("click", () => running.abort());
$("resume").addEventListener("click", () => attempt(() => label(...waiting())));
