// The two sides of a comparison: periods, or any two documents.

import { getList } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { rangePicker } from "./fields.js";
import { parametersOf } from "./query.js";
import { load, notice } from "./states.js";

const MOST_LISTED = 100_000;
const MOST_OFFERED = 1_000;

export const isDocument = (side) => /^[0-9a-f]{16}$/.test(side ?? "");

const when = (one) => [one.version, one.date].filter(Boolean).join(", ") || "undated";

export const inOrder = (a, b) =>
  (a.date ?? "").localeCompare(b.date ?? "") ||
  (a.version ?? "").localeCompare(b.version ?? "", "en", { numeric: true });

/** Versions tend to have one title or file name, but for its numbers. */
export function areAlike(a, b) {
  const bare = (name) => name.toLowerCase().replace(/[^\p{L}]+/gu, "");
  const names = (one) =>
    [
      one.title,
      one.source
        .split(/[/\\]/)
        .pop()
        .replace(/\.\w+$/, ""),
    ].map(bare);
  return a.subject === b.subject && names(a).some((name, n) => name && name === names(b)[n]);
}

/** The element's `read()` gives `before` and `after`, and clears the scope where they are documents. */
export function sidesPicker(sides, byDocument, { periods, signal, values }) {
  const own = (side) => (isDocument(side) ? null : side);
  const ranges = [
    rangePicker("before", "Before", periods, own(sides.before) ?? periods.at(-2)),
    rangePicker("after", "After", periods, own(sides.after) ?? periods.at(-1)),
  ];
  const lists = ["Before", "After"].map((label) =>
    h("select", { name: label.toLowerCase(), required: true, "aria-label": label }),
  );
  const [times, documents] = [h("div.controls", ranges), h("div.controls.by-document")];
  const modes = ["Periods", "Documents or versions"].map((label, n) =>
    h("button", { type: "button", onclick: () => show(n === 1) }, label),
  );
  function show(chosen) {
    byDocument = chosen;
    modes.forEach((mode, n) => mode.setAttribute("aria-pressed", chosen === (n === 1)));
    [times.hidden, documents.hidden] = [chosen, !chosen];
    for (const list of lists) list.disabled = !chosen;
    if (chosen && !documents.firstChild)
      load(documents, signal, () => documentLists(lists, sides, values.title, signal));
  }
  show(byDocument);
  const picker = h(
    "div.sides-picker",
    h("div.switch", { role: "group", "aria-label": "What to compare" }, modes),
    times,
    documents,
  );
  picker.read = () => {
    const [before, after] = byDocument ? lists.map((list) => list.value) : ranges.map((one) => one.range() || "..");
    return { ...(byDocument && parametersOf("diff", {})), before, after };
  };
  return picker;
}

async function documentLists(lists, sides, title, signal) {
  const [all, missing] = await getList("documents", { limit: MOST_LISTED }, signal);
  all.sort((a, b) => inOrder(b, a));
  const filter = h("input", { type: "search", value: title, placeholder: "Title, subject, date or file" });
  const caption = h("span", { role: "status" });
  const named = (one) => (one.title.startsWith(when(one)) ? one.title : `${when(one)} · ${one.title || one.source}`);
  const offer = (chosen = lists.map((list) => list.value)) => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const fits = (one) =>
      words.every((word) => `${named(one)} ${one.subject} ${one.source}`.toLowerCase().includes(word));
    const matching = all.filter(fits);
    const offered = new Set(matching.slice(0, MOST_OFFERED));
    fill(
      caption,
      `Narrow the ${counted(matching.length, "document")}`,
      offered.size < matching.length && " to see older ones",
    );
    lists.forEach((list, n) => {
      const options = all.filter((one) => offered.has(one) || one.id === chosen[n]);
      fill(
        list,
        h("option", { value: "" }, "Choose…"),
        options.map((one) => h("option", { value: one.id }, named(one))),
      );
      list.value = options.some((one) => one.id === chosen[n]) ? chosen[n] : "";
    });
  };
  const predecessor = (id) => {
    const later = all.find((one) => one.id === id);
    return later && all.find((one) => inOrder(one, later) < 0 && areAlike(one, later))?.id;
  };
  let isGuessed = !isDocument(sides.before);
  filter.addEventListener("input", () => offer());
  lists[0].addEventListener("change", () => (isGuessed = false));
  lists[1].addEventListener("change", () => isGuessed && offer([predecessor(lists[1].value), lists[1].value]));
  offer([sides.before ?? predecessor(sides.after), sides.after]);
  return [
    h("label.field.short", caption, filter),
    lists.map((list) => h("div.field.words", list.ariaLabel, list)),
    missing && notice("warn", `The documents of some periods could not be listed:\n${missing}`),
  ];
}
