// The graph around one entity, a period at a time.

import { get } from "../api.js";
import { fill, h, svg } from "../dom.js";
import { place, remember } from "../links.js";
import { failures } from "../parts/coverage.js";
import { controls, entityLink, mostMentioned, suggested } from "../parts/fields.js";
import { quoteBlock } from "../parts/quotes.js";
import { empty, heading, load } from "../parts/states.js";

// Neighbours sit in two arcs. These are the rows, in the order in which they are filled.
const ROWS = [4, 2, 6, 0, 8, 3, 5, 1, 7];
const SEATS = ROWS.flatMap((row) =>
  [1, -1].map((side) => ({ side, x: 50 + side * (22 - 0.5 * (row - 4) ** 2), y: 6 + 11 * row })),
);
const CENTRE = { x: 50, y: 50 };
const EDGES = 40;
const SLIDING_MILLISECONDS = 60;

export function graphView({ values, signal, periods }) {
  const placeholder = "A company, person, product or topic";
  const name = h("input", { type: "search", name: "name", value: values.name, placeholder });
  const field = h("label.field.grow", "Name", suggested(name, "names", signal));
  const wanted = values.id ?? values.name;
  const read = () => ({
    name: name.value.trim(),
    id: name.value === values.name && values.id,
    period: place().values.period,
  });
  return h(
    "div.stack",
    heading("Graph", "What a name is spoken of with. Slide through the periods to see its neighbours come and go."),
    controls("graph", read, "Show", field),
    wanted ? explorer(wanted, values, periods, signal) : mostMentioned("graph", signal),
  );
}

function explorer(name, values, periods, leaving) {
  // A link may name a year or a range, which gets a stop of its own. The stop after the last is all periods together.
  const stops = !values.period || periods.includes(values.period) ? periods : [...periods, values.period];
  const start = values.period ? stops.indexOf(values.period) : stops.length;
  const slider = h("input", { type: "range", min: 0, max: stops.length, value: start, "aria-label": "Period" });
  const caption = h("output");
  const stage = h("div.stack.stage");
  const seated = new Map();
  let sliding = new AbortController();
  let chosen = values.with;
  let timer;
  leaving.addEventListener("abort", () => sliding.abort());

  const around = (period, signal) => get("neighbourhood", { name, period, limit: EDGES }, signal);
  const onChoose = (id) => remember({ with: (chosen = id) });
  const label = () => fill(caption, (slider.ariaValueText = stops[slider.value] ?? "All periods"));
  function draw() {
    if (leaving.aborted) return;
    sliding.abort();
    sliding = new AbortController();
    const { signal } = sliding;
    const period = stops[slider.value];
    const previous = periods.includes(period) && periods[slider.value - 1];
    const make = async () => {
      // If the period before cannot be asked, nothing is marked as new.
      const [now, before] = await Promise.all([
        around(period, signal),
        previous && around(previous, signal).catch(() => null),
      ]);
      return [failures(now.coverage), drawn(now, before, { period, previous, seated, chosen, onChoose })];
    };
    load(stage, signal, make, true);
  }
  slider.addEventListener("input", () => {
    label();
    clearTimeout(timer);
    timer = setTimeout(draw, SLIDING_MILLISECONDS);
  });
  slider.addEventListener("change", () => remember({ period: stops[slider.value] }));
  label();
  draw();
  const ends = h("div.ends", h("span", periods[0]), h("span", "All"));
  return h("section.card.stack", h("div.slider", caption, h("div", slider, ends)), stage);
}

/** The edges that touch the entity itself, strongest first, each with the entity at its other end. */
function spokes({ entity, edges }) {
  return edges
    .filter((edge) => (edge.source.id === entity.id) !== (edge.target.id === entity.id))
    .map((edge) => ({ ...edge, other: edge.source.id === entity.id ? edge.target : edge.source }))
    .sort((a, b) => b.weight - a.weight);
}

/** A neighbour keeps its seat from one period to the next, so that the eye sees only what changed. */
function seat(neighbours, seated) {
  const ids = neighbours.map((spoke) => spoke.other.id);
  for (const id of seated.keys()) if (!ids.includes(id)) seated.delete(id);
  const free = SEATS.filter((one) => ![...seated.values()].includes(one));
  for (const id of ids) if (!seated.has(id)) seated.set(id, free.shift());
}

