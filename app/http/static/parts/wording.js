// Sentences that were added, removed or reworded, with the changed words marked.

import { h } from "../dom.js";
import { quoteLink } from "./quotes.js";

const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });
// Beyond this many pairs of words, a sentence is shown as replaced whole.
const MOST_PAIRS = 4_000_000;
// Characters. A shorter run between two changes, such as "the", is marked with them.
const FEWEST_UNCHANGED = 6;

/** Draws each of these changes. A document is named once, by its later title, where its changes begin. */
export function wordingRow(changes) {
  const pairs = changes.filter(({ before, after }) => before && after);
  const successors = new Map(pairs.map(({ before, after }) => [before.document, after]));
  const titleOf = ({ before, after }) => (after ?? successors.get(before.document) ?? before).title;
  return (edit, previous) => {
    const { change, before, after, section } = edit;
    const source = (quote) => quoteLink("a", quote, {}, quote.version ?? quote.date ?? quote.period);
    const sources = [before, after].filter(Boolean).map(source);
    return h(
      "li.edit",
      !(previous && titleOf(previous) === titleOf(edit)) && h("h3", { dir: "auto" }, titleOf(edit)),
      changeTag(change),
      h(
        "div",
        { dir: "auto" },
        section && h("p.facts.section", section),
        h("p", before && after ? marked(before.text, after.text) : (after ?? before).text),
      ),
      h("span.facts.fixed", sources[0], sources[1] && [" → ", sources[1]]),
    );
  };
}

export const changeTag = (change) => h(`span.tag.${{ added: "good", removed: "bad" }[change] ?? ""}`, change);

/** The later wording, with what it dropped and what it gained. */
export function marked(before, after) {
  const runs = [];
  for (const [old, fresh] of aligned(...[before, after].map(words))) {
    const same = old === fresh;
    if (runs.at(-1)?.same !== same) {
      const slight = !same && runs.length > 1 && runs.at(-1).fresh.length < FEWEST_UNCHANGED;
      if (slight) extend(runs.at(-2), runs.pop());
      else runs.push({ same, old: "", fresh: "" });
    }
    extend(runs.at(-1), { old, fresh });
  }
  return runs.map(({ same, old, fresh }) => {
    const space = /\S$/.test(old) && /^\S/.test(fresh) && " ";
    return same ? fresh : [old && h("del.words", old), space, fresh && h("ins.words", fresh)];
  });
}

function extend(run, { old, fresh }) {
  run.old += old;
  run.fresh += fresh;
}

const words = (text) => Array.from(WORDS.segment(text.replace(/\s+/g, " ")), ({ segment }) => segment);

/** Both lists in step, keeping all that they share, long words above all. A word that one lacks is paired with "". */
function* aligned(old, fresh) {
  if (old.length * fresh.length > MOST_PAIRS) return yield [old.join(""), fresh.join("")];
  const shared = Array.from({ length: old.length + 1 }, () => new Uint32Array(fresh.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = fresh.length - 1; j >= 0; j--) {
      const both = old[i] === fresh[j] ? shared[i + 1][j + 1] + old[i].length ** 2 : 0;
      shared[i][j] = Math.max(both, shared[i + 1][j], shared[i][j + 1]);
    }
  }
  for (let i = 0, j = 0; i < old.length || j < fresh.length; ) {
    if (old[i] === fresh[j]) yield [old[i++], fresh[j++]];
    else if (j === fresh.length || (i < old.length && shared[i + 1][j] >= shared[i][j + 1])) yield [old[i++], ""];
    else yield ["", fresh[j++]];
  }
}
