// Source text, and the links that open its document.

import { h } from "../dom.js";
import { linkOver } from "../links.js";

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

export function quoteBlock(quote) {
  return h(
    "figure.quote",
    h("blockquote", { dir: "auto" }, quote.text),
    h(
      "figcaption",
      h("span.period", quote.period),
      quote.version && h("span", `version ${quote.version}`),
      quote.date && quote.date !== quote.period && h("time", quote.date),
      quoteLink("a", quote, { dir: "auto" }, quote.title || quote.source, quote.page && `, page ${quote.page}`),
      quote.superseded && h("span.tag.warn", "superseded"),
      quote.forecast && h("span.tag", "forecast"),
      quote.context && h("span.context", { dir: "auto", title: quote.context }, quote.context),
    ),
  );
}
