// A count in each period, as columns of which one can be chosen.

import { arrowKeys, h } from "../dom.js";
import { axis } from "./coverage.js";

/** Each step has a `period`, a `state`, a `count` and a `summary`. The element's `choose` marks one, or none. */
export function columnChart(steps, label, states, first, onChoose) {
  const most = steps.reduce((high, step) => Math.max(high, step.count), 0) || 1;
  const bars = steps.map(({ period, state, count, summary }, at) => {
    const title = `${period}: ${summary}`;
    const attributes = { type: "button", title, "aria-label": title, "--share": count / most };
    return h(
      `button.column.${state}`,
      { ...attributes, onclick: () => onChoose(at) },
      h("span", { "data-count": count }),
    );
  });
  const columns = h("div.columns", { role: "group", "aria-label": `${label}; use the arrow keys` }, bars);
  arrowKeys(columns, bars, onChoose, Math.max(0, first));
  const key = Object.entries(states).filter(([state]) => steps.some((step) => step.state === state));
  const chart = h(
    "div",
    h("div.chart", h("div.plot", { "--columns": steps.length }, columns, axis(steps.map((step) => step.period)))),
    h(
      "ul.key",
      h("li", h("span.swatch.mentioned"), label),
      key.map(([state, word]) => h("li", h(`span.swatch.${state}`), word)),
    ),
  );
  chart.choose = (at) => bars.forEach((bar, n) => bar.setAttribute("aria-pressed", n === at));
  chart.choose(first);
  return chart;
}
