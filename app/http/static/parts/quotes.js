// Source text, and the links that open its document.

import { h } from "../dom.js";
import { linkOver } from "../links.js";
import { pinQuote } from "./pin.js";
import { quotedRow } from "./rows.js";

/** Lets a link notice that its document has been edited since, without holding the text itself. */
export function checksum(text) {
  let sum = 0;
  for (const character of text) sum = (Math.imul(sum, 31) + character.codePointAt(0)) >>> 0;
  return sum.toString(36);
}

/** A link that opens a document over the present view. */
export function opener(spec, reader, attributes, ...children) {
  // The view may note further choices in the address after this link is made.
  const refresh = () => (element.href = linkOver(reader));
  const element = h(spec, { ...attributes, onfocus: refresh, onpointerdown: refresh, onclick: refresh }, children);
  refresh();
  return element;
}

export function quoteLink(spec, quote, attributes, ...children) {
  const at = `${quote.start}-${quote.end}`;
  const reader = { doc: quote.document, in: quote.period, at, page: quote.page, sum: checksum(quote.text) };
  return opener(spec, reader, attributes, children);
}

/** Any of `phrases` that it has are emphasised. */
export function quoteBlock(quote, phrases = []) {
  const row = quotedRow(quote);
  const shown = (text) => emphasised(text, phrases);
  const context = row ? row.about.replaceAll(" | ", " · ") : quote.context;
  const cell = ({ heading, text }) => h("div", h("dt", heading.replace(/^–$/, "")), h("dd", shown(text)));
  const label = row && quote.text.slice(0, row.label.end);
  return h(
    "figure.quote",
    h(
      "blockquote",
      { dir: "auto" },
      row ? [label && h("p.row-label", shown(label)), h("dl.cells", row.cells.map(cell))] : shown(quote.text),
    ),
    h(
      "figcaption",
      h("span.period", quote.period),
      quote.version && h("span", `version ${quote.version}`),
      quote.date && quote.date !== quote.period && h("time", quote.date),
      quoteLink("a", quote, { dir: "auto" }, quote.title || quote.source, quote.page && `, page ${quote.page}`),
      quote.superseded && h("span.tag.warn", "superseded"),
      quote.forecast && h("span.tag", "forecast"),
      pinQuote(quote),
      context && h("span.context", { dir: "auto" }, context),
    ),
  );
}

function emphasised(text, phrases) {
  if (!phrases.length) return text;
  // Chinese has no spaces, so only cased letters and digits can go on with a word.
  const [letter, longestFirst] = ["[\\p{Ll}\\p{Lu}\\d]", phrases.toSorted((a, b) => b.length - a.length)];
  const edge = `(?:(?<!${letter})|(?!${letter}))`;
  const pattern = new RegExp(`${edge}(${longestFirst.map(patternOf).join("|")})${edge}`, "u");
  return text.split(pattern).map((piece, at) => (at % 2 ? h("strong.hit", piece) : piece));
}

/** A regular expression for these very words, with any white space between them. */
export const patternOf = (words) =>
  words
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/\s+/g, "\\s+")
    .replace(/['’]/g, "['’]");
