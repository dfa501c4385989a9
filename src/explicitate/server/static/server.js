// Calls to the server. Addresses are relative, so the page also works under a proxy's prefix.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Post a file as it is, or anything else as JSON. Waits and tries again while the queue is full. */
export async function post(route, body, { token, signal }) {
  const isFile = body instanceof Blob;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const request = { method: "POST", headers, signal, body: isFile ? body : JSON.stringify(body) };
  for (;;) {
    const answer = await fetch(`page/${route}`, request).catch((error) => {
      throw signal?.aborted ? error : new Refusal("The server does not answer. Is it running?");
    });
    if (answer.ok) return answer;
    const seconds = answer.status === 503 && Number(answer.headers.get("Retry-After"));
    if (!seconds) {
      const { detail } = await answer.json().catch(() => ({}));
      throw new Refusal(detail ?? `The server failed with status ${answer.status}.`, answer.status);
    }
    await new Promise((resume) => setTimeout(resume, 1000 * seconds));
  }
}

export const model = await (await fetch("page/model")).json();
