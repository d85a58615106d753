// Every place where a phrase stands; or the passages that are nearest in meaning.

import { get } from "../api.js";
import { counted, fill, h, number } from "../dom.js";
import { keep, kept, remember } from "../links.js";
import { columnChart } from "../parts/columns.js";
import { failures } from "../parts/coverage.js";
import { listOf, parametersOf, queryForm } from "../parts/query.js";
import { quoteBlock } from "../parts/quotes.js";
import { empty, failure, heading, later, load, warnings } from "../parts/states.js";

const STATES = { not_mentioned: "No match", no_documents: "Not indexed", failed: "Failed" };
const [PAGE, MOST] = [50, 500];
const MOST_SPELLINGS = 8;

function searching(operation, context, title, lead, isAsked, draw) {
  const form = queryForm(operation, context.values, context, { action: "Search", offered: ["grep", "search"] });
  if (!isAsked) requestAnimationFrame(() => form.querySelector("input").focus());
  return h("div.stack", heading(title, lead), h("div.card", form), isAsked && later(context.signal, draw));
}

export function passagesView(context) {
  const draw = async () => {
    const found = await get("search", parametersOf("search", context.values), context.signal);
    const quotes = found.evidence.map((quote) => h("li", quoteBlock(quote)));
    return [
      failures(found.coverage),
      warnings(found.warnings),
      quotes.length
        ? h("section.card", { "aria-label": "Passages" }, h("ol.story", quotes))
        : empty("No passages were found", "Try other words, or a wider scope."),
    ];
  };
  const lead = "The passages nearest to your words, best first. No date is read out of the words.";
  return searching("search", context, "Passages", lead, Boolean(context.values.text), draw);
}

export function grepView(context) {
  const asked = parametersOf("grep", context.values);
  const draw = async () => drawn(await get("grep", { ...asked, limit: PAGE }, context.signal), asked, context);
  const lead = "Every place where a phrase stands, counted and in date order.";
  const isAsked = Object.values(asked).some((value) => listOf(value).length);
  return searching("grep", context, "Exact search", lead, isAsked, draw);
}

const places = (documents) => documents.reduce((sum, one) => sum + one.count, 0);

function stepsOf({ documents, coverage }) {
  const held = Map.groupBy(documents, (one) => one.period);
  const states = new Map([
    ...coverage.searched.map((period) => [period, held.has(period) ? "mentioned" : "not_mentioned"]),
    ...coverage.not_indexed.map((period) => [period, "no_documents"]),
    ...coverage.failed.map(({ period }) => [period, "failed"]),
  ]);
  return [...states.keys()].sort().map((period) => {
    const [state, own] = [states.get(period), held.get(period) ?? []];
    const summary = STATES[state] ?? `${counted(places(own), "place")} in ${counted(own.length, "document")}`;
    return { period, state, summary, count: places(own) };
  });
}

function drawn(found, asked, { values, signal }) {
  const { count, of, documents, spellings, coverage } = found;
  const undated = coverage.undated > 0 && `${counted(coverage.undated, "undated document")} left out.`;
  if (!count) {
    const advice = of ? "Try other forms and spellings, or search for passages." : "Try a wider scope.";
    return [failures(coverage), empty(`0 of ${counted(of, "document")} have it`, advice, " ", undated)];
  }
  const steps = stepsOf(found);
  const title = h("h2");
  const hits = h("div.stack");
  const all = h("button.quiet", { type: "button", onclick: () => choose(-1) }, "Show all periods");
  let listing = new AbortController();
  const show = (at) => {
    listing.abort();
    listing = new AbortController();
    const [period, own] = [steps[at]?.period, AbortSignal.any([signal, listing.signal])];
    fill(
      title,
      period ? `${period}: ${steps[at].summary}` : `Every hit, ${asked.newest_first ? "newest" : "oldest"} first`,
    );
    all.hidden = !period;
    load(hits, own, () => (period && !steps[at].count ? null : hitList(found, asked, period, own)), true);
  };
  const choose = (at) => {
    if (at < 0) chart.querySelector("[tabindex='0']").focus();
    chart.choose(at);
    remember({ on: steps[at]?.period });
    keep("hits", 0);
    show(at);
  };
  const first = steps.findIndex((step) => step.period === values.on);
  const chart = columnChart(steps, "Places in each period", STATES, first, choose);
  show(first);

  const dated = documents.filter((one) => one.date ?? one.version).map((one) => one.date ?? one.version);
  const written = spellings.slice(0, MOST_SPELLINGS).map((one) => `“${one.text}” ${number(one.count)}`);
  const facts = [
    dated.length > 0 && `First ${dated[0]}, last ${dated.at(-1)}.`,
    written[1] && `${written.join(", ")}.`,
    undated,
  ];
  return [
    failures(coverage),
    h(
      "section.card.stack",
      { "aria-label": "Counts" },
      h(
        "p.result",
        h("strong", `${counted(places(documents), "place")} in ${number(count)} of ${counted(of, "document")}`),
        h("span.facts", facts.filter(Boolean).join(" ")),
      ),
      steps.length > 1 && chart,
    ),
    h("section.card.stack", { "aria-label": "Hits" }, h("div.bar", title, all), hits),
  ];
}

/** A page at a time, and as many as were drawn when this step of the history was left. */
async function hitList(found, asked, period, signal) {
  const matching = new Set(found.documents.map((one) => one.id));
  const words = found.spellings.map((one) => one.text);
  const list = h("ol.story");
  const trouble = h("div.trouble");
  let offset = 0;
  const add = (page) => {
    // A period may hold more than the dates that were asked for.
    const items = page.evidence
      .filter((quote) => matching.has(quote.document))
      .map((quote) => h("li", quoteBlock(quote, words)));
    list.append(...items);
    offset = page.next_offset;
    more.hidden = offset === null;
    fill(more, `Show more (${number(page.total - offset)} left)`);
    return items[0];
  };
  const next = (limit) => get("grep", { ...asked, period: period ?? asked.period, offset, limit }, signal);
  const onclick = async () => {
    if (more.ariaDisabled) return;
    more.ariaDisabled = "true";
    try {
      const page = await next(PAGE);
      fill(trouble, failures(page.coverage));
      add(page)?.querySelector("a").focus();
      keep("hits", list.children.length);
    } catch (error) {
      if (!signal.aborted) fill(trouble, failure(error));
    }
    more.ariaDisabled = null;
  };
  const more = h("button.more", { type: "button", onclick });
  const wanted = Math.min(MOST, Math.max(PAGE, kept("hits") ?? 0));
  add(period || wanted > PAGE ? await next(wanted) : found);
  return [list, trouble, more];
}
