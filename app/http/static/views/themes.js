// Themes as threads that begin, continue, merge, split and end.

import { get } from "../api.js";
import { counted, fill, h } from "../dom.js";
import { remember } from "../links.js";
import { axis, failures } from "../parts/coverage.js";
import { controls, entityChips, rangePicker, select } from "../parts/fields.js";
import { quoteBlock } from "../parts/quotes.js";
import { empty, heading, inSteps, later } from "../parts/states.js";

const EVENTS = ["begins", "continues", "merges", "splits", "fades", "ends"];

export function themesView({ values, signal, periods }) {
  const range = rangePicker("period", "Periods", periods, values.period);
  const limit = select(
    "limit",
    ["20", "50", "100"].map((n) => [n, n]),
    values.limit ?? "20",
  );
  const draw = async () =>
    drawn(await get("themes", { period: values.period, limit: limit.value }, signal), values.thread);
  return h(
    "div.stack",
    heading("Themes", "Groups of names that are spoken of together, followed from period to period."),
    controls(
      "themes",
      () => ({ period: range.range(), limit: limit.value }),
      "Show",
      range,
      h("label.field", "Themes", limit),
    ),
    later(signal, draw),
  );
}

function drawn({ threads, coverage }, opened) {
  if (!threads.length) return [failures(coverage), empty("No themes in these periods", "Try a longer range.")];
  const steps = threads.flatMap((thread) => thread.steps);
  const periods = [
    ...new Set([
      ...coverage.searched,
      ...coverage.failed.map((one) => one.period),
      ...steps.map((step) => step.period),
    ]),
  ].sort();
  const columns = new Map(periods.map((period, at) => [period, (at + 0.5) / periods.length]));
  const largest = steps.reduce((most, step) => Math.max(most, step.share), 0) || 1;
  const lanes = new Map();

  for (const thread of threads) {
    const [from, to] = [thread.steps[0], thread.steps.at(-1)].map((step) => columns.get(step.period));
    const dots = thread.steps.map((step) => {
      const title = `${step.period}: ${step.title} (${step.event})`;
      return h(`span.dot.${step.event}`, {
        title,
        "--x": columns.get(step.period),
        "--size": Math.sqrt(step.share / largest),
      });
    });
    const extent = `, ${counted(thread.steps.length, "period")} from ${thread.steps[0].period}`;
    const body = h("div.stack.thread");
    const ontoggle = () => {
      if (lane.open) fill(body, told(thread, lanes));
      remember({ thread: [...lanes].find(([, other]) => other.lane.open)?.[0] });
    };
    const lane = h(
      `details.lane.${thread.id === opened ? "linked" : ""}`,
      { name: "thread", open: thread.id === opened, ontoggle },
      h(
        "summary",
        h("span.name", { dir: "auto", title: thread.title }, thread.title, h("span.unseen", extent)),
        h("span.track", { "aria-hidden": "true" }, h("span.line", { "--x": from, "--to": to }), dots),
      ),
      body,
    );
    lanes.set(thread.id, { lane, title: thread.title });
  }
  const key = EVENTS.filter((event) => steps.some((step) => step.event === event));
  return [
    failures(coverage),
    h(
      "section.card.stack",
      h(
        "ul.key",
        key.map((event) => h("li", h(`span.dot.${event}`), event)),
        h("li", "A larger mark is more of the period's text"),
      ),
      h(
        "div.lanes",
        { "--columns": periods.length },
        h("div.scale", h("span"), axis(periods)),
        [...lanes.values()].map((one) => one.lane),
      ),
    ),
  ];
}

function told(thread, lanes) {
  const jump = (id) => {
    const { lane, title } = lanes.get(id);
    const onclick = () => {
      lane.open = true;
      lane.firstChild.focus();
    };
    return h("button.chip", { type: "button", onclick }, title);
  };
  const item = (step) => {
    const related = step.related.filter((id) => lanes.has(id));
    return h(
      "li.detail",
      h("div.when", h("h3", step.period), h("p.facts", `${step.event}, ${counted(step.size, "member")}`)),
      h(
        "div.stack",
        h("strong", { dir: "auto" }, step.title),
        step.evidence.map((quote) => quoteBlock(quote)),
        related.length > 0 && h("div.chips", "Linked with:", related.map(jump)),
      ),
    );
  };
  const story = h("ol.story");
  return [entityChips("timeline", thread.entities), story, inSteps(story, thread.steps, item, 6)];
}
