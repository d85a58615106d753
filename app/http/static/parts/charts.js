// Figures as lines through time, or as bars where each subject has one. Each point opens its source.

import { fill, h, svg } from "../dom.js";
import { axis } from "./coverage.js";
import { quoteLink } from "./quotes.js";

const COLOURS = 10;
const MOST_LABELLED = 6;
const MOST_TIMES = 400;

/** Figures share a chart only if they can share a scale: an amount for each share would lie flat beside sales. */
export function charts(reply) {
  const measures = [...Map.groupBy(reply.series, (point) => `${point.measure}\n${point.unit}`).values()];
  const scaleOf = (points) => `${points[0].unit} ${points.some((point) => Math.abs(point.value) >= 1e5)}`;
  return [...Map.groupBy(measures, scaleOf).values()].map((alike) => {
    const points = alike.flat();
    const lines = Map.groupBy(points, nameOf);
    if (points.length < 2) return null;
    return lines.size === points.length ? bars(points, reply) : plot(lines, reply);
  });
}

const unprefixed = (point) => point.period.replace(/^FY/, "");

/** What places a point in time: its period, fiscal or not; or its date, where a period has several of one series. */
export function timeKeys(points) {
  const places = new Set(points.map((point) => `${nameOf(point)}\n${point.unit}\n${unprefixed(point)}`));
  return places.size < points.length ? (point) => point.date : unprefixed;
}

export const nameOf = (point) => [point.subject, point.measure].filter(Boolean).join(", ");

export function written(value, unit, digits = 6) {
  const size = {
    notation: Math.abs(value) >= 1e6 && digits <= 6 ? "compact" : "standard",
    maximumSignificantDigits: digits,
  };
  if (Intl.supportedValuesOf("currency").includes(unit))
    return value.toLocaleString("en", { ...size, style: "currency", currency: unit });
  return value.toLocaleString("en", size) + (unit && unit !== "%" ? ` ${unit}` : unit);
}

export const sourceOf = (point, { evidence }) => evidence.find((quote) => quote.n === point.evidence[0]);

/** A point's mark, which opens the sentence that states it. */
function mark(spec, point, reply, attributes, ...children) {
  const { result } = reply;
  const isResult =
    ["highest", "lowest"].includes(result?.kind) &&
    ["value", "subject", "period"].every((field) => (result[field] ?? point[field]) === point[field]);
  const label = `${nameOf(point)}, ${point.period}: ${written(point.value, point.unit)}`;
  // The table has the same links, for the keyboard.
  const all = { ...attributes, tabindex: -1, title: label, "aria-label": label };
  const classes = `${spec}.${isResult ? "chosen" : ""}`;
  const quote = sourceOf(point, reply);
  return quote ? quoteLink(`a.${classes}`, quote, all, children) : h(`span.${classes}`, all, children);
}

/** One figure for each subject, the highest first. */
function bars(points, reply) {
  const values = points.map((point) => point.value);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const share = (value) => value / (high - low || 1);
  const oneMeasure = points.every((point) => point.measure === points[0].measure);
  const oneTime = points.every((point) => unprefixed(point) === unprefixed(points[0]));
  const row = (point) => {
    const name = [(oneMeasure && point.subject) || nameOf(point), !oneTime && point.period].filter(Boolean);
    const length = { "--x": share(Math.min(0, point.value) - low), "--share": share(Math.abs(point.value)) };
    const cells = [h("span", { dir: "auto" }, name.join(", ")), h("span.length", h("span", length))];
    return mark("measured", point, reply, {}, cells, h("span.counts", written(point.value, point.unit)));
  };
  return h("div.ranking", points.toSorted((a, b) => b.value - a.value).map(row));
}

/** Its key hides a line, and the rest then fill the scale. */
function plot(lines, reply) {
  const boxes = [...lines].map(() => h("input", { type: "checkbox", checked: true, hidden: lines.size < 2 }));
  const key = [...lines.keys()].map((name, n) =>
    h("li", h("label.flag", boxes[n], h(`span.swatch.colour${n % COLOURS}`), name)),
  );
  const gaps = h("li", h("span.swatch.dashes"), "Passes a period with no figure");
  const area = h("div");
  const onchange = () => {
    const shown = [...lines.values()].map((line, n) => (boxes[n].checked ? line : []));
    gaps.hidden = !fill(area, shown.flat().length > 0 && graph(shown, reply)).querySelector(".gap");
  };
  onchange();
  return h("div", h("ul.key", { onchange }, key, gaps), area);
}

function graph(lines, reply) {
  const points = lines.flat();
  const { unit } = points[0];
  const timeOf = timeKeys(points);
  const byDate = timeOf !== unprefixed;
  const own = [...new Set(points.map(timeOf))].sort();
  const times = byDate ? own : withGaps(own);
  const prefix = !byDate && points.every((point) => point.period.startsWith("FY")) ? "FY" : "";
  const ticks = scale(points.map((point) => point.value));
  const height = (value) => (value - ticks[0]) / (ticks.at(-1) - ticks[0]);
  const placed = (point) => {
    const column = times.indexOf(timeOf(point));
    return { point, column, x: (column + 0.5) / times.length, y: height(point.value) };
  };

  const labelled = lines.filter((line) => line.length).length === 1 && times.length <= MOST_LABELLED;
  const drawn = lines.map((line, n) => {
    const stops = line.map(placed).sort((a, b) => a.column - b.column);
    const joins = stops.slice(1).map((to, at) => {
      const from = stops[at];
      const ends = { x1: from.x, y1: 1 - from.y, x2: to.x, y2: 1 - to.y };
      return svg(`line.${!byDate && to.column > from.column + 1 ? "gap" : ""}`, ends);
    });
    const marks = stops.map(({ point, x, y }) =>
      mark("point", point, reply, { "--x": x, "--y": y, "data-value": written(point.value, unit, 4) }),
    );
    const strokes = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, joins);
    return h(`div.trace.colour${n % COLOURS}`, strokes, marks);
  });
  const levels = ticks.map((tick) => h("span.level", { "--y": height(tick) }, h("span", written(tick, unit))));
  return h(
    `div.graph.${labelled ? "labelled" : ""}`,
    { "--columns": times.length },
    h("div.area", h("div", { "aria-hidden": "true" }, levels), drawn),
    axis(
      times.map((time) => prefix + time),
      MOST_LABELLED,
    ),
  );
}

/** A year, quarter or month in between that gave no figure keeps its column. */
function withGaps(times) {
  const grains = [
    [/^(\d{4})$/, 1, () => ""],
    [/^(\d{4})-Q(\d)$/, 4, (n) => `-Q${n}`],
    [/^(\d{4})-(\d\d)$/, 12, (n) => `-${String(n).padStart(2, "0")}`],
  ];
  const [pattern, inYear, suffix] = grains.find(([own]) => times.every((time) => own.test(time))) ?? [];
  if (!pattern) return times;
  const [first, last] = [times[0], times.at(-1)].map((time) => {
    const [, year, part = 1] = pattern.exec(time);
    return year * inYear + (part - 1);
  });
  const label = (n) => Math.floor(n / inYear) + suffix((n % inYear) + 1);
  return last - first > MOST_TIMES ? times : Array.from({ length: last - first + 1 }, (_, n) => label(first + n));
}

/** A few round values, from at or below the lowest to at or above the highest. */
function scale(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = (high - low || Math.abs(high) || 1) / 5;
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.floor(low / step) - (low === high);
  const count = Math.ceil(high / step) + (low === high) - first;
  return Array.from({ length: count + 1 }, (_, n) => (first + n) * step);
}
