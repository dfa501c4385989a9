// Making elements and showing messages. Users' text only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (properties, ...children) =>
  element("button", { type: "button", ...properties }, ...children);

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A disabled button would drop the keyboard's focus, so it is only marked as such. */
export const enable = (id, enabled) => $(id).setAttribute("aria-disabled", !enabled);

export function say(message = "") {
  $("trouble").hidden = !message;
  $("error").textContent = message;
}

/** Unlike an error, news stays until it is closed, since the next key may come before it is read. */
export function tell(news) {
  if (!news || [...$("news").children].some((line) => line.textContent === news)) return;
  $("news").replaceChildren(...[...$("news").children].slice(-2), element("p", {}, news));
}

/** Open the form's fields that a message names. */
export function pointAt(names = []) {
  const fields = names.map((name) => $("input").elements[name]).filter(Boolean);
  for (const field of fields) {
    field.closest("details")?.setAttribute("open", "");
    field.ariaInvalid = "true";
  }
  return fields;
}

/** Run what the user asked for, and show why if it fails. */
export async function attempt(action) {
  say();
  for (const field of $("input").elements) field.ariaInvalid = null;
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    say(error.message);
    pointAt(error.fields)[0]?.focus();
  }
}

$("dismiss").addEventListener("click", () => say());
$("seen").addEventListener("click", () => $("news").replaceChildren());
// By the second click of a double one, another text, relation or button may be under the pointer.
let clicked = null;
addEventListener(
  "click",
  (event) => {
    const control = event.target.closest("button, a");
    const isRepeated = control === clicked && control?.matches("[data-repeats]");
    clicked = control;
    if (event.detail < 2 || !control || isRepeated) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
for (const cancel of document.querySelectorAll("[data-close]")) {
  cancel.addEventListener("click", () => cancel.closest("dialog").close(""));
}
