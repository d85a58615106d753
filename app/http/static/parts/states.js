// Loading, empty and failed.

import { hasToken, Problem, setToken } from "../api.js";
import { fill, h } from "../dom.js";
import { keep, kept, reload } from "../links.js";

export const loading = (text = "Loading…") => h("div.loading", { role: "status" }, h("span.spinner"), text);

export const empty = (title, ...advice) => h("div.empty", h("h2", title), advice.length > 0 && h("p", advice));

export const notice = (kind, ...children) => h(`div.notice.${kind}`, { role: kind === "bad" && "alert" }, children);

/** A message from the server. It is worded for the command line too, and may name that one's options. */
export const advice = (message) => [
  h("p", message),
  /(?<!\S)--[a-z]/.test(message) &&
    h("p", "Options that begin with -- are not on this page: they are for whoever starts eragraph."),
];

export const warnings = (messages) => messages.map((message) => notice("warn", advice(message)));

export const heading = (title, lead) => h("header.heading", h("h1", { dir: "auto" }, title), lead && h("p", lead));

/** Fill `box` with what `make` gives, or with why it failed. With `keep`, the old content stays meanwhile. */
export async function load(box, signal, make, keep = false) {
  if (!keep || !box.firstChild) fill(box, loading());
  box.setAttribute("aria-busy", "true");
  let content;
  try {
    content = await make();
  } catch (error) {
    if (!signal.aborted) content = failure(error, () => load(box, signal, make));
  }
  if (signal.aborted) return;
  fill(box, content).removeAttribute("aria-busy");
  if (!document.querySelector("main[aria-busy], main [aria-busy]"))
    box.dispatchEvent(new Event("settled", { bubbles: true }));
}

/** A part of a view that arrives later than the rest. */
export function later(signal, make) {
  const box = h("div.stack");
  load(box, signal, make);
  return box;
}

export function failure(error, retry) {
  if (!(error instanceof Problem)) reportError(error);
  if (error.status === 401) return signIn(retry ?? reload);
  if (error.status === 404) return empty("Not found", error.message);
  const again = error.status !== 400 && retry && h("button", { type: "button", onclick: retry }, "Try again");
  return notice("bad", advice(error.message), again);
}

/** Goes on with what was refused, so that nothing typed is lost. */
function signIn(goOn) {
  const field = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "current-password",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    event.stopPropagation();
    setToken(field.value.trim());
    goOn();
  };
  requestAnimationFrame(() => field.focus());
  return h(
    "form.card.sign-in.stack",
    { onsubmit },
    heading("Sign in", "This server needs its token, which is kept in this tab until you close it."),
    hasToken() && notice("bad", "That token was refused."),
    h("label.field", "Token", field),
    h("button.primary", "Sign in"),
  );
}

/** A long list, of which `step` more items are drawn at each press of a button. With a `key`, Back draws as many. */
export function inSteps(list, items, draw, step, key) {
  let drawn = 0;
  const onclick = () => {
    add(step)?.querySelector("a, summary")?.focus();
    if (key) keep(key, drawn);
  };
  const more = h("button.more", { type: "button", onclick });
  function add(count) {
    const added = items.slice(drawn, drawn + count).map((item, at) => draw(item, items[drawn + at - 1]));
    drawn += added.length;
    list.append(...added);
    more.hidden = drawn >= items.length;
    fill(more, `Show more (${items.length - drawn} left)`);
    return added[0];
  }
  add((key && kept(key)) || step);
  return more;
}
