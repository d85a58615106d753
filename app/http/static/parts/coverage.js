// What became of each period in scope, and the health of them all.

import { get } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { link } from "../links.js";
import { notice } from "./states.js";

const MOST_LABELLED = 8;
const MOST_NAMED = 12;

const named = (periods) =>
  periods.slice(0, MOST_NAMED).join(", ") +
  (periods.length > MOST_NAMED ? ` and ${periods.length - MOST_NAMED} more` : "");

/** Every period's state, which the header then shows too. */
export async function checkHealth(signal) {
  const partitions = await get("partitions", {}, signal);
  const down = partitions.filter((partition) => partition.problem).length;
  const all = counted(partitions.length, "period");
  const badge = fill(document.getElementById("health"), down ? `${down} of ${all} down` : all);
  badge.classList.toggle("down", down > 0);
  badge.hidden = !partitions.length;
  return partitions;
}

/** A cell for every period. A saved reply has those that there were `then`, or null if it does not know them. */
export function coverageStrip(coverage, periods, then = periods) {
  const known = new Set(then ?? periods);
  const states = new Map(periods.map((period) => [period, known.has(period) ? "outside" : "later"]));
  for (const period of coverage.searched) states.set(period, "searched");
  for (const period of coverage.not_indexed) if (states.get(period) !== "later") states.set(period, "missing");
  for (const { period } of coverage.failed) states.set(period, "failed");
  const outside = then ? "out of scope" : "not searched";
  const words = { searched: "searched", missing: "not indexed", failed: "failed", outside, later: "indexed since" };
  const ordered = [...states.keys()].sort();
  const few = ordered.length <= MOST_LABELLED;
  const cells = ordered.map((period) =>
    h(`span.cell.${states.get(period)}`, { title: `${period}: ${words[states.get(period)]}` }, few && period),
  );
  const key = Object.entries(words).map(([state, word]) => {
    const some = ordered.filter((period) => states.get(period) === state);
    const lead = { missing: "Not indexed", later: "Indexed since it was asked" }[state];
    const text = lead ? `${lead}: ${named(some)}` : `${counted(some.length, "period")} ${word}`;
    return some.length > 0 && h("li", h(`span.swatch.${state}`), text);
  });
  return h(
    "section.coverage",
    { "aria-label": "Coverage" },
    h(`div.strip.${few ? "labelled" : ""}`, { "aria-hidden": "true" }, cells),
    !few && h("div.ends", h("span", ordered[0]), h("span", ordered.at(-1))),
    h("ul.key", key),
    failures(coverage),
  );
}

export function failures({ failed }) {
  if (!failed.length) return null;
  const byReason = new Map();
  for (const { period, reason } of failed) byReason.set(reason, [...(byReason.get(reason) ?? []), period]);
  return notice(
    "warn",
    h("p", h("strong", "This is partial. "), `${counted(failed.length, "period")} could not be searched.`),
    h(
      "ul",
      [...byReason].slice(0, MOST_NAMED).map(([reason, periods]) => h("li", `${named(periods)}: ${reason}`)),
    ),
    h("a", { href: link("periods") }, "See each period's health"),
  );
}

/** Labels under a chart whose columns are these periods: as many as fit, and fewer on a narrow screen. */
export function axis(periods, most = 8) {
  const step = Math.ceil(periods.length / most);
  const count = Math.floor(periods.length / step);
  const ticks = Array.from({ length: count }, (_, tick) => {
    // Starting half a step in leaves room for each label to be centred on its column.
    const at = Math.floor((tick + 0.5) * step);
    const spare = periods.length > 4 && tick % 2 === 0;
    return h(`span.${spare ? "spare" : ""}`, { "--x": (at + 0.5) / periods.length }, periods[at]);
  });
  return h("div.axis", { "aria-hidden": "true" }, ticks);
}
