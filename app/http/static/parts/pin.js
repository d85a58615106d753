// The buttons that keep something in a brief. They pin to the brief that this browser chose last.

import { abilities, call, get } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { link } from "../links.js";
import { failure } from "./states.js";

const CURRENT = "eragraph-brief";
const TOAST_MILLISECONDS = 8000;

export const currentBrief = () => localStorage.getItem(CURRENT);

export const pinTo = (id) => localStorage.setItem(CURRENT, id);

const asAnswer = (parts) => ({ question: "", status: "answered", answer: "", mode: "", ...parts });

export const pinQuote = (quote) => pinButton("Pin", "quote", () => asAnswer({ evidence: [quote] }));

export const pinAnswer = (answer) => answer.evidence.length > 0 && pinButton("Pin answer", "answer", () => answer);

export function pinTable({ question = "", series, evidence, coverage, confidence }) {
  const cited = new Set(series.flatMap((point) => point.evidence));
  const table = () =>
    asAnswer({ question, series, coverage, confidence, evidence: evidence.filter(({ n }) => cited.has(n)) });
  return pinButton("Pin table", "table", table);
}

function pinButton(label, kind, content) {
  if (abilities.why_not_keep) return false;
  let pinned = null;
  let isBusy = false;
  const attempt = (work) => async () => {
    if (isBusy) return;
    isBusy = true;
    await work().catch((error) => {
      const close = h("button.quiet", { type: "button", onclick: () => fill(toaster) }, "Close");
      toast(failure(error), close);
      clearInterval(fading);
    });
    fill(button, pinned ? "Pinned" : label).ariaPressed = Boolean(pinned);
    isBusy = false;
  };
  async function pin(id) {
    const brief = await call("POST", `briefs/${id}/pins`, { kind, answer: content() });
    const before = pinned;
    pinned = `briefs/${id}/pins/${brief.pins.at(-1).id}`;
    if (before) await call("DELETE", before);
    pinTo(id);
    const move = h("button.quiet", { type: "button", onclick: attempt(choose) }, "Another brief…");
    toast(h("span", "Pinned to ", h("a", { href: link(`briefs/${id}`), dir: "auto" }, brief.name)), move);
  }
  async function choose() {
    const id = await chooseBrief();
    button.focus();
    if (id) await pin(id);
  }
  async function toggle() {
    if (pinned) {
      await call("DELETE", pinned);
      pinned = null;
      toast("Taken out of the brief.");
    } else if (currentBrief()) {
      // That brief may have been deleted.
      await pin(currentBrief()).catch((error) => (error.status === 404 ? choose() : Promise.reject(error)));
    } else {
      await choose();
    }
  }
  const button = h("button.quiet.pin", { type: "button", "aria-pressed": "false", onclick: attempt(toggle) }, label);
  return button;
}

/** Gives the id of the brief that was chosen or begun, or nothing. */
async function chooseBrief() {
  const { briefs } = await get("briefs", {});
  const choice = (one) =>
    h(
      "button",
      { type: "button", onclick: () => dialog.close(one.id) },
      h("span", { dir: "auto" }, one.name),
      h("span.facts", counted(one.pins, "item")),
    );
  const cancel = h("button.quiet", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const dialog = h(
    "dialog.chooser.card",
    { "aria-label": "Pin to a brief" },
    h(
      "div.stack",
      h("div.bar", h("h2", "Pin to a brief"), cancel),
      briefs.length > 0 && h("div.choices", briefs.map(choice)),
      newBrief((id) => dialog.close(id)),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector(".choices button, input").focus();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  return dialog.returnValue;
}

export function newBrief(then) {
  const name = h("input", { required: true, maxlength: 200, pattern: ".*\\S.*", dir: "auto", placeholder: "Its name" });
  const trouble = h("div.trouble");
  const onsubmit = async (event) => {
    event.preventDefault();
    try {
      const { id } = await call("POST", "briefs", { name: name.value });
      pinTo(id);
      then(id);
    } catch (error) {
      fill(trouble, failure(error));
    }
  };
  const controls = h("div.controls", h("label.field.grow", "New brief", name), h("button.primary", "Begin"));
  return h("form.stack", { onsubmit }, controls, trouble);
}

const toaster = h("div.toast", { role: "status" });
let fading;
document.body.append(toaster);
addEventListener("hashchange", () => fill(toaster));

/** It stays while the pointer or the focus is on it. */
function toast(...content) {
  fill(toaster, content);
  clearInterval(fading);
  fading = setInterval(() => toaster.matches(":hover, :focus-within") || fill(toaster), TOAST_MILLISECONDS);
}
