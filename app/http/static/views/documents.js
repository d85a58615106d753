// The documents of one period.

import { abilities, getList } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { go, link, remember } from "../links.js";
import { controls, select } from "../parts/fields.js";
import { opener } from "../parts/quotes.js";
import { empty, heading, inSteps, later, notice } from "../parts/states.js";

// Up to this many documents, all periods are listed together at first.
const FEW = 2_000;
const MOST = 100_000;

export function documentsView({ values, signal, partitions, periods }) {
  const up = partitions.filter((partition) => !partition.problem);
  const together = up.reduce((sum, one) => sum + one.documents, 0) <= FEW;
  const chosen = values.period === ".." ? "" : (values.period ?? (together ? "" : (up.at(-1)?.period ?? "")));
  const period = select("period", [["", "All periods"], ...periods.map((one) => [one, one])], chosen);
  const filter = h("input", {
    type: "search",
    name: "filter",
    value: values.filter,
    placeholder: "Title, subject or file",
  });
  const read = () => ({ period: period.value || "..", filter: filter.value.trim() });
  period.addEventListener("change", () => go("documents", read()));

  async function draw() {
    const [documents, missing] = await getList("documents", { period: chosen, limit: MOST }, signal);
    const box = h("div.stack");
    const partial =
      missing &&
      notice(
        "warn",
        h("p", h("strong", "This is partial. "), "The documents of these periods could not be listed:"),
        h(
          "ul",
          missing.split("\n").map((line) => h("li", line.trim())),
        ),
      );
    const show = () => fill(box, partial, table(documents, filter.value.trim().toLowerCase()));
    filter.addEventListener("input", () => {
      remember({ filter: filter.value.trim() });
      show();
    });
    return show();
  }
  return h(
    "div.stack",
    h(
      "div.bar",
      heading("Documents", "Everything that is indexed, as it was read."),
      h(
        "div.actions",
        h("a.chip", { href: link("add") }, "Add documents"),
        !abilities.why_not_write && h("a.chip", { href: link("add", { correct: "yes" }) }, "Correct or remove"),
      ),
    ),
    controls("documents", read, null, h("label.field.grow", "Filter", filter), h("label.field", "Period", period)),
    later(signal, draw),
  );
}

function table(documents, wanted) {
  const matching = documents.filter((one) =>
    `${one.title}\n${one.subject}\n${one.source}`.toLowerCase().includes(wanted),
  );
  if (!matching.length) return empty("No documents match", "Try another period, or a shorter filter.");
  const row = (one) =>
    h(
      "tr",
      h("td", opener("a", { doc: one.id, in: one.period }, { dir: "auto" }, one.title || one.source)),
      h("td.wide", one.subject),
      h("td.fixed", one.stated_date ?? one.date ?? one.version ?? one.period),
      h("td.wide.facts", one.source),
    );
  const body = h("tbody");
  const head = h("thead", h("tr", h("th", "Title"), h("th.wide", "Subject"), h("th", "Date"), h("th.wide", "Source")));
  const total =
    counted(matching.length, "document") + (documents.length === MOST ? ", of the first that were listed" : "");
  return [
    h("p.facts", { role: "status" }, total),
    h("div.card.table", h("table", head, body)),
    inSteps(body, matching, row, 200, "documents"),
  ];
}
