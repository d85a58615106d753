// The first view. A link may fill the form in but never sends it, or another site could spend the model's tokens.

import { abilities, get } from "../api.js";
import { counted, h } from "../dom.js";
import { isSubject } from "../parts/fields.js";
import { questionForm } from "../parts/question.js";
import { later } from "../parts/states.js";
import { answerList } from "./saved.js";

export function askView({ values, signal, partitions, periods }) {
  const form = questionForm(periods, values);
  const text = form.querySelector("textarea");
  const documents = partitions.reduce((sum, partition) => sum + partition.documents, 0);
  const span = [...new Set([periods[0], periods.at(-1)])].join(" to ");
  requestAnimationFrame(() => text.focus());

  const example = (question) => {
    const onclick = () => {
      text.value = question;
      text.form.requestSubmit();
    };
    return h("button.example", { type: "button", onclick, dir: "auto" }, question);
  };
  const starters = async () => {
    const [entities, recent] = await Promise.all([
      get("entities", { limit: 60 }, signal),
      get("answers", { limit: 5 }, signal),
    ]);
    return [
      h("section.stack", h("h2.label", "Try"), h("div.examples", examples(entities, periods).map(example))),
      !abilities.why_not_keep && recent.length > 0 && h("section.stack", h("h2.label", "Recent"), answerList(recent)),
    ];
  };
  return h(
    "div.home.stack",
    h(
      "header.heading",
      h("h1", "Ask your documents, across time"),
      h("p", [counted(documents, "document"), span].filter(Boolean).join(", "), ". Every claim leads to its source."),
    ),
    form,
    later(signal, starters),
  );
}

function examples(entities, periods) {
  const subject = entities.find(isSubject);
  // A lone common word, such as "cash", makes a dull question.
  const topics = entities.filter((entity) => !isSubject(entity) && !/^[a-z]+$/.test(entity.name));
  const own = subject?.mentions.findLast((mention) => mention.is_subject).period ?? periods.at(-1);
  const topic = topics.find((entity) => entity.mentions.some((mention) => mention.period === own));
  const other = topics.find((entity) => entity !== topic);
  return [
    topic && `What ${subject ? `did ${subject.name} say` : "was said"} about ${topic.name} in ${own}?`,
    other && periods.length > 1 && `How did ${other.name} change over time?`,
    "What are the main themes?",
  ].filter(Boolean);
}
