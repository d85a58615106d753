// An operation's query as controls. Values have the names that the HTTP routes take, in links too.

import { fill, h } from "../dom.js";
import { go } from "../links.js";
import { rangePicker, select, suggested } from "./fields.js";

const choices = (unset, ...values) => [["", unset], ...values.map((value) => [value, value])];

export const MODES = [
  ["auto", "Automatic"],
  ["local", "Facts (local)"],
  ["global", "Themes (global)"],
  ["relations", "Relations"],
  ["hybrid", "Facts and relations"],
  ["naive", "Passages only"],
];

// `field` is its name in a bound query, where that differs, and `usual` the server's default.
const FIELDS = {
  text: { label: "Words", hint: "What to look for, in any words", isWide: true },
  phrase: { label: "Phrase", field: "phrases", isList: true, hint: "As it is written", isWide: true },
  measure: { label: "Measure", field: "measures", isList: true, hint: "Such as net sales", isWide: true },
  name: { label: "Name", hint: "A company, person, product or topic", suggests: "names", isWide: true },
  before: { label: "Before", hint: "A date or a version" },
  after: { label: "After", hint: "A date or a version" },
  period: { label: "Periods", isRange: true },
  subject: { label: "Subject", field: "subjects", isList: true, hint: "All subjects", suggests: "subjects" },
  title: { label: "Title contains", hint: "Any document" },
  as_of: { label: "As of", hint: "A date" },
  version: { label: "Version", hint: "2.1, or latest" },
  speaker: { label: "Speaker", hint: "Anyone" },
  where: { label: "Metadata", field: "metadata", isList: true, hint: "KEY=VALUE" },
  document: { label: "Document id", field: "documents", isList: true },
  require_all: { label: "Fail if a period is down", isFlag: true },
  mode: { label: "Search", options: [["", MODES[0][1]], ...MODES.slice(1)], usual: "auto" },
  near: { label: "Prefer the dates", hint: "2024, or A..B" },
  latest: { label: "Newest periods only", usual: 0, hint: "How many" },
  evidence_words: { label: "Length of evidence", usual: 1500, hint: "1500 words" },
  min_score: { label: "Least score", hint: "0 to 1" },
  level: { label: "Level of themes", hint: "0 is broadest" },
  depth: { label: "Depth", usual: 1, hint: "1" },
  only: { label: "Quote id", isList: true },
  current: { label: "Only versions in force", isFlag: true },
  each_period: { label: "A quote for each period", isFlag: true },
  forecast: { label: "Prefer forecasts", isFlag: true },
  not: { label: "Leave out passages with", field: "without", isList: true },
  case_sensitive: { label: "Match capitals", isFlag: true },
  forms: { label: "Other forms and spellings", isFlag: true },
  all: { label: "All in one passage", field: "all_phrases", isFlag: true },
  with_headings: { label: "Headings count for all but one", isFlag: true },
  newest_first: { label: "Newest first", isFlag: true },
  each_document: { label: "One quote for each document", isFlag: true },
  time: { label: "Time", hint: "2021, or 2018..2022" },
  compute: {
    label: "Work out",
    options: choices("table", "value", "highest", "lowest", "change", "total", "average", "ratio", "first", "last"),
  },
  by: { label: "By", options: choices("as suits", "year", "quarter", "month", "document") },
  basis: { label: "Basis", options: choices("any", "reported", "adjusted", "constant-currency", "forecast") },
  above: { label: "Above" },
  below: { label: "Below" },
  step: { label: "At a", options: choices("any step", "rise", "fall") },
};

const SCOPE = ["period", "subject", "title", "as_of", "version", "speaker", "where", "document", "require_all"];

// The first of `main` holds its words. Other fields are shown if they are set, or asked for.
export const OPERATIONS = {
  search: {
    label: "Passages",
    main: ["text", "period", "subject", "title"],
    more: [
      "mode",
      "near",
      "latest",
      "evidence_words",
      "min_score",
      "level",
      "depth",
      "only",
      "current",
      "each_period",
      "forecast",
    ],
  },
  grep: {
    label: "Exact search",
    main: ["phrase", "period", "subject", "title", "case_sensitive", "forms", "newest_first"],
    more: ["not", "all", "with_headings", "each_document"],
  },
  figures: {
    label: "Figures",
    main: ["measure", "subject", "time", "compute"],
    more: ["by", "basis", "above", "below", "step"],
  },
  timeline: { label: "Timeline", main: ["name", "period"], more: [] },
  diff: { label: "Compare", view: "compare", main: ["before", "after", "subject", "title"], more: [] },
};

const namesOf = (operation) => [...new Set([...OPERATIONS[operation].main, ...OPERATIONS[operation].more, ...SCOPE])];

const picked = (operation, valueOf) => Object.fromEntries(namesOf(operation).map((name) => [name, valueOf(name)]));

