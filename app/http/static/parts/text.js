// A document's text, with its headings, tables and pages set out, and some stretches of it marked.

import { h } from "../dom.js";
import { isFigure, readRow } from "./rows.js";

// Laying out a whole book would freeze the page, so text comes in stretches. Sizes are in UTF-16 units.
const STRETCH = 30_000;
const LONGEST_PART = 10_000;
// Between two blocks: the header of a table, or the name of a group of rows.
const LONGEST_ASIDE = 600;

/** The server counts code points, and JavaScript UTF-16 units, of which an emoji has two. */
export function counting(text) {
  const wide = Array.from(text.matchAll(/[\u{10000}-\u{10ffff}]/gu), ({ index }) => index);
  const countWhile = (holds) => {
    let [low, high] = [0, wide.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (holds(middle)) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return {
    toUnits: (points) => points + countWhile((n) => wide[n] - n < points),
    toPoints: (units) => units - countWhile((n) => wide[n] < units),
  };
}

/** The whole text as runs of prose, headings and tables, none of which crosses a page. */
export function partsOf(text, blocks) {
  const parts = [];
  let [taken, previousEnd, page] = [0, 0, null];
  const proseUntil = (end) => {
    while (taken < end) {
      let cut = end - taken > LONGEST_PART ? text.lastIndexOf("\n", taken + LONGEST_PART) + 1 : end;
      if (cut <= taken) cut = taken + LONGEST_PART + (text.codePointAt(taken + LONGEST_PART - 1) > 0xffff);
      if (text.slice(taken, cut).trim()) parts.push({ kind: "prose", start: taken, end: cut, page });
      taken = cut;
    }
  };
  for (const { kind, start, end, context, page: own } of blocks) {
    const from = kind === "row" && start - previousEnd <= LONGEST_ASIDE ? previousEnd : start;
    if (kind !== "prose" || own !== page) proseUntil(from);
    page = own;
    if (kind === "heading") parts.push({ kind, start, end, page });
    if (kind === "row") {
      const row = { start, end, ...readRow(text.slice(start, end), context) };
      const last = parts.at(-1);
      const goesOn = last?.rows && last.end === from && last.page === page && end - last.start < STRETCH;
      if (!(goesOn && fits(row, last.rows))) parts.push({ kind: "table", start: from, page, rows: [] });
      const asides = text.slice(from, start).matchAll(/\S.*/g);
      const lines = Array.from(asides, (line) => ({
        start: from + line.index,
        end: from + line.index + line[0].length,
      }));
      parts.at(-1).rows.push(...lines.map((line) => ({ ...line, isAside: true })), row);
      parts.at(-1).end = end;
    }
    if (kind !== "prose") taken = end;
    previousEnd = end;
  }
  proseUntil(text.length);
  return parts;
}

/** A row whose headings are all new begins another table. */
function fits({ cells }, rows) {
  const above = rows.findLast((row) => row.cells)?.cells;
  return !cells || !above || cells.some((cell) => above.some((other) => other.heading === cell.heading));
}

/** The stretch around `offset`. Each of `marks` has a `start`, an `end` and the `attributes` of its element. */
export function drawText(text, parts, offset, marks) {
  const marked = (start, end, plain = (words) => words) => {
    const pieces = [];
    for (const mark of marks.toSorted((a, b) => a.start - b.start)) {
      const [from, to] = [Math.max(start, mark.start), Math.min(end, mark.end)];
      if (from >= to) continue;
      pieces.push(plain(text.slice(start, from)), h("mark", { ...mark.attributes }, text.slice(from, to)));
      start = to;
    }
    return [pieces, plain(text.slice(start, end))];
  };
  const draw = (part, n) => {
    const whole = text.slice(part.start, part.end);
    const [start, end] = [part.start + /^\n*/.exec(whole)[0].length, part.start + whole.trimEnd().length];
    const attributes = { dir: "auto", "data-start": part.start, "data-end": part.end };
    const opensPage = part.page && part.page !== parts[n - 1]?.page;
    return [
      opensPage && h("p.turn", `Page ${part.page}`),
      part.rows
        ? h("div.table", { ...attributes, tabindex: 0 }, table(text, part.rows, marked))
        : h(part.kind === "heading" ? "h3" : "div.text", attributes, marked(start, end, spaced)),
    ];
  };
  const between = (first, after) => parts.slice(first, after).map((part, n) => draw(part, first + n));
  const earlier = (after) => {
    const first = parts.findIndex((part) => part.end > (parts[after]?.start ?? 0) - STRETCH);
    return [first > 0 && expander("Show earlier text", () => earlier(first)), between(first, after)];
  };
  const onward = (first) => {
    const after = parts.findLastIndex((part) => part.start < (parts[first]?.end ?? 0) + STRETCH) + 1;
    return [between(first, after), after < parts.length && expander("Show more text", () => onward(after))];
  };
  const here = Math.max(
    0,
    parts.findLastIndex((part) => part.start <= offset),
  );
  return h("div.sheet", earlier(here), onward(here));
}

/** Where a whole paragraph stands on each line, as in a transcript, a little space sets them apart. */
const spaced = (text) => text.split(/(?<=[^\n]{120}\n)(?!\n)/).map((piece, at) => [at > 0 && h("span.break"), piece]);

function expander(label, make) {
  const onclick = ({ target }) => {
    target.closest(".reading").focus();
    target.replaceWith(...h("div", make()).childNodes);
  };
  return h("button.more", { type: "button", onclick }, label);
}

/** Empty cells are not stored, so each cell finds its column by its heading. */
function columnsOf(rows) {
  const columns = [];
  for (const { cells } of rows.toSorted((a, b) => b.cells.length - a.cells.length)) {
    let next = 0;
    for (const cell of cells) {
      let at = columns.findIndex((column, n) => n >= next && column.heading === cell.heading);
      if (at < 0) columns.splice((at = next), 0, { heading: cell.heading, isFigure: isFigure(cell.text) });
      cell.column = columns[at];
      next = at + 1;
    }
  }
  return columns;
}

function table(text, rows, marked) {
  const data = rows.filter((row) => row.cells);
  const columns = columnsOf(data);
  const corner = data.find((row) => row.corner)?.corner;
  const headings = `${corner} ${columns.map((column) => column.heading).join(" ")}`;
  // A line of the header is left with what the columns' headings do not say, such as the unit.
  const trimmed = (row) => {
    if (!row.isAside || marked(row.start, row.end)[0].length) return row;
    const cells = text.slice(row.start, row.end).split("; ");
    const said = cells.findLastIndex((cell) => cell.split(" ").some((word) => !headings.includes(word)));
    return said < 0 ? [] : { ...row, end: row.start + cells.slice(0, said + 1).join("; ").length };
  };
  const aligned = (tag, column) => `${tag}.${column.isFigure ? "figure" : ""}`;
  const line = ({ start, end, label, cells }) => {
    if (!cells) return h("tr.group", h("td", { colspan: columns.length + 1 }, marked(start, end)));
    const within = (piece) => piece && marked(start + piece.start, start + piece.end);
    const own = columns.map((column) => h(aligned("td", column), within(cells.find((cell) => cell.column === column))));
    return h("tr", h("th", { scope: "row" }, within(label)), own);
  };
  const head = columns.map((column) => h(aligned("th", column), { scope: "col" }, column.heading.replace(/^–$/, "")));
  return h(
    "table",
    columns.some((column) => column.heading) && h("thead", h("tr", h("th", corner), head)),
    h("tbody", rows.flatMap(trimmed).map(line)),
  );
}
