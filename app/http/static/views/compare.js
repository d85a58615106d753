// Two periods, ranges or documents, side by side.

import { get } from "../api.js";
import { h, number } from "../dom.js";
import { place, remember } from "../links.js";
import { coverageStrip, failures } from "../parts/coverage.js";
import { entityChips } from "../parts/fields.js";
import { listOf, parametersOf, queryForm } from "../parts/query.js";
import { quoteBlock } from "../parts/quotes.js";
import { isDocument, sidesPicker } from "../parts/sides.js";
import { empty, heading, inSteps, later, notice, warnings } from "../parts/states.js";
import { wordingRow } from "../parts/wording.js";

// The most that the server gives of one list. They are drawn a few at a time.
const LIMIT = 500;
// Two texts are alike, whatever they are called, if the edits are fewer than this share of their passages.
const FEW_EDITS = 0.2;
const MOST_UNFOLDED = 30;

export function compareView(context) {
  const { values, signal, periods } = context;
  const byDocument = isDocument(values.before) || isDocument(values.after) || (!values.before && periods.length < 2);
  const newest = byDocument ? [] : periods.slice(-2);
  const sides = { before: values.before ?? newest[0], after: values.after ?? newest[1] };
  const picker = sidesPicker(sides, byDocument, context);
  const options = { action: "Compare", own: picker, hidden: ["before", "after"], read: picker.read };
  const asked = { ...parametersOf("diff", values), ...sides, limit: LIMIT };
  const draw = async () => drawn(await get("diff", asked, signal), byDocument ? null : periods);
  // The newest periods will be others tomorrow, and the link should still show these.
  remember(sides);
  return h(
    "div.stack",
    heading("Compare", "What was reworded, what is new or gone, and which values changed."),
    h("div.card", queryForm("diff", values, context, options)),
    sides.before && sides.after && later(signal, draw),
  );
}

/** A `details` that the link keeps open. */
function remembered(id) {
  const opened = () => listOf(place().values.open);
  const ontoggle = ({ target }) => {
    if (!target.isConnected || target.open === opened().includes(id)) return;
    remember({ open: target.open ? [...opened(), id] : opened().filter((other) => other !== id) });
  };
  return { open: opened().includes(id), ontoggle };
}

function drawn(diff, periods) {
  const lists = [diff.gained, diff.lost, diff.relations_gained, diff.relations_lost, diff.changed, diff.wording];
  const pair = (what, lost, gained) =>
    diff[lost].length + diff[gained].length > 0 &&
    h(
      "div.sides",
      changes(`${what} gone or falling`, "lost", lost, diff),
      changes(`${what} new or rising`, "gained", gained, diff),
    );
  const edits = diff.totals.wording ?? 0;
  const wording = diff.wording.length > 0 && card("Wording", diff, "wording", wordingRow(diff.wording), 12);
  const areVersions = diff.are_versions || edits < FEW_EDITS * (diff.passages_before + diff.passages_after);
  const folded = h("summary", `Show ${number(edits)} differences in wording`);
  const compared = [
    `${number(diff.passages_before)} passages against ${number(diff.passages_after)}.`,
    wording && !areVersions && "These are not versions of one text, so values and names come first.",
    lists.slice(0, 4).some((list) => list.length) &&
      "Names have their mentions, and bars for their share of each side.",
  ];
  return [
    h(
      "div.card.stack",
      h("h2", { dir: "auto" }, `${diff.before} → ${diff.after}`),
      periods ? coverageStrip(diff.coverage, periods) : failures(diff.coverage),
      h("p.facts", compared.filter(Boolean).join(" ")),
    ),
    warnings(diff.warnings),
    diff.not_covered.length > 0 &&
      notice("info", `Left out, with documents on one side only: ${diff.not_covered.join(", ")}.`),
    [...lists, diff.links].every((list) => !list.length) &&
      empty("No significant differences", "Try two that lie further apart."),
    areVersions && wording,
    diff.changed.length > 0 && card("Values that changed", diff, "changed", changedValue, 5),
    diff.links.length > 0 && card("Links that changed", diff, "links", changedLink, 5),
    pair("Names", "lost", "gained"),
    pair("Relations", "relations_lost", "relations_gained"),
    !areVersions && (edits > MOST_UNFOLDED ? h("details.unlike", remembered("wording"), folded, wording) : wording),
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
  const idOf = (change) => change.entities.map((entity) => entity.id).join("-");
  const opened = listOf(place().values.open);
  const row = (change) =>
    h(
      `details.change.${opened.at(-1) === idOf(change) ? "linked" : ""}`,
      remembered(idOf(change)),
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
        [...change.evidence_before, ...change.evidence_after].map((quote) => quoteBlock(quote)),
        entityChips("timeline", change.entities),
      ),
    );
  const key = h("ul.key", h("li", h("span.swatch.before"), diff.before), h("li", h("span.swatch.after"), diff.after));
  const shown = Math.max(10, found.findLastIndex((change) => opened.includes(idOf(change))) + 1);
  return card(title, diff, name, row, shown, { kind, key, list: h("div") });
}

const changedValue = (change) =>
  h(
    "li.stack",
    h("h3.value", h("span", { dir: "auto" }, [change.subject, change.measure].filter(Boolean).join(": ")), [
      h("del", change.before),
      "→",
      h("ins", change.after),
    ]),
    h("div.sides", quoteBlock(change.evidence_before), quoteBlock(change.evidence_after)),
  );

const changedLink = (link) =>
  h("li.stack", h("p", link.text, ": ", h("del", link.before), " → ", h("ins", link.after)), quoteBlock(link.evidence));
