// An answer's text, set out by its own indents and dates, or by a model's Markdown. Only citations become links.

import { h } from "../dom.js";
import { quoteLink } from "./quotes.js";
import { changeTag, marked } from "./wording.js";

const CITATION = /(\[\^?\d+(?:, ?\d+)*\])/;
// "2024-Q1: text", or "Earlier, now superseded, 2024-04-25, Norvik: text". Saved answers may hold "(dated …)".
const DATED =
  /^(Earlier, now superseded, )?((?:FY)?\d{4}(?:-[QHW]?\d+)*)(?: \(dated ([\d-]+)\))?(?:, ([^:]{1,200}))?: (.*)$/s;
// "Reworded (Refunds): old [1] → new [2]".
const EDIT = /^(Added|Removed|Reworded)(?: \((.*?)\))?: (.*?\[(\d+)\](?: → .*\[(\d+)\])?)$/s;

const EMPHASIS = /`([^`]+)`|\*\*(\S.*?)\*\*(?!\*)|(?<![\w*])\*([^\s*](?:[^*]*[^\s*])?)\*(?![\w*])|\b(__?)(\S.*?)\4\b/s;
const HEADING = /^#{1,6} +(.*)/;
const ITEM = /^([-*+•]|\d{1,3}[.)]) +(.*)/;
// Rules and fences; and a brief's footnotes, for which the citations are links.
const RULE = /^(?:\[\^\d+\]:.*|```\w*|[-*_]{3,}|\|?(?: *:?-+:? *\|)+(?: *:?-+:?)?)$/;

/** Quotes are verbatim, so their asterisks are read as Markdown only in text that a model may have written. */
export function prose(text, evidence, isMarkdown) {
  const inline = (words) => (isMarkdown ? emphasised(disguised(words), evidence) : cited(words, evidence));
  const paragraph = (...children) => h("p", { dir: "auto" }, children);
  const lines = text
    .split("\n")
    .map((line) => ({ indent: line.search(/\S/), words: line.trim() }))
    .filter(({ words }) => words && !(isMarkdown && RULE.test(words)));
  let datedIndent = Infinity;
  let table = null;

  function markdown({ indent, words }) {
    if (/^\|.*\|$/.test(words)) {
      const cells = disguised(words).slice(1, -1).split("|");
      const row = h(
        "tr",
        cells.map((cell) => h(table ? "td" : "th", inline(cell.trim()))),
      );
      if (!table) return h("div.table", (table = h("table", row)));
      table.append(row);
      return [];
    }
    table = null;
    const [, title] = HEADING.exec(words) ?? [];
    if (title) return h("h3", { dir: "auto" }, inline(title));
    const [, mark, item] = ITEM.exec(words) ?? [];
    const bullet = mark && h("span", /\d/.test(mark) ? mark : "•");
    return mark && h("div.item", { "--depth": Math.min(indent >> 1, 3) }, bullet, paragraph(inline(item)));
  }

  function plain({ indent, words }, next) {
    const [, superseded, date, day, label, rest] = DATED.exec(words) ?? [];
    if (date) {
      datedIndent = indent;
      const stamp = h("span.stamp", h("span.period", date), day && h("time", day));
      const about = [superseded && [h("span.tag.warn", "superseded"), " "], label && h("span.who", `${label}: `)];
      return h("div.dated", stamp, paragraph(about, inline(rest)));
    }
    const [, change, section, said, ...numbers] = (indent > 0 && EDIT.exec(words)) || [];
    if (change) {
      const [before, after] = numbers.map((n) => evidence.find((quote) => quote.n === +n));
      const text =
        before && after ? [marked(before.text, after.text), " ", [before, after].map(citation)] : inline(said);
      return h("div.dated", changeTag(change.toLowerCase()), paragraph(section && h("span.who", `${section}: `), text));
    }
    if (indent > datedIndent) return h("div.dated", paragraph(inline(words)));
    datedIndent = Infinity;
    return h(next?.indent > indent && !CITATION.test(words) ? "h3" : "p", { dir: "auto" }, inline(words));
  }

  return h(
    "div.prose",
    lines.map((line, at) => (isMarkdown && markdown(line)) || plain(line, lines[at + 1])),
  );
}

// A sign that Markdown escapes passes as a character of a private plane, until the rest has been read.
const PRIVATE = 0xf0000;
const disguised = (words) =>
  words.replace(/\\([!-/:-@[-`{-~])/g, (_, sign) => String.fromCodePoint(PRIVATE + sign.charCodeAt(0)));
const revealed = (words) =>
  words.replace(/[\u{f0021}-\u{f007e}]/gu, (sign) => String.fromCharCode(sign.codePointAt(0) - PRIVATE));

function emphasised(words, evidence) {
  const pieces = [];
  for (let found; (found = EMPHASIS.exec(words)); words = words.slice(found.index + found[0].length)) {
    const [, code, strong, slanted, lows, between] = found;
    const tag = strong || lows === "__" ? "strong" : "em";
    const inner = code ? h("code", revealed(code)) : h(tag, emphasised(strong ?? slanted ?? between, evidence));
    pieces.push(cited(words.slice(0, found.index), evidence), inner);
  }
  return [pieces, cited(words, evidence)];
}

export function cited(words, evidence) {
  return words.split(CITATION).map((piece, at) => {
    const quotes = at % 2 ? piece.match(/\d+/g).map((n) => evidence.find((quote) => quote.n === +n)) : [];
    return quotes.length && quotes.every(Boolean) ? quotes.map(citation) : revealed(piece);
  });
}

function citation(quote) {
  const label = `Source ${quote.n}: ${quote.title}, ${quote.version ?? quote.date ?? quote.period}`;
  return quoteLink("a.citation", quote, { "aria-label": label, title: label }, String(quote.n));
}

/** What was worked out, and under it from what. */
export function headline(line, evidence) {
  const [, finding = line, basis = ""] = /^(.+?[^A-Z]\.) ([^[a-z].*)$/s.exec(line) ?? [];
  return h("p.result", { dir: "auto" }, h("strong", cited(finding, evidence)), basis && " ", cited(basis, evidence));
}
