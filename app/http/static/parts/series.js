// Figures: a chart, a table whose cells open their sources, and a file for spreadsheets.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { charts, nameOf, sourceOf, timeKeys, written } from "./charts.js";
import { pinTable } from "./pin.js";
import { listOf } from "./query.js";
import { quoteBlock, quoteLink } from "./quotes.js";
import { quotedRow } from "./rows.js";
import { inSteps, later } from "./states.js";

// Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell at one, and at a line break.
const FORMULA = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g;
const MOST_DECIMALS = 3;

/** Whether a line of a reply's text only lists the table's values, or spells out a row that one was read from. */
export function repeatsTable(line, { series, evidence }) {
  const quote = evidence.find(
    ({ n }) => line.endsWith(` [${n}]`) && series.some((point) => point.evidence.includes(n)),
  );
  return series.length > 0 && (/^Values(?: of .*?)?: /.test(line) || Boolean(quote && quotedRow(quote)));
}

/** `reply` has the series, evidence, result and coverage. `asked` are the parameters that gave it, if they are known. */
export function figures(reply, asked, signal) {
  const download = h("button.quiet", { type: "button", onclick: () => save(reply) }, "Download CSV");
  const foot = h(
    "div.foot",
    h("span.facts", "A value opens its source. The “i” shows its basis, and the values that lost."),
    pinTable(reply),
    download,
  );
  return h("section.stack.figures", { "aria-label": "Figures" }, charts(reply), table(reply, asked, signal), foot);
}

/** One scale and one number of decimals for all these values. They are exact where that is short. */
function rounding(values) {
  const sizes = values.map(Math.abs).filter(Boolean);
  const [least, most] = [Math.min(...sizes), Math.max(0, ...sizes)];
  const isWhole = (value) => Math.abs(value - Math.round(value)) < 1e-6;
  const exact = (scale, limit) =>
    [0, 1, 2, 3].find((digits) => digits <= limit && sizes.every((size) => isWhole((size / scale) * 10 ** digits)));
  for (const [scale, word] of [
    [1e9, "billions"],
    [1e6, "millions"],
  ]) {
    if (most >= scale && exact(scale, 2) !== undefined) return { scale, word, digits: exact(scale, 2) };
  }
  if (least >= 1e7 && most) return { scale: 1e6, word: "millions", digits: 1 };
  const enough = Math.min(12, Math.max(least < 10 ? 2 : 1, 1 - Math.floor(Math.log10(least))));
  return { scale: 1, word: "", digits: exact(1, MOST_DECIMALS) ?? enough };
}

/** A row for each time, and a column for each measure and subject. A cell has its points, and each point's text. */
export function pivot(series) {
  const keyOf = timeKeys(series);
  const measures = Map.groupBy(series, (point) => `${point.measure}\n${point.unit}`);
  const columns = [...measures.values()].flatMap((points) => {
    const { scale, word, digits } = rounding(points.map((point) => point.value));
    const format = new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
    return [...Map.groupBy(points, (point) => point.subject).values()].map((own) => ({
      subject: own[0].subject,
      measure: own[0].measure,
      unit: `${own[0].unit} ${word}`.trim(),
      byTime: Map.groupBy(own, keyOf),
      text: (point) => format.format(point.value / scale),
    }));
  });
  const rows = [...Map.groupBy(series, keyOf)].map(([key, points]) => ({
    key,
    isFiscal: points.every((point) => point.period === `FY${key}`),
    cells: columns.map((column) => column.byTime.get(key) ?? []),
  }));
  rows.sort((a, b) => a.key.localeCompare(b.key, "en", { numeric: true }));
  const isFiscal = rows.every((row) => row.isFiscal);
  return { columns, rows: rows.map(({ key, cells }) => ({ time: isFiscal ? `FY${key}` : key, cells })) };
}

