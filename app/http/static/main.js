// Shows the view that the address names.

import { abilities, get } from "./api.js";
import { fill, h } from "./dom.js";
import { keep, kept, link, moved, place } from "./links.js";
import { checkHealth } from "./parts/coverage.js";
import { showDocument } from "./parts/reader.js";
import { empty, load } from "./parts/states.js";
import { addView } from "./views/add.js";
import { answerView } from "./views/answer.js";
import { askView } from "./views/ask.js";
import { briefsView } from "./views/briefs.js";
import { compareView } from "./views/compare.js";
import { documentsView } from "./views/documents.js";
import { figuresView } from "./views/figures.js";
import { graphView } from "./views/graph.js";
import { periodsView } from "./views/periods.js";
import { referenceView } from "./views/reference.js";
import { savedView } from "./views/saved.js";
import { grepView, passagesView } from "./views/search.js";
import { themesView } from "./views/themes.js";
import { timelineView } from "./views/timeline.js";

// Each has its title, what draws it, and perhaps the view under whose tab it lies.
const VIEWS = new Map([
  ["ask", ["Ask", askView]],
  ["grep", ["Search", grepView]],
  ["search", ["Passages", passagesView, "grep"]],
  ["figures", ["Figures", figuresView]],
  ["timeline", ["Timeline", timelineView]],
  ["graph", ["Graph", graphView]],
  ["themes", ["Themes", themesView]],
  ["compare", ["Compare", compareView]],
  ["documents", ["Documents", documentsView]],
  ["add", ["Add documents", addView, "documents"]],
  ["periods", ["Periods", periodsView]],
  ["answers", ["Saved", (context) => (context.id ? answerView : savedView)(context)]],
  ["briefs", ["Briefs", briefsView]],
  ["api", ["API", referenceView]],
]);
// A member that has never been reached is listed by its address instead.
const PERIOD = /^(FY)?\d{4}(-[QW]?\d+)*$/;

const main = document.querySelector("main");
let leaving = new AbortController();
let lastPath = null;

function show() {
  const here = place();
  const isNewView = moved();
  if (isNewView) showView(here);
  showDocument(here.reader, !isNewView);
}

function showView({ path, view, id, values }) {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  const [title, draw, tab = view] = VIEWS.get(view) ?? ["Not found", notFound];
  const field =
    view === lastPath?.split("/")[0] && main.contains(document.activeElement) && document.activeElement.name;
  document.title = `${title} · eragraph`;
  showTabs(id && view === "answers" ? "ask" : tab, values);
  if (lastPath !== null) main.focus({ preventScroll: true });
  lastPath = path;
  scrollTo(0, 0);
  main.addEventListener("settled", findPlace, { once: true, signal });

  load(main, signal, async () => {
    const [partitions, able] =
      view === "api" ? [[]] : await Promise.all([checkHealth(signal), get("abilities", {}, signal)]);
    Object.assign(abilities, able);
    if (!partitions.length && !["api", "answers", "briefs", "add"].includes(view))
      return abilities.why_not_write ? nothingIndexed() : location.replace(link("add"));
    const periods = partitions.map((partition) => partition.period).filter((period) => PERIOD.test(period));
    return draw({ id, values, signal, partitions, periods });
  }).then(() => field && !signal.aborted && document.getElementsByName(field)[0]?.focus());
}

function showTabs(current, { name, id }) {
  const tabs = [...VIEWS].map(([view, [title, , under]]) => {
    const href = link(view, view !== current && ["timeline", "graph"].includes(view) ? { name, id } : {});
    return !under && h("a", { href, "aria-current": view === current && "page" }, title);
  });
  const bar = fill(document.querySelector("nav"), tabs);
  bar.scrollTo((bar.querySelector("[aria-current]")?.offsetLeft ?? 0) - bar.clientWidth / 2, 0);
}

/** Once all of a view is drawn: where its reader left it, or else at what the link names. */
function findPlace() {
  if (kept("scroll") !== undefined) scrollTo(0, kept("scroll"));
  else main.querySelector(".linked")?.scrollIntoView();
  const bar = main.querySelector(".column[aria-pressed=true]");
  bar?.closest(".chart").scrollTo(bar.offsetLeft - innerWidth / 2, 0);
}

const notFound = () => empty("There is no such view", h("a", { href: link("ask") }, "Ask a question"));

const nothingIndexed = () =>
  empty("Nothing is indexed yet", "Run ", h("code", "eragraph index PATH --store DIR"), ", then reload this page.");

document.getElementById("skip").addEventListener("click", () => main.focus());
history.scrollRestoration = "manual";
addEventListener("click", () => keep("scroll", scrollY), { capture: true });
addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  const field = (document.querySelector("dialog[open]") ?? main).querySelector("textarea, input[type=search]");
  if (event.key !== "/" || !field || event.target.matches("input, textarea, select")) return;
  event.preventDefault();
  field.focus();
});
show();