/** One value, several or none, as a list. */
export const listOf = (value) => [value ?? []].flat().filter((one) => one !== "" && one !== false);

/** Those of a link's values that the operation's route takes. */
export const parametersOf = (operation, values) => picked(operation, (name) => values[name]);

/** The same, of an answer's bound query. */
export const valuesOf = (query) =>
  picked(query.operation, (name) => {
    const value = query[FIELDS[name].field ?? name];
    if (name === "where") return Object.entries(value ?? {}).map((pair) => pair.join("="));
    return value === FIELDS[name].usual ? null : value;
  });

/** What is set, in a line. */
export function inBrief(operation, values) {
  const told = (name, at) => {
    const { label, isFlag } = FIELDS[name];
    const own = listOf(values[name]).join(", ");
    return own && (isFlag ? label : at === 0 && operation !== "diff" ? `“${own}”` : `${label}: ${own}`);
  };
  return [OPERATIONS[operation].label, ...namesOf(operation).map(told)].filter(Boolean).join(" · ");
}

/**
 * `offered` are operations to which it can be changed. A view may put `own` controls in place of the fields that are
 * `hidden`, and add to the values with `read`.
 */
export function queryForm(operation, values, context, { action = "Show", offered, own, hidden = [], read } = {}) {
  const form = h("form.query");
  let controls;
  const given = () => Object.fromEntries(controls.map(([name, one]) => [name, one.read()]));
  const switcher =
    offered &&
    select(
      "operation",
      offered.map((name) => [name, OPERATIONS[name].label]),
      operation,
    );
  const more = h("button.quiet", { type: "button" }, "More options");

  function draw() {
    const { main } = OPERATIONS[operation];
    const names = namesOf(operation).filter((name) => !hidden.includes(name));
    controls = names.map((name) => [name, control(name, values[name], context)]);
    for (const [name, one] of controls) one.hidden = !main.includes(name) && !listOf(values[name]).length;
    const [flags, fields] = [true, undefined].map((isFlag) =>
      controls.filter(([name]) => FIELDS[name].isFlag === isFlag).map(([, one]) => one),
    );
    more.hidden = false;
    const send = h("button.primary", { name: "send" }, action);
    fill(
      form,
      own,
      h("div.controls", switcher && h("label.field", "Operation", switcher), fields),
      h("div.flags", flags, more, send),
    );
  }
  more.addEventListener("click", () => {
    const unseen = controls.map(([, one]) => one).filter((one) => one.hidden);
    for (const one of [...unseen, more]) one.hidden = one === more;
    unseen[0]?.querySelector("input, select").focus();
  });
  switcher?.addEventListener("change", () => {
    const [from, to] = [operation, switcher.value].map((name) => OPERATIONS[name].main[0]);
    const now = given();
    const words =
      from === "before" || to === "before" ? {} : { [to]: FIELDS[to].isList ? now[from] : listOf(now[from]).join(" ") };
    [operation, values] = [switcher.value, { ...values, ...now, ...words }];
    draw();
    switcher.focus();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const now = given();
    go(OPERATIONS[operation].view ?? operation, { ...now, ...read?.(now) });
  });
  draw();
  return form;
}

/** An element whose `read()` gives its value. */
function control(name, value, { periods, signal }) {
  const { label, hint, options, suggests, isFlag, isList, isRange, isWide } = FIELDS[name];
  const reading = (element, read) => Object.assign(element, { read });
  const [first = ""] = listOf(value).map(String);
  if (isFlag) {
    const box = h("input", { type: "checkbox", name, checked: first === "true" });
    return reading(h("label.flag", box, label), () => box.checked);
  }
  if (options) {
    const list = select(name, options, first);
    return reading(h("label.field", label, list), () => list.value);
  }
  if (isRange && !first.includes(",")) {
    const picker = rangePicker(name, label, periods, first);
    return reading(picker, picker.range);
  }
  const inputs = [];
  const input = (text) => {
    const named = inputs.length ? `${label} ${inputs.length + 1}` : label;
    const made = h("input", {
      type: "search",
      name,
      value: text,
      placeholder: !inputs.length && hint,
      "aria-label": named,
    });
    inputs.push(made);
    return suggests ? suggested(made, suggests, signal) : made;
  };
  const onclick = () => {
    add.before(...[input("")].flat());
    inputs.at(-1).focus();
  };
  const add =
    isList &&
    h(
      "button",
      {
        type: "button",
        title: `Another ${label.toLowerCase()}`,
        "aria-label": `Another ${label.toLowerCase()}`,
        onclick,
      },
      "+",
    );
  const row = h("div.several", (isList && first ? listOf(value) : [first]).map(input), add);
  const read = () => (isList ? inputs.map((one) => one.value.trim()).filter(Boolean) : inputs[0].value.trim());
  return reading(h(`div.field.${isWide ? "words" : "short"}`, label, row), read);
}
