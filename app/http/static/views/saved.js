// The questions that have been asked on this server.

import { abilities, call, get } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { link } from "../links.js";
import { empty, failure, heading } from "../parts/states.js";

const TAGS = {
  running: "running",
  failed: "failed",
  cancelled: "stopped",
  partial: "partial",
  no_evidence: "no evidence",
};

export async function savedView({ signal }) {
  if (abilities.why_not_keep) return empty("Nothing is kept here", abilities.why_not_keep);
  const headings = await get("answers", {}, signal);
  const trouble = h("div.trouble");
  return h(
    "div.stack",
    heading(
      "Saved answers",
      "As they were when asked, less any text since removed. Everyone who uses this server sees the same list.",
    ),
    trouble,
    headings.length
      ? answerList(headings, (one) => remover(one, trouble))
      : empty("No answers yet", h("a", { href: link("ask") }, "Ask a question")),
  );
}

/** A deleted row stays where it is, so that no other comes under the pointer, and its button undoes the deletion. */
function remover({ id, question }, trouble) {
  let isDeleted = false;
  let isBusy = false;
  const label = () => {
    const action = isDeleted ? "Undo" : "Delete";
    fill(button, action).ariaLabel = `${action}: ${question}`;
    return button;
  };
  const onclick = async ({ detail }) => {
    // The second click of a double click is no change of mind.
    if (isBusy || detail > 1) return;
    isBusy = true;
    try {
      await (isDeleted ? call("POST", `answers/${id}/restore`) : call("DELETE", `answers/${id}`));
      isDeleted = !isDeleted;
      const row = label().closest("li");
      row.classList.toggle("deleted", (row.querySelector("a").inert = isDeleted));
      fill(trouble);
    } catch (error) {
      fill(trouble, failure(error)).scrollIntoView({ block: "nearest" });
    }
    isBusy = false;
  };
  const button = h("button.quiet", { type: "button", onclick });
  return label();
}

export function answerList(headings, action) {
  const row = (one) => {
    const tag = TAGS[one.status ?? one.state];
    const when = new Date(one.asked_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const limits = [one.period, one.title && `“${one.title}”`, one.ticked && counted(one.ticked, "ticked quote")];
    return h(
      "li",
      h("a", { href: link(`answers/${one.id}`), dir: "auto" }, one.question),
      limits.filter(Boolean).map((limit) => h("span.tag.limit", limit)),
      tag && h(`span.tag.${["failed", "partial"].includes(tag) ? "warn" : ""}`, tag),
      one.struck && h("span.tag.warn", "text struck"),
      h("time.facts", { datetime: one.asked_at }, when),
      action?.(one),
    );
  };
  return h("ul.rows.card", headings.map(row));
}
