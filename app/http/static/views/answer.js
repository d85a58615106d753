// One question: how it was understood, its answer as it is written, then its coverage and evidence.

import { abilities, call, events, get, Problem } from "../api.js";
import { counted, fill, h, number } from "../dom.js";
import { keep, kept, link, reload } from "../links.js";
import { checkHealth, coverageStrip } from "../parts/coverage.js";
import { pinAnswer } from "../parts/pin.js";
import { headline, prose } from "../parts/prose.js";
import { inBrief, listOf, OPERATIONS, queryForm, valuesOf } from "../parts/query.js";
import { ask, questionForm } from "../parts/question.js";
import { quoteBlock } from "../parts/quotes.js";
import { figures, repeatsTable } from "../parts/series.js";
import { areAlike, inOrder } from "../parts/sides.js";
import { advice, failure, loading, notice, warnings } from "../parts/states.js";

const MOST_TURNS = 10;

const pathOf = (id) => `answers/${encodeURIComponent(id)}`;

export async function answerView(view) {
  const { id, signal, periods, values } = view;
  // An earlier turn may have been deleted since.
  const turns = listOf(values.follows)
    .slice(-MOST_TURNS)
    .map((turn) => get(pathOf(turn), {}, signal).catch(() => null));
  const [saved, ...earlier] = await Promise.all([get(pathOf(id), {}, signal), ...turns]);
  const context = { ...view, earlier: earlier.filter((turn) => turn?.answer) };
  const result = h("div.stack");
  const announcer = h("p.unseen", { role: "status" });
  document.title = `${saved.request.question} · eragraph`;
  if (saved.state === "running") {
    follow(pathOf(id), result, signal).then(
      ([ended, text]) => {
        const focused = result.contains(document.activeElement);
        fill(result, outcome(ended, context, text));
        fill(announcer, ended.answer ? "The answer is ready." : "There is no answer.");
        if (focused) document.querySelector("main").focus({ preventScroll: true });
        // The question may have found a period down, or up again. If this fails, the next view says why.
        checkHealth(signal).catch(() => {});
      },
      (error) => signal.aborted || fill(result, failure(error, reload)),
    );
  } else {
    fill(result, outcome(saved, context));
  }
  const form = questionForm(periods, saved.request, true);
  return h("div.stack", h("h1.unseen", "Answer"), thread(context.earlier), form, result, announcer);
}

function thread(earlier) {
  const turn = ({ id, request }, at) => {
    const href = link(pathOf(id), { follows: earlier.slice(0, at).map((one) => one.id) });
    return h("a.chip", { href, dir: "auto" }, request.question);
  };
  return earlier.length > 0 && h("div.chips", "Following on from", earlier.map(turn));
}

const stepItem = ({ command, summary }) =>
  h("li", h("code", command), summary && h("span.facts", { dir: "auto" }, summary));

async function follow(path, result, signal) {
  const steps = h("ol.steps", { "aria-label": "Steps", "aria-live": "polite" });
  const text = h("div.writing");
  let written = "";
  const trouble = h("div.trouble");
  const onclick = () => call("POST", `${path}/cancel`).catch((error) => fill(trouble, failure(error)));
  const stop = h("button", { type: "button", onclick }, "Stop");
  fill(result, h("section.card.stack", h("div.bar", loading("Searching and writing…"), stop), steps, text, trouble));
  for await (const event of events(`${path}/stream`, signal)) {
    if (event.saved) return [event.saved, written];
    if (event.error) throw new Problem(event.error.message);
    if (event.step) steps.append(stepItem(event.step));
    if (event.text) fill(text, prose((written += event.text), [], true));
  }
  throw new Problem("The answer broke off before its end.");
}

function outcome(saved, context, unfinished) {
  const { state, request, answer, error } = saved;
  if (state === "done") {
    const evidence = answer.evidence.length > 0 && evidenceList(answer.evidence, request, context);
    return [
      // It may name a title or a subject that has been removed.
      !saved.struck && OPERATIONS[answer.query?.operation] && understanding(answer.query, context),
      h(`div.answer.${evidence ? "split" : ""}`, answerCard(saved, context), evidence),
    ];
  }
  // Ticked quotes that are gone would fail the question each time.
  const areGone = error?.type === "not_found" && request.only.length > 0;
  const again = areGone ? unticked(request, context) : askButton("Ask again", request, context);
  if (error) return notice("bad", advice(error.message), error.type !== "invalid_request" && again);
  return [
    notice("warn", h("p", "Stopped before the answer was finished."), again),
    unfinished && h("div.card", prose(unfinished, [], true)),
  ];
}

/** On a phone the controls would fill the screen, so there they wait behind their summary. */
function understanding(query, context) {
  const values = valuesOf(query);
  return h(
    "details.card.understood",
    { open: matchMedia("(min-width: 58rem)").matches },
    h("summary", h("strong", "Understood as "), h("span", { dir: "auto" }, inBrief(query.operation, values))),
    queryForm(query.operation, values, context, { action: "Run", offered: Object.keys(OPERATIONS) }),
  );
}

function askButton(label, request, { earlier }) {
  const trouble = h("div.trouble");
  const button = h("button", { type: "button", onclick: () => ask(request, trouble, button, earlier) }, label);
  return [button, trouble];
}

const unticked = (request, context) => askButton("Ask again without ticks", { ...request, only: [] }, context);

function aboutTicks(request, evidence, context) {
  const used = evidence.filter((quote) => request.only.includes(quote.id)).length;
  const ticked = counted(request.only.length, "ticked quote");
  if (used === request.only.length) return notice("info", `Made from ${ticked} alone.`);
  return notice("warn", h("p", `Made from ${used} of ${ticked}.`), unticked(request, context));
}