function table(reply, asked, signal) {
  const { columns, rows } = pivot(reply.series);
  const detail = h("div", { "aria-live": "polite" });
  let opened = null;
  const explain = (point, button) => {
    opened?.setAttribute("aria-expanded", false);
    opened = opened === button ? null : button;
    opened?.setAttribute("aria-expanded", true);
    const onclick = () => {
      explain(point, button);
      button.focus();
    };
    const close = h("button.quiet", { type: "button", onclick }, "Close");
    fill(detail, opened && grounds(point, reply, asked, close, signal));
    if (opened) detail.firstChild.focus();
  };
  const value = (point, column) => {
    const [quote, text, name] = [sourceOf(point, reply), column.text(point), `${nameOf(point)}, ${point.period}`];
    const about = { type: "button", "aria-label": `About ${name}`, "aria-expanded": "false" };
    return h(
      "div.amount",
      point.basis && point.basis !== "reported" && h("span.tag.warn", point.basis),
      quote ? quoteLink("a", quote, { title: `${name}: open the source` }, text) : text,
      h("button.about", { ...about, onclick: ({ currentTarget }) => explain(point, currentTarget) }, "i"),
    );
  };
  const row = ({ time, cells }) =>
    h(
      "tr",
      h("th.fixed", { scope: "row" }, time),
      cells.map((points, n) =>
        h(
          "td.figure",
          points.length ? points.map((point) => value(point, columns[n])) : h("span.none", { title: "No value" }, "–"),
        ),
      ),
    );
  const head = columns.map(({ subject, measure, unit, byTime }) => {
    const isFiscal =
      !rows[0].time.startsWith("FY") && [...byTime.values()].some(([point]) => point.period.startsWith("FY"));
    const notes = [unit, isFiscal && "fiscal"].filter(Boolean).join(", ");
    return h(
      "th.figure",
      { scope: "col", dir: "auto" },
      subject && h("strong", subject),
      h("span", measure),
      h("small", notes),
    );
  });
  const body = h("tbody");
  return [
    h("div.table.pivot", h("table", h("thead", h("tr", h("td"), head)), body)),
    inSteps(body, rows, row, 60),
    detail,
  ];
}

function grounds(point, reply, asked, close, signal) {
  const quotes = reply.evidence.filter((quote) => point.evidence.includes(quote.n));
  const facts = [
    `Basis: ${point.basis ?? "reported"}.`,
    point.label && `Printed as “${point.label}”.`,
    point.end && (point.start === point.end ? `At ${point.end}.` : `From ${point.start} to ${point.end}.`),
  ];
  return h(
    "section.stack.grounds",
    { tabindex: -1, "aria-label": "What the value rests on" },
    h(
      "div.bar",
      h("h3", { dir: "auto" }, `${nameOf(point)}, ${point.period}: ${written(point.value, point.unit, 15)}`),
      close,
    ),
    h("p.facts", { dir: "auto" }, facts.filter(Boolean).join(" ")),
    quotes.map((quote) => quoteBlock(quote)),
    asked && later(signal, () => losers(point, asked, signal)),
  );
}

/** Asked for one cell at a time, since a reply holds only so many. */
async function losers(point, asked, signal) {
  const isOwn = listOf(asked.measure).includes(point.measure);
  const narrowed = {
    ...asked,
    ...(isOwn && { measure: point.measure, compute: null, above: null, below: null, step: null }),
    subject: point.subject || asked.subject,
    time: asked.by !== "document" && /^(FY)?\d{4}(-Q\d)?$/.test(point.period) ? point.period : asked.time,
    candidates: true,
  };
  const found = await get("figures", narrowed, signal);
  const lost = found.candidates.filter((other) => nameOf(other) === nameOf(point) && other.period === point.period);
  if (!lost.length) return h("p.facts", "No other value was read for this time.");
  const row = (other) => {
    const quote = sourceOf(other, found);
    return h(
      "tr",
      h("td.figure.fixed", quoteLink("a", quote, { title: quote.text }, written(other.value, other.unit))),
      h(
        "td",
        { dir: "auto" },
        other.label,
        other.basis !== "reported" && [" ", h("span.tag.warn", other.basis)],
        h(
          "div.facts",
          [quote.title, quote.page && `page ${quote.page}`, quote.context.split(" | ")[0]].filter(Boolean).join(", "),
        ),
      ),
    );
  };
  const body = h("tbody");
  return [
    h("h3", "Values that lost ", h("span.facts", String(lost.length))),
    h("table", body),
    inSteps(body, lost, row, 5),
  ];
}

/** With the byte-order mark that Excel needs, and an apostrophe before text that it would run as a formula. */
function save(reply) {
  const plain = new Intl.NumberFormat("en", { useGrouping: false, maximumSignificantDigits: 15 });
  const cell = (value) => {
    if (typeof value === "number") return plain.format(value);
    return `"${(value ?? "").replace(FORMULA, "$1'").replaceAll('"', '""')}"`;
  };
  const own = (point, ...fields) => fields.map((field) => point?.[field]);
  const line = (point, quote) => [
    ...own(point, "subject", "measure", "period", "date", "value", "unit"),
    ...own(quote, "source", "page", "text"),
    ...own(point, "start", "end", "basis", "label"),
  ];
  const head = "subject,measure,period,date,value,unit,source,page,text,start,end,basis,label";
  const lines = reply.series.map((point) => line(point, sourceOf(point, reply)).map(cell).join(","));
  const file = new Blob([`\ufeff${[head, ...lines].join("\r\n")}\r\n`], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  h("a", { href, download: "series.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
