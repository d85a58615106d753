// The form in which a question is asked.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { go } from "../links.js";
import { rangePicker, select, titleField } from "./fields.js";
import { MODES } from "./query.js";
import { failure } from "./states.js";

/** Start a question and go to its answer. A refusal is shown in `trouble`. It may follow `earlier` saved answers. */
export async function ask(request, trouble, button, earlier = []) {
  if (button.ariaDisabled) return;
  button.ariaDisabled = "true";
  try {
    const history = earlier.map((one) => ({ question: one.request.question, answer: one.answer.answer }));
    const { id } = await call("POST", "answers", { ...request, history });
    go(`answers/${id}`, { follows: earlier.map((one) => one.id) });
  } catch (error) {
    fill(trouble, failure(error, () => ask(request, trouble, button, earlier)));
    button.ariaDisabled = null;
  }
}

/** Over an answer it `isBrief`, and shows its limits only if it has any. */
export function questionForm(periods, { question, period, mode, title }, isBrief = false) {
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  const placeholder = "Ask about any period, or about what changed";
  const attributes = { rows: 1, maxlength: 8000, required: true, dir: "auto", "aria-label": "Question" };
  const text = h("textarea", { ...attributes, placeholder, onkeydown }, question);
  const range = rangePicker("period", "Periods", periods, period);
  const [titled, wanted] = titleField(title);
  const modes = select("mode", MODES, mode ?? "auto");
  const send = h("button.primary", "Ask");
  const trouble = h("div.trouble");
  const onsubmit = (event) => {
    event.preventDefault();
    const limits = { period: range.range() || null, title: wanted.value.trim() || null };
    if (text.value.trim()) ask({ question: text.value.trim(), ...limits, mode: modes.value }, trouble, send);
  };
  const isBare = isBrief && !period && !title && modes.value === "auto";
  const options = h("div.options", !isBare && [range, titled, h("label.field", "Search", modes)], send);
  const form = h(`form.question.card.${isBare ? "bare" : ""}`, { onsubmit }, text, options);
  return h("div.stack", form, trouble);
}
