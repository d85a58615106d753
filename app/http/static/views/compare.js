// Two periods, or ranges, side by side.

import { get } from "../api.js";
import { h, number } from "../dom.js";
import { keep, kept, remember } from "../links.js";
import { coverageStrip } from "../parts/coverage.js";
import { controls, entityChips, nameField, rangePicker, titleField } from "../parts/fields.js";
import { quoteBlock } from "../parts/quotes.js";
import { empty, heading, inSteps, later, notice, warnings } from "../parts/states.js";
import { wordingRow } from "../parts/wording.js";

// The most that the server gives of one list. They are drawn a few at a time.
const LIMIT = 500;

export function compareView({ values, signal, periods }) {
  const sides = { before: values.before ?? periods.at(-2), after: values.after ?? periods.at(-1) };
  const before = rangePicker("before", "Before", periods, sides.before);
  const after = rangePicker("after", "After", periods, sides.after);
  const [field, subject] = nameField("subject", "Subject", values.subject, signal);
  const [titled, title] = titleField(values.title);
  const read = () => ({
    before: before.range() || "..",
    after: after.range() || "..",
    subject: subject.value.trim(),
    title: title.value.trim(),
  });
  const asked = { ...sides, subject: values.subject, title: values.title, limit: LIMIT };
  const draw = async () => drawn(await get("diff", asked, signal), periods);
  // The newest periods will be others tomorrow, and the link should still show these.
  if (sides.before) remember(sides);
  return h(
    "div.stack",
    heading("Compare", "What was reworded, what is new or gone, and which values changed."),
    controls("compare", read, "Compare", before, after, field, titled),
    sides.before ? later(signal, draw) : empty("There is only one period", "Index another to compare them."),
  );
}

function drawn(diff, periods) {
  const lists = [diff.gained, diff.lost, diff.relations_gained, diff.relations_lost, diff.changed, diff.wording];
  const compared =
    `${number(diff.passages_before)} passages against ${number(diff.passages_after)}. ` +
    "Figures count mentions, and bars show them as a share of each side's text.";
  const pair = (what, lost, gained) =>
    diff[lost].length + diff[gained].length > 0 &&
    h(
      "div.sides",
      changes(`${what} gone or falling`, "lost", lost, diff),
      changes(`${what} new or rising`, "gained", gained, diff),
    );
  return [
    h("div.card.stack", coverageStrip(diff.coverage, periods), h("p.facts", compared)),
    warnings(diff.warnings),
    diff.not_covered.length > 0 &&
      notice("info", `Left out, with documents on one side only: ${diff.not_covered.join(", ")}.`),
    [...lists, diff.links].every((list) => !list.length) &&
      empty("No significant differences", "Try periods that lie further apart."),
    diff.wording.length > 0 && card("Wording", diff, "wording", wordingRow(diff.wording), 12),
    diff.changed.length > 0 && card("Values that changed", diff, "changed", changedValue, 5),
    diff.links.length > 0 && card("Links that changed", diff, "links", changedLink, 5),
    pair("Names", "lost", "gained"),
    pair("Relations", "relations_lost", "relations_gained"),
  ];
}

/** One of the reply's lists, with its whole length. */
function card(title, diff, name, row, step, { kind = "", key = null, list = h("ol.story") } = {}) {
  const [found, total] = [diff[name], diff.totals[name] ?? diff[name].length];
  const cut = `These are the first ${number(found.length)} of ${number(total)}. Narrow the comparison to see the rest.`;
  return h(
    `section.card.stack.${kind}`,
    { "aria-label": title },
    h("div.bar", h("h2", title, " ", h("span.facts", number(total))), key),
    found.length ? [list, inSteps(list, found, row, step, name)] : h("p.facts", "None."),
    total > found.length && h("p.facts", cut),
  );
}

function changes(title, kind, name, diff) {
  const found = diff[name];
  const rates = (change) => [change.before / (diff.passages_before || 1), change.after / (diff.passages_after || 1)];
  const most = Math.max(...found.flatMap(rates)) || 1;
  const idOf = (change) => change.entities.map((entity) => entity.id).join();
  const row = (change) =>
    h(
      "details.change",
      { open: kept(idOf(change)), ontoggle: ({ target }) => target.isConnected && keep(idOf(change), target.open) },
      h(
        "summary",
        h("span.name", { dir: "auto" }, change.name),
        h(
          "span.pair",
          { "aria-hidden": "true" },
          rates(change).map((rate, side) => h(side ? "span.after" : "span.before", { "--share": rate / most })),
        ),
        h("span.counts", `${number(change.before)} → ${number(change.after)}`),
      ),
      h(
        "div.stack",
        change.evidence_before.map(quoteBlock),
        change.evidence_after.map(quoteBlock),
        entityChips("timeline", change.entities),
      ),
    );
  const key = h("ul.key", h("li", h("span.swatch.before"), diff.before), h("li", h("span.swatch.after"), diff.after));
  return card(title, diff, name, row, 10, { kind, key, list: h("div") });
}

const changedValue = (change) =>
  h(
    "li.stack",
    h(
      "h3.value",
      h("span", { dir: "auto" }, [change.subject, change.measure].filter(Boolean).join(": ")),
      [h("del", change.before), "→", h("ins", change.after)],
    ),
    h("div.sides", quoteBlock(change.evidence_before), quoteBlock(change.evidence_after)),
  );

const changedLink = (link) =>
  h("li.stack", h("p", link.text, ": ", h("del", link.before), " → ", h("ins", link.after)), quoteBlock(link.evidence));
