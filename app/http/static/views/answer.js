// One question: its answer as it is written, then its coverage and evidence.

import { call, events, get, Problem } from "../api.js";
import { counted, fill, h, number } from "../dom.js";
import { link, reload } from "../links.js";
import { checkHealth, coverageStrip } from "../parts/coverage.js";
import { ask, questionForm } from "../parts/question.js";
import { cited, prose } from "../parts/prose.js";
import { quoteBlock } from "../parts/quotes.js";
import { figures } from "../parts/series.js";
import { advice, failure, loading, notice, warnings } from "../parts/states.js";

export async function answerView({ id, signal, periods }) {
  const path = `answers/${encodeURIComponent(id)}`;
  const saved = await get(path, {}, signal);
  const result = h("div.stack");
  const announcer = h("p.unseen", { role: "status" });
  document.title = `${saved.request.question} · eragraph`;
  if (saved.state === "running") {
    follow(path, result, signal).then(
      ([ended, text]) => {
        const focused = result.contains(document.activeElement);
        fill(result, outcome(ended, periods, text));
        fill(announcer, ended.answer ? "The answer is ready." : "There is no answer.");
        if (focused) document.querySelector("main").focus({ preventScroll: true });
        // The question may have found a period down, or up again. If this fails, the next view says why.
        checkHealth(signal).catch(() => {});
      },
      (error) => signal.aborted || fill(result, failure(error, reload)),
    );
  } else {
    fill(result, outcome(saved, periods));
  }
  return h("div.stack", h("h1.unseen", "Answer"), questionForm(periods, saved.request), result, announcer);
}

async function follow(path, result, signal) {
  const text = h("div.writing");
  let written = "";
  const trouble = h("div.trouble");
  const onclick = () => call("POST", `${path}/cancel`).catch((error) => fill(trouble, failure(error)));
  const stop = h("button", { type: "button", onclick }, "Stop");
  fill(result, h("section.card.stack", h("div.bar", loading("Searching and writing…"), stop), text, trouble));
  for await (const event of events(`${path}/stream`, signal)) {
    if (event.saved) return [event.saved, written];
    if (event.error) throw new Problem(event.error.message);
    fill(text, prose((written += event.text), [], true));
  }
  throw new Problem("The answer broke off before its end.");
}

function outcome({ state, request, answer, error, struck }, periods, unfinished) {
  if (state === "done") {
    const evidence = answer.evidence.length > 0 && evidenceList(answer.evidence, request);
    return h(`div.answer.${evidence ? "split" : ""}`, answerCard(answer, request, periods, struck), evidence);
  }
  // Ticked quotes that are gone would fail the question each time.
  const areGone = error?.type === "not_found" && request.only.length > 0;
  const again = areGone ? unticked(request) : askButton("Ask again", request);
  if (error) return notice("bad", advice(error.message), error.type !== "invalid_request" && again);
  return [
    notice("warn", h("p", "Stopped before the answer was finished."), again),
    unfinished && h("div.card", prose(unfinished, [], true)),
  ];
}

function askButton(label, request) {
  const trouble = h("div.trouble");
  const button = h("button", { type: "button", onclick: () => ask(request, trouble, button) }, label);
  return [button, trouble];
}

const unticked = (request) => askButton("Ask again without ticks", { ...request, only: [] });

function aboutTicks(request, evidence) {
  const used = evidence.filter((quote) => request.only.includes(quote.id)).length;
  const ticked = counted(request.only.length, "ticked quote");
  if (used === request.only.length) return notice("info", `Made from ${ticked} alone.`);
  return notice("warn", h("p", `Made from ${used} of ${ticked}.`), unticked(request));
}

function answerCard(answer, request, periods, struck) {
  const tokens = answer.usage.prompt_tokens + answer.usage.completion_tokens;
  const isCharted = answer.series.length > 0;
  const isUnsure = answer.confidence === "low" && answer.evidence.length > 0;
  const caution = isUnsure && [" ", h("span.tag.warn", "low confidence")];
  const title = { answered: "Answer", partial: "Partial answer", no_evidence: "No evidence" }[answer.status];
  const facts = [
    answer.scope.replace(/^(\S+)\.\.$/, "from $1").replace(/^\.\./, "up to "),
    request.title && `titles with “${request.title}”`,
    `${answer.mode} search`,
    tokens && `${number(tokens)} tokens`,
  ];
  const suggestions = answer.suggestions.map((name) => h("a.chip", { href: link("timeline", { name }) }, name));
  // A result is the first line of the text, which may add its citations.
  const [first, ...others] = answer.answer.split("\n");
  const leads = answer.result && first.startsWith(answer.result.text);
  // The chart and its table hold the figures that the text lists.
  const lines = (leads ? others : [first, ...others]).filter((line) => !(isCharted && line.startsWith("Values: ")));
  const byModel = answer.usage.calls + answer.usage.cached_calls > 0;
  return h(
    "section.card.stack",
    { "aria-label": "Answer" },
    h("div.bar", h("h2", title, caution), h("span.facts", facts.filter(Boolean).join(" · "))),
    // The first warning of a struck answer says so.
    struck && notice("warn", h("p", answer.warnings[0]), askButton("Ask again", { ...request, only: [] })),
    !struck && request.only.length > 0 && aboutTicks(request, answer.evidence),
    coverageStrip(answer.coverage, periods),
    leads && headline(first, answer.evidence),
    isCharted && figures(answer),
    prose(lines.join("\n"), answer.evidence, byModel),
    suggestions.length > 0 && h("div.chips", "Names like it:", suggestions),
    warnings(answer.warnings.slice(struck ? 1 : 0)),
  );
}

/** What was worked out, and under it from what. */
function headline(line, evidence) {
  const [, finding = line, basis = ""] = /^(.+?[^A-Z]\.) ([^[a-z].*)$/s.exec(line) ?? [];
  return h("p.result", { dir: "auto" }, h("strong", cited(finding, evidence)), basis && " ", cited(basis, evidence));
}

function evidenceList(evidence, request) {
  const boxes = evidence.map((quote) => h("input", { type: "checkbox", "aria-label": `Keep quote ${quote.n}` }));
  const ticked = () => evidence.filter((_, at) => boxes[at].checked).map((quote) => quote.id);
  const trouble = h("div.trouble");
  const send = h("button", { type: "button", onclick: () => ask({ ...request, only: ticked() }, trouble, send) });
  const onchange = () => {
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
