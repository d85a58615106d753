// The values of some measures, for some subjects, through time.

import { get } from "../api.js";
import { h } from "../dom.js";
import { failures } from "../parts/coverage.js";
import { headline, prose } from "../parts/prose.js";
import { listOf, parametersOf, queryForm } from "../parts/query.js";
import { figures, repeatsTable } from "../parts/series.js";
import { empty, heading, later, warnings } from "../parts/states.js";

export function figuresView(context) {
  const asked = parametersOf("figures", context.values);
  const isAsked = listOf(asked.measure).length > 0;
  const form = queryForm("figures", context.values, context);
  if (!isAsked) requestAnimationFrame(() => form.querySelector("input").focus());
  const draw = async () => drawn(await get("figures", asked, context.signal), asked, context.signal);
  return h(
    "div.stack",
    heading("Figures", "Measures through time, read from tables and sentences. Each value opens its source."),
    h("div.card", form),
    isAsked && later(context.signal, draw),
  );
}

function drawn(found, asked, signal) {
  const [first, ...others] = found.text.split("\n");
  if (!found.evidence.length)
    return [failures(found.coverage), empty("No figures", found.text), warnings(found.warnings)];
  const isUnsure = found.confidence === "low";
  // Each cell has its own quote, so only the remarks are left to say.
  const remarks = others.filter(
    (line) => !(found.series.length && (repeatsTable(line, found) || /\[\d+\]$/.test(line))),
  );
  return [
    failures(found.coverage),
    h(
      "section.card.stack",
      { "aria-label": "Result" },
      isUnsure && h("p", h("span.tag.warn", "low confidence")),
      found.result ? headline(first, found.evidence) : (isUnsure || asked.compute) && prose(first, found.evidence),
      found.series.length > 0 && figures(found, asked, signal),
      prose(remarks.join("\n"), found.evidence),
      warnings(found.warnings),
    ),
  ];
}
