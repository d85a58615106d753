// One entity in every period.

import { get } from "../api.js";
import { counted, fill, h, number } from "../dom.js";
import { remember } from "../links.js";
import { columnChart } from "../parts/columns.js";
import { failures } from "../parts/coverage.js";
import { entityChips, entityLink, mostMentioned } from "../parts/fields.js";
import { parametersOf, queryForm } from "../parts/query.js";
import { quoteBlock } from "../parts/quotes.js";
import { empty, heading, inSteps, later, notice } from "../parts/states.js";

const STATES = { not_mentioned: "Not mentioned", no_documents: "No documents", failed: "Failed" };

const summary = (step) => STATES[step.state] ?? counted(step.mentions, "passage");

export function timelineView(context) {
  const { values, signal } = context;
  const read = ({ name }) => ({ id: name === values.name && values.id });
  const asked = { ...parametersOf("timeline", values), name: values.id ?? values.name };
  const draw = async () => drawn(await get("timeline", asked, signal), values.on);
  return h(
    "div.stack",
    heading("Timeline", "Follow one name through every period, whatever it was called at the time."),
    h("div.card", queryForm("timeline", values, context, { read })),
    asked.name ? later(signal, draw) : mostMentioned("timeline", signal),
  );
}

function drawn({ entity, periods: steps, coverage, namesakes }, on) {
  if (!steps.length) return empty("No period in that range is indexed");
  const most = Math.max(...steps.map((step) => step.mentions ?? 0));
  const mentioned = steps.filter((step) => step.state === "mentioned");
  const total = mentioned.reduce((sum, step) => sum + step.mentions, 0);
  const detail = h("div.detail", { "aria-live": "polite" });
  const choose = (at) => {
    chart.choose(at);
    fill(detail, period(entity, steps[at]));
    remember({ on: steps[at].period });
  };
  const linked = steps.findIndex((step) => step.period === on);
  const first = linked >= 0 ? linked : steps.findLastIndex((step) => (step.mentions ?? 0) === most);
  const counts = steps.map((step) => ({ ...step, count: step.mentions ?? 0, summary: summary(step) }));
  const chart = columnChart(counts, "Passages that mention it, each counted once", STATES, first, choose);
  fill(detail, period(entity, steps[first]));

  const story = h("ol.story");
  return [
    failures(coverage),
    namesakes.length > 0 && notice("info", "Others have this name too:", entityChips("timeline", namesakes)),
    h(
      "section.card.stack",
      h(
        "div.bar",
        h("h2", { dir: "auto" }, entity.name),
        h(
          "span.facts",
          `${counted(total, "passage")} in ${number(mentioned.length)} of ${counted(steps.length, "period")}`,
        ),
      ),
      chart,
      detail,
    ),
    mentioned.length > 1 &&
      h(
        "section.card.stack",
        h("h2", "Period by period"),
        story,
        inSteps(story, mentioned, (step) => h("li.detail", period(entity, step)), 12, "periods"),
      ),
  ];
}

function period(entity, step) {
  const otherNames = step.names.filter((name) => name.toLowerCase() !== entity.name.toLowerCase());
  const graph = h("a", { href: entityLink("graph", entity, { period: step.period }) }, "Graph");
  return [
    h("div.when", h("h3", step.period), h("p.facts", summary(step)), step.neighbours.length > 0 && graph),
    h(
      "div.stack",
      step.evidence.map((quote) => quoteBlock(quote)),
      otherNames.length > 0 && h("p.facts", `Also called: ${otherNames.join(", ")}`),
      step.neighbours.length > 0 && entityChips("timeline", step.neighbours),
    ),
  ];
}
