// Briefs: what was pinned from many questions, in an order, with notes, to download.

import { abilities, call, get, getFile } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { go, link } from "../links.js";
import { currentBrief, newBrief, pinTo } from "../parts/pin.js";
import { cited, prose } from "../parts/prose.js";
import { quoteBlock } from "../parts/quotes.js";
import { empty, failure, heading, notice, warnings } from "../parts/states.js";

const TYPING_MILLISECONDS = 500;
const ADVICE = "Ask a question, and press Pin beside a quote, a table or the answer.";

export async function briefsView(context) {
  if (abilities.why_not_keep) return empty("Nothing is kept here", abilities.why_not_keep);
  if (context.id) return briefView(context);
  const { briefs, problems } = await get("briefs", {}, context.signal);
  const row = (one) =>
    h(
      "li",
      h("a", { href: link(`briefs/${one.id}`), dir: "auto" }, one.name),
      one.id === currentBrief() && h("span.tag.good", "pins go here"),
      h("span.facts", counted(one.pins, "item")),
      h("time.facts", new Date(one.changed_at * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })),
    );
  return h(
    "div.stack.desk",
    heading("Briefs", "Quotes, tables and answers that were pinned. Everyone who uses this server sees the same ones."),
    warnings(problems),
    h(
      "div.card",
      newBrief((id) => go(`briefs/${id}`)),
    ),
    briefs.length ? h("ul.rows.card", briefs.map(row)) : empty("No briefs yet", ADVICE),
  );
}

async function briefView({ id, signal }) {
  const path = `briefs/${encodeURIComponent(id)}`;
  let brief = await get(path, {}, signal);
  const [list, trouble, status] = [h("ol.pins.stack"), h("div.trouble"), h("span.facts", { role: "status" })];
  const typed = new Map();
  let turn = Promise.resolve();
  let timer;
  document.title = `${brief.name} · eragraph`;

  /** Changes are sent one after another, each after all that was typed before it. */
  function change(work) {
    turn = turn.then(async () => {
      try {
        for (const [at, value] of [...typed]) {
          // Somebody else may have removed the item, which must not hold up the other changes.
          brief = await call("PATCH", at, value).catch(
            (error) => (error.status === 404 && typed.delete(at), Promise.reject(error)),
          );
          if (typed.get(at) === value) typed.delete(at);
          fill(status, typed.size ? "Saving…" : "Saved");
        }
        await work?.();
        fill(trouble);
      } catch (error) {
        fill(status, typed.size > 0 && "Not saved");
        fill(
          trouble,
          failure(error, () => change(work)),
        ).scrollIntoView({ block: "nearest" });
      }
    });
  }
  function type(at, value) {
    typed.set(at, value);
    fill(status, "Saving…");
    clearTimeout(timer);
    timer = setTimeout(change, TYPING_MILLISECONDS);
  }
  addEventListener("beforeunload", (event) => typed.size && event.preventDefault(), { signal });

  const act = (text, attributes, work) =>
    h("button", { type: "button", ...attributes, onclick: () => change(work) }, text);
  const focus = (at, selector) => list.children[at]?.querySelector(selector)?.focus();

  function item(pin, at) {
    const own = `${path}/pins/${pin.id}`;
    const move = (name, mark, step) =>
      act(
        mark,
        {
          class: "quiet",
          name,
          "aria-label": `Move ${name}`,
          title: `Move ${name}`,
          "aria-disabled": !brief.pins[at + step] && "true",
        },
        async () => {
          const position = brief.pins.findIndex(({ id }) => id === pin.id) + step;
          if (!brief.pins[position]) return;
          draw(await call("PATCH", own, { position }));
          focus(position, `[name=${name}]`);
          fill(status, `Moved to place ${position + 1} of ${brief.pins.length}`);
        },
      );
    const remove = act("Remove", { class: "quiet", name: "remove" }, async () => {
      const { kind, answer, note } = brief.pins.find(({ id }) => id === pin.id) ?? pin;
      draw(await call("DELETE", own));
      const undo = act("Undo", { class: "quiet" }, async () => {
        draw(await call("POST", `${path}/pins`, { kind, answer, note, position: at }));
        focus(at, "[name=remove]");
      });
      list.insertBefore(h("li.card.bar.facts", `The ${kind} was removed.`, undo), list.children[at] ?? null);
      undo.focus();
    });
    const oninput = ({ target }) => type(own, { note: target.value });
    const placeholder = pin.answer ? "Add a note" : "Write here";
    const note = h("textarea", { "aria-label": "Note", placeholder, rows: 1, maxlength: 20_000, dir: "auto", oninput });
    note.value = typed.get(own)?.note ?? pin.note;
    return h(
      "li.card.stack",
      { "aria-label": `${at + 1}: ${pin.kind}` },
      h("div.bar", h("span.tag", pin.kind), h("div", move("up", "↑", -1), move("down", "↓", 1), remove)),
      pin.answer && pinned(pin),
      note,
    );
  }
  function draw(now) {
    brief = now;
    fill(list, brief.pins.length ? brief.pins.map(item) : h("li", empty("Nothing is pinned yet", ADVICE)));
  }
  draw(brief);

  const download = (text, format, attributes) =>
    act(text, attributes, async () => {
      const href = URL.createObjectURL(await getFile(`${path}/file`, { format }));
      h("a", { href, download: `${brief.name}.${format}` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    });
  const addNote = act("Add a paragraph", {}, async () => {
    draw(await call("POST", `${path}/pins`, { kind: "note" }));
    focus(brief.pins.length - 1, "textarea");
  });
  const erase = act("Delete this brief", { class: "quiet" }, async () => {
    if (!confirm(`Delete “${brief.name}” and its notes, for good?`)) return;
    await call("DELETE", path);
    go("briefs");
  });
  const choose = act("Pin to this brief from now on", { class: "quiet", hidden: currentBrief() === id }, () => {
    pinTo(id);
    fill(status, "Pins now go here");
    choose.hidden = true;
  });
  const oninput = ({ target }) => target.value.trim() && type(path, { name: target.value });
  const name = h("input.brief-name", { value: brief.name, "aria-label": "Name", maxlength: 200, dir: "auto", oninput });
  return h(
    "div.stack.desk",
    h("h1.unseen", "Brief"),
    h(
      "div.controls",
      name,
      download("Download Word", "docx", { class: "primary" }),
      download("Download Markdown", "md", {}),
    ),
    h("div.bar", h("a.facts", { href: link("briefs") }, "All briefs"), choose, status),
    trouble,
    list,
    h("div.bar", addNote, erase),
  );
}

function pinned({ kind, answer, table, cautions }) {
  const { evidence, usage } = answer;
  if (kind === "quote")
    return evidence.length ? evidence.map((quote) => quoteBlock(quote)) : notice("warn", ...cautions);
  const row = (cells, tag) =>
    h(
      "tr",
      cells.map((cell, at) => h(`${tag}.${at ? "figure" : ""}`, cited(cell, evidence))),
    );
  const [head, ...rows] = table;
  return [
    answer.question && h("h2", { dir: "auto" }, answer.question),
    answer.answer && prose(answer.answer, evidence, usage.calls + usage.cached_calls > 0),
    head &&
      h(
        "div.table",
        h(
          "table",
          h("thead", row(head, "th")),
          h(
            "tbody",
            rows.map((cells) => row(cells, "td")),
          ),
        ),
      ),
    cautions.map((caution) => notice("warn", caution)),
  ];
}
