// A table's row is stored as `Label: 1; 2`, and its context ends `columns: A; B`. This takes one apart again.

const COLUMNS = "columns: ";
const FIGURE = /^[^\p{L}]*(?:\d|[—–-]\s*%?$)[^\p{L}]*(?:\p{L}{1,3}\b[^\p{L}]*)?$/u;

export const isFigure = (text) => FIGURE.test(text);

/** Its label and its cells, as offsets into `text`. Null if they do not pair up with the headings. */
export function readRow(text, context) {
  const at = context.lastIndexOf(COLUMNS);
  const headings = at < 0 ? null : context.slice(at + COLUMNS.length).split("; ");
  const cellsFrom = (start) =>
    text
      .slice(start)
      .split("; ")
      .map((cell) => ({ text: cell, start, end: (start += cell.length + 2) - 2 }));
  // A label may have a colon or a semicolon of its own, and a row may have no label.
  const starts = [...[...text.matchAll(/: /g)].map(({ index }) => index + 2), 0];
  const readings = starts.map(cellsFrom).filter((cells) => !headings || cells.length === headings.length);
  const cells = readings.find((own) => isFigure(own[0].text)) ?? readings[0];
  if (!cells) return null;
  const label = { start: 0, end: Math.max(0, cells[0].start - 2) };
  const [, corner = "", first] = (label.end && /^(.*): (.*)$/s.exec(headings?.[0] ?? "")) || [];
  cells.forEach((cell, n) => (cell.heading = (n === 0 && first) || (headings?.[n] ?? "")));
  return { label, corner, cells, about: at < 0 ? context : context.slice(0, at).replace(/ \| $/, "") };
}

/** A quote does not say that it is a row, so one with no headings must be all figures. */
export function quotedRow({ text, context }) {
  const isHeaded = context.includes(COLUMNS);
  const row = (isHeaded || (text.includes("; ") && text.length < 400)) && readRow(text, context);
  return row && (isHeaded || (row.cells.length > 1 && row.cells.slice(1).every((cell) => isFigure(cell.text)))) && row;
}
