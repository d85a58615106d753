// An answer's figures: a chart whose points open their sources, a table, and a file for spreadsheets.

import { counted, h, svg } from "../dom.js";
import { axis } from "./coverage.js";
import { cited } from "./prose.js";
import { quoteLink } from "./quotes.js";

const COLOURS = 6;
const MOST_LABELLED = 6;
// Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell at one, and at a line break.
const FORMULA = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g;

/** Figures in different units share no scale, so each unit has a chart of its own. */
export function figures(answer) {
  const charts = [...grouped(answer.series, (point) => point.unit).values()].map((points) => {
    const lines = grouped(points, nameOf);
    if (points.length < 2) return null;
    return lines.size === points.length ? bars(points, answer) : plot(lines, answer);
  });
  const download = h("button.quiet", { type: "button", onclick: () => save(answer) }, "Download CSV");
  return h("section.stack.figures", { "aria-label": "Figures" }, charts, h("div.foot", table(answer), download));
}

const nameOf = (point) => [point.subject, point.measure].filter(Boolean).join(", ");

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return groups;
}

function written(value, unit, digits = 6) {
  const size = { notation: Math.abs(value) >= 1e6 ? "compact" : "standard", maximumSignificantDigits: digits };
  if (Intl.supportedValuesOf("currency").includes(unit))
    return value.toLocaleString("en", { ...size, style: "currency", currency: unit });
  return value.toLocaleString("en", size) + (unit && unit !== "%" ? ` ${unit}` : unit);
}

const sourceOf = (point, { evidence }) => evidence.find((quote) => quote.n === point.evidence[0]);

/** A point's mark, which opens the sentence that states it. */
function mark(spec, point, answer, attributes, ...children) {
  const { result } = answer;
  const isResult =
    ["highest", "lowest"].includes(result?.kind) &&
    ["value", "subject", "period"].every((field) => (result[field] ?? point[field]) === point[field]);
  const label = `${nameOf(point)}, ${point.date}: ${written(point.value, point.unit)}`;
  const all = { ...attributes, title: label, "aria-label": label };
  const classes = `${spec}.${isResult ? "chosen" : ""}`;
  const quote = sourceOf(point, answer);
  return quote ? quoteLink(`a.${classes}`, quote, all, children) : h(`span.${classes}`, all, children);
}

/** One figure for each subject, the highest first. */
function bars(points, answer) {
  const values = points.map((point) => point.value);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const share = (value) => value / (high - low || 1);
  const oneMeasure = points.every((point) => point.measure === points[0].measure);
  const oneTime = points.every((point) => point.period === points[0].period);
  const row = (point) => {
    const name = [(oneMeasure && point.subject) || nameOf(point), !oneTime && point.period].filter(Boolean);
    const length = { "--x": share(Math.min(0, point.value) - low), "--share": share(Math.abs(point.value)) };
    const cells = [h("span", { dir: "auto" }, name.join(", ")), h("span.length", h("span", length))];
    return mark("measured", point, answer, {}, cells, h("span.counts", written(point.value, point.unit)));
  };
  return h("div.ranking", points.toSorted((a, b) => b.value - a.value).map(row));
}

function plot(lines, answer) {
  const points = [...lines.values()].flat();
  const { unit } = points[0];
  const byDate = [...lines.values()].some((line) => grouped(line, (point) => point.period).size < line.length);
  const timeOf = (point) => (byDate ? point.date : point.period);
  const times = byDate ? dates(points) : periods(points, answer.coverage);
  const ticks = scale(points.map((point) => point.value));
  const height = (value) => (value - ticks[0]) / (ticks.at(-1) - ticks[0]);
  const placed = (point) => {
    const column = times.indexOf(timeOf(point));
    return { point, column, x: (column + 0.5) / times.length, y: height(point.value) };
  };

  const labelled = lines.size === 1 && times.length <= MOST_LABELLED;
  const drawn = [...lines.values()].map((line, n) => {
    const stops = line.map(placed).sort((a, b) => a.column - b.column);
    const joins = stops.slice(1).map((to, at) => {
      const from = stops[at];
      const ends = { x1: from.x, y1: 1 - from.y, x2: to.x, y2: 1 - to.y };
      return svg(`line.${!byDate && to.column > from.column + 1 ? "gap" : ""}`, ends);
    });
    const marks = stops.map(({ point, x, y }) =>
      mark("point", point, answer, { "--x": x, "--y": y, "data-value": written(point.value, unit, 4) }),
    );
    const strokes = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" }, joins);
    return h(`div.trace.colour${n % COLOURS}`, strokes, marks);
  });
  const levels = ticks.map((tick) => h("span.level", { "--y": height(tick) }, h("span", written(tick, unit))));
  const key = [...lines.keys()].map((name, n) => h("li", h(`span.swatch.colour${n % COLOURS}`), name));
  const hasGaps = drawn.some((trace) => trace.querySelector(".gap"));
  return h(
    "div",
    h("ul.key", key, hasGaps && h("li", h("span.swatch.dashes"), "Passes a period with no figure")),
    h(
      `div.graph.${labelled ? "labelled" : ""}`,
      { "--columns": times.length },
      h("div.area", h("div", { "aria-hidden": "true" }, levels), drawn),
      axis(times, MOST_LABELLED),
    ),
  );
}

const dates = (points) => [...new Set(points.map((point) => point.date))].sort();

/** A period in between that gave no figure keeps its column. */
function periods(points, { searched, not_indexed, failed }) {
  const own = points.map((point) => point.period).sort();
  // Years have no columns for the quarters in which their reports are kept.
  const others = [...searched, ...not_indexed, ...failed.map((one) => one.period)];
  const all = new Set([...own, ...others.filter((period) => period.length === own[0].length)]);
  return [...all].filter((period) => own[0] <= period && period <= own.at(-1)).sort();
}

/** A few round values, from at or below the lowest to at or above the highest. */
function scale(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(rough))).find((size) => size >= rough);
  const first = Math.floor(low / step) - (low === high);
  const count = Math.ceil(high / step) + (low === high) - first;
  return Array.from({ length: count + 1 }, (_, n) => (first + n) * step);
}

function table({ series, evidence }) {
  const row = (point) =>
    h(
      "tr",
      h("td.fixed", point.date),
      h("td", { dir: "auto" }, nameOf(point)),
      h("td.figure.fixed", written(point.value, point.unit)),
      h("td.figure", cited(point.evidence.map((n) => `[${n}]`).join(""), evidence)),
    );
  const head = h("tr", h("th", "Date"), h("th", "Measure"), h("th.figure", "Value"), h("th.figure", "Source"));
  return h(
    "details",
    h("summary.facts", `${counted(series.length, "figure")} as a table`),
    h("div.table", h("table", h("thead", head), h("tbody", series.map(row)))),
  );
}

/** With the byte-order mark that Excel needs, and an apostrophe before text that it would run as a formula. */
function save(answer) {
  const cell = (value) =>
    typeof value === "string" ? `"${value.replace(FORMULA, "$1'").replaceAll('"', '""')}"` : (value ?? "");
  const own = ["subject", "measure", "period", "date", "value", "unit"];
  const quoted = ["source", "page", "text"];
  const rows = answer.series.map((point) => [
    ...own.map((field) => point[field]),
    ...quoted.map((field) => sourceOf(point, answer)?.[field]),
  ]);
  const lines = [[...own, ...quoted], ...rows].map((row) => `${row.map(cell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  h("a", { href, download: "series.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
