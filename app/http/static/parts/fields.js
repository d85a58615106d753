// The controls that several views share.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { go, link } from "../links.js";
import { empty, later } from "./states.js";

const TYPING_MILLISECONDS = 150;
const MOST_SUGGESTED = 10;

export function select(name, options, chosen) {
  const element = h(
    "select",
    { name },
    options.map(([value, text]) => h("option", { value }, text)),
  );
  // A link may name a year or a month that is not one of the store's own periods.
  if (!options.some(([value]) => value === chosen)) element.append(h("option", { value: chosen }, chosen));
  element.value = chosen;
  return element;
}

/** Two ends of a range. The element's `range()` gives `P`, `A..B`, or "" for all time. */
export function rangePicker(name, label, periods, range) {
  const [first, last = first] = (range ?? "").split("..");
  const options = periods.map((period) => [period, period]);
  const from = select(`${name}-from`, [["", "Earliest"], ...options], first);
  const to = select(`${name}-to`, [["", "Latest"], ...options], last);
  from.ariaLabel = `${label}: from`;
  to.ariaLabel = `${label}: to`;
  const onchange = ({ target }) => {
    const [start, end] = [periods.indexOf(from.value), periods.indexOf(to.value)];
    if (end >= 0 && start > end) from.value = to.value = target.value;
  };
  const picker = h("div.field", { onchange }, label, h("div.range", from, h("span", "to"), to));
  picker.range = () => (from.value === to.value ? from.value : `${from.value}..${to.value}`);
  return picker;
}

export const isSubject = (entity) => entity.mentions.some((mention) => mention.is_subject);

export function titleField(value) {
  const input = h("input", { type: "search", name: "title", value, placeholder: "Any document", maxlength: 1000 });
  return [h("label.field.grow", "Title contains", input), input];
}

let lists = 0;

/** The input and a list that suggests "names" from the index, or only the "subjects" that documents are about. */
export function suggested(input, kind, signal) {
  const [fits, limit] = kind === "subjects" ? [isSubject, 100] : [Boolean, MOST_SUGGESTED];
  const list = h("datalist", { id: `suggestions-${++lists}` });
  let timer;
  const suggest = async () => {
    const typed = input.value.trim();
    // Suggestions are a convenience: whatever is wrong will be shown when the form is sent.
    const found = await get("entities", { name: typed, limit }, signal).catch(() => []);
    const options = found.filter(fits).map((entity) => h("option", { value: entity.name }));
    if (typed === input.value.trim()) fill(list, options.slice(0, MOST_SUGGESTED));
  };
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(suggest, TYPING_MILLISECONDS);
  });
  input.setAttribute("list", list.id);
  input.autocomplete = "off";
  return [input, list];
}

/** A form that leads to `view` with the values that `read` gives. */
export function controls(view, read, action, ...fields) {
  const onsubmit = (event) => {
    event.preventDefault();
    go(view, read());
  };
  return h("form.controls.card", { onsubmit }, fields, action && h("button.primary", { name: "send" }, action));
}

/** Links by id, since two entities may share a name. The name is there for the reader of the link. */
export const entityLink = (view, entity, values) => link(view, { name: entity.name, id: entity.id, ...values });

export const entityChips = (view, entities, values) =>
  h(
    "div.chips",
    entities.map((one) => h("a.chip", { href: entityLink(view, one, values), dir: "auto" }, one.name)),
  );

/** Where to begin, for a view that needs a name and has none. */
export const mostMentioned = (view, signal) =>
  later(signal, async () => {
    const entities = await get("entities", { limit: 36 }, signal);
    if (!entities.length) return empty("No entities were found in these documents");
    return h("section.stack", h("h2.label", "Most mentioned"), entityChips(view, entities));
  });