function answerCard(saved, context) {
  const { answer, request, struck } = saved;
  const tokens = answer.usage.prompt_tokens + answer.usage.completion_tokens;
  const byModel = answer.usage.calls + answer.usage.cached_calls > 0;
  const isMarkdown = byModel || request.brief;
  const isUnsure = answer.confidence === "low" && answer.evidence.length > 0;
  const caution = isUnsure && [" ", h("span.tag.warn", "low confidence")];
  const isPassages = answer.query?.operation === "search" && !isMarkdown && !answer.points.length;
  const titles = isPassages ? ["Passages", "Passages, from some periods"] : ["Answer", "Partial answer"];
  const title = { answered: titles[0], partial: titles[1], no_evidence: "No evidence" }[answer.status];
  const facts = [
    answer.scope.replace(/^(\S+)\.\.$/, "from $1").replace(/^\.\./, "up to "),
    request.title && `titles with “${request.title}”`,
    tokens && `${number(tokens)} tokens`,
  ];
  const suggestions = answer.suggestions.map((name) => h("a.chip", { href: link("timeline", { name }) }, name));
  // A result is the first line of the text, which may add its citations.
  const [first, ...others] = answer.answer.split("\n");
  const leads = answer.result && first.startsWith(answer.result.text);
  const isCharted = answer.series.length > 0;
  const lines = (leads ? others : [first, ...others]).filter((line) => isMarkdown || !repeatsTable(line, answer));
  const told = (leads ? [first, ...lines] : lines).join("\n");
  const measures = answer.query?.operation === "figures" && valuesOf(answer.query);
  return h(
    "section.card.stack",
    { "aria-label": "Answer" },
    h("div.bar", h("h2", title, caution), h("span.facts", facts.filter(Boolean).join(" · "))),
    // The first warning of a struck answer says so.
    struck && notice("warn", h("p", answer.warnings[0]), askButton("Ask again", { ...request, only: [] }, context)),
    !struck && request.only.length > 0 && aboutTicks(request, answer.evidence, context),
    answer.steps.length > 0 &&
      h("details", h("summary.facts", counted(answer.steps.length, "step")), h("ol.steps", answer.steps.map(stepItem))),
    leads && headline(first, answer.evidence),
    // Why there is no result must be read before the values are.
    !leads && isCharted && !isMarkdown && prose(lines.shift() ?? "", answer.evidence),
    isCharted && figures(answer, measures, context.signal),
    prose(lines.join("\n"), answer.evidence, isMarkdown),
    suggestions.length > 0 && h("div.chips", "Names like it:", suggestions),
    warnings(answer.warnings.slice(struck ? 1 : 0)),
    h("div.actions", waysOn(answer), pinAnswer({ ...answer, answer: told })),
    abilities.why_not_keep && h("p.facts", abilities.why_not_keep),
    coverageStrip(answer.coverage, context.periods, saved.periods),
    byModel && followUp(saved, context),
  );
}

/** Where the whole of what the answer only samples can be seen. */
function waysOn({ query, evidence }) {
  const to = (view, values, label) => h("a.chip", { href: link(view, values) }, label);
  const best = evidence[0];
  const others = evidence.filter((quote) => quote.document !== best.document);
  const other = others.find((quote) => areAlike(quote, best)) ?? others[0];
  const [before, after] = other ? [best, other].sort(inOrder).map((quote) => quote.document) : [];
  if (query?.operation === "diff") {
    const areTwoVersions = query.title && !query.speaker && new Set(others.map((quote) => quote.document)).size === 1;
    return to("compare", areTwoVersions ? { before, after } : valuesOf(query), "Compare: see every change");
  }
  return [
    query?.operation === "grep" && to("grep", { ...valuesOf(query), each_document: false }, "See every hit"),
    best && to("compare", { before, after: after ?? best.document }, "Compare documents"),
  ];
}

/** It keeps the limits that were set for the question, and the model reads it against the earlier turns. */
function followUp(saved, { earlier }) {
  const field = h("input", {
    required: true,
    maxlength: 8000,
    dir: "auto",
    placeholder: "Ask a follow-up",
    "aria-label": "Follow-up",
  });
  const [send, trouble] = [h("button", "Send"), h("div.trouble")];
  const onsubmit = (event) => {
    event.preventDefault();
    const request = { ...saved.request, question: field.value.trim(), only: [], brief: false };
    if (request.question) ask(request, trouble, send, [...earlier, saved].slice(-MOST_TURNS));
  };
  return [h("form.follow-up", { onsubmit }, field, send), trouble];
}

function evidenceList(evidence, request, { earlier }) {
  const box = ({ id, n }) =>
    h("input", { type: "checkbox", checked: kept("ticks")?.includes(id), "aria-label": `Tick quote ${n}` });
  const boxes = evidence.map(box);
  const ticked = () => evidence.filter((_, at) => boxes[at].checked).map((quote) => quote.id);
  const trouble = h("div.trouble");
  const onclick = () => ask({ ...request, only: ticked() }, trouble, send, earlier);
  const send = h("button", { type: "button", onclick });
  const onchange = () => {
    keep("ticks", ticked());
    const count = ticked().length;
    fill(send, count ? `Answer from ${counted(count, "ticked quote")}` : "Tick quotes to answer from them alone");
    send.disabled = !count;
    send.classList.toggle("primary", count > 0);
  };
  onchange();
  const items = evidence.map((quote, at) => h("li", h("label", boxes[at], String(quote.n)), quoteBlock(quote)));
  return h(
    "section.evidence.card",
    { "aria-label": "Evidence", onchange },
    h("div.bar", h("h2", "Evidence"), send),
    trouble,
    h("ol", items),
  );
}