/** A document's "we" and "the company" are taken for its subject, which the quote then need not name. */
function aboutWe({ subject, text }, ends) {
  const has = (whole, part) => whole.toLowerCase().includes(part.toLowerCase());
  const end = subject && ends.find(({ name }) => has(name, subject) || has(subject, name));
  const [word] = /\b(?:[Ww]e|[Oo]urs?|us|[Tt]he [Cc]ompany)\b|我们|本?公司/.exec(text) ?? [];
  if (!end || !word || has(text, end.name) || has(text, subject)) return null;
  return h("p.facts", `This rests on “${word}”, which is taken to mean ${end.name}, the subject of the document.`);
}

function drawn(now, before, { period, previous, seated, chosen, onChoose }) {
  const { entity } = now;
  const neighbours = spokes(now).slice(0, SEATS.length);
  if (!neighbours.length)
    return empty(`${entity.name} has no neighbours${period ? ` in ${period}` : ""}`, "Try another period.");
  seat(neighbours, seated);
  const known = before && new Set(spokes(before).map((spoke) => spoke.other.id));
  const isNew = (spoke) => known && !known.has(spoke.other.id);

  const lines = neighbours.map((spoke) => {
    const to = seated.get(spoke.other.id);
    const bend = (CENTRE.x + to.x) / 2;
    const d = `M${CENTRE.x} ${CENTRE.y}C${bend} ${CENTRE.y} ${bend} ${to.y} ${to.x} ${to.y}`;
    return svg("path.spoke", { d, "stroke-width": 1 + 4 * (spoke.weight / neighbours[0].weight || 0) });
  });
  const between = now.edges.map(({ source, target }) => {
    const [from, to] = [seated.get(source.id), seated.get(target.id)];
    return from && to && svg("path.between", { d: `M${from.x} ${from.y}Q50 ${(from.y + to.y) / 2} ${to.x} ${to.y}` });
  });
  const detail = h("div.stack.relation", { "aria-live": "polite" });
  const show = (at) => {
    const { other, evidence } = neighbours[at];
    nodes.forEach((node, n) => node.setAttribute("aria-pressed", n === at));
    lines.forEach((line, n) => line.classList.toggle("chosen", n === at));
    fill(
      detail,
      h("h2", { dir: "auto" }, `${entity.name} and ${other.name}`),
      evidence.map((quote) => [quoteBlock(quote), aboutWe(quote, [entity, other])]),
      h(
        "div.chips",
        h("a.chip", { href: entityLink("graph", other, { period }) }, `Centre on ${other.name}`),
        h("a.chip", { href: entityLink("timeline", other) }, "Its timeline"),
      ),
    );
  };
  const nodes = neighbours.map((spoke, at) => {
    const { side, x, y } = seated.get(spoke.other.id);
    const onclick = () => {
      show(at);
      onChoose(spoke.other.id);
    };
    const title = spoke.other.name + (isNew(spoke) ? " (new)" : "");
    const spec = `button.node.${side > 0 ? "right" : "left"}.${isNew(spoke) ? "new" : ""}`;
    return h(spec, { type: "button", "--x": x, "--y": y, title, "aria-label": title, onclick }, spoke.other.name);
  });
  show(
    Math.max(
      0,
      neighbours.findIndex((spoke) => spoke.other.id === chosen),
    ),
  );

  const web = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    between,
    lines,
  );
  const hub = h("a.node.hub", { href: entityLink("timeline", entity), "--x": CENTRE.x, "--y": CENTRE.y }, entity.name);
  const key = h(
    "ul.key",
    h("li", "A thicker line is a stronger relation"),
    between.some(Boolean) && h("li", h("span.swatch.dashes"), "Two neighbours that are related too"),
    neighbours.some(isNew) && h("li", h("span.swatch.new"), `Not among its closest in ${previous}`),
  );
  return h("div.network", h("div.stack", h("div.web", web, hub, nodes), key), detail);
}
