// A document, opened over the view at the quoted passage: as it is printed where that can be, or else as text.

import { get } from "../api.js";
import { fill, h, number } from "../dom.js";
import { keep, kept, link, linkOver, place } from "../links.js";
import { checksum, patternOf } from "./quotes.js";
import { load, loading, notice } from "./states.js";
import { counting, drawText, partsOf } from "./text.js";

// A shorter document is taken in at a glance, and gets no outline and no search.
const LONG = 3_000;
const WHOLE_OUTLINE = 1_000_000;

const dialog = document.getElementById("reader");
let closing = new AbortController();
// A whole page is too small to read on a phone.
dialog.classList.toggle("zoomed", matchMedia("(max-width: 40rem)").matches);

// Closing leaves no step in the history, or Back would open the document again.
dialog.addEventListener("close", () => {
  if (dialog.open || !place().reader.doc) return;
  if (kept("overView")) history.back();
  else location.replace(linkOver({}));
});
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

/** `overView` says that the step before in the history is the view beneath. */
export function showDocument(reader, overView) {
  closing.abort();
  if (!reader.doc) {
    dialog.close();
    fill(dialog);
    return;
  }
  closing = new AbortController();
  const { signal } = closing;
  const title = h("h2", { id: "reader-title", dir: "auto" }, "Document");
  const facts = h("p.facts");
  const tools = h("div.tools");
  const body = h("div.reading", { tabindex: 0, autofocus: true, role: "document", "aria-label": "Document" });
  const close = h("button", { type: "button", onclick: () => dialog.close() }, "Close");
  fill(dialog, h("header", h("div", title, facts), close), tools, body);
  if (!dialog.open) {
    if (overView) keep("overView", true);
    dialog.showModal();
  }

  load(body, signal, async () => {
    const found = await get(`documents/${encodeURIComponent(reader.doc)}`, { period: reader.in, blocks: true }, signal);
    const about = new Set([
      found.version && `version ${found.version}`,
      found.stated_date ?? found.date,
      found.subject,
    ]);
    about.delete(found.period);
    for (const [name, value] of Object.entries(found.metadata)) about.add(`${name}: ${value}`);
    const compare = h("a.fixed", { href: link("compare", { after: found.id }) }, "Compare with…");
    fill(title, found.title || found.source);
    const known = [...about].filter(Boolean).map((fact) => `${fact} · `);
    fill(facts, h("span.period", found.period), known, h("span.wide", `${found.source} · `), compare);
    return viewer(found, reader, tools, signal);
  });
}

function viewer(found, reader, tools, signal) {
  const { text } = found;
  const { toUnits, toPoints } = counting(text);
  const blocks = found.blocks.map((block) => ({ ...block, start: toUnits(block.start), end: toUnits(block.end) }));
  const parts = partsOf(text, blocks);
  const pageAt = (offset) => (parts.findLast((part) => part.start <= offset && part.page) ?? blocks[0])?.page;
  const pages = blocks.reduce((last, block) => Math.max(last, block.page ?? 0), 0);
  const topOf = (page) => ({ start: parts.find((part) => part.page >= page)?.start ?? 0, page });

  const [, start, end] = /^(\d+)-(\d+)$/.exec(reader.at ?? "")?.map((offset) => toUnits(+offset)) ?? [];
  const passage = start < end && text.slice(start, end);
  const quote = passage && (!reader.sum || checksum(passage) === reader.sum) && { start, end, page: pageAt(start) };
  const isPdf = pages > 0 && /\.pdf$/i.test(found.source);
  const stage = h("div.stack", loading());
  let isPrinted = isPdf;
  let drawing = new AbortController();
  let here;

  /** A place has a `start` and its `page`, and an `end` if it is to be marked. */
  async function show(to) {
    drawing.abort();
    const own = (drawing = new AbortController());
    here = to;
    pager.show(to.page);
    modes.forEach((mode, n) => mode.setAttribute("aria-pressed", isPrinted === (n === 0)));
    await load(stage, AbortSignal.any([signal, own.signal]), () => (isPrinted ? printed(to) : asText(to)), true);
    if (own.signal.aborted || signal.aborted) return;
    const mark = (to.end || isPrinted) && (stage.querySelector(".sought") ?? stage.querySelector("mark, .marker"));
    const part = [...stage.querySelectorAll("[data-end]")].find((one) => +one.dataset.end > to.start);
    if (mark) mark.scrollIntoView({ block: "center", inline: mark.matches(".marker") ? "start" : "nearest" });
    else if (part && to.start > 0) part.scrollIntoView();
    else stage.parentElement?.scrollTo(0, 0);
  }
  function asText(to) {
    const sought = to.end && to !== quote && { ...to, attributes: { class: "sought" } };
    return drawText(text, parts, to.start, [quote, sought].filter(Boolean));
  }
  async function printed(to) {
    const mark = to.end ? to : quote;
    const asked = { period: found.period, ...(mark && { start: toPoints(mark.start), end: toPoints(mark.end) }) };
    try {
      const page = await get(`documents/${found.id}/pages/${to.page}`, asked, signal);
      return await picture(page, to.page, mark && text.slice(mark.start, mark.end));
    } catch (error) {
      if (![404, 503].includes(error.status)) throw error;
      return [h("div.pinned", notice("info", `${error.message} This is the stored text.`)), asText(to)];
    }
  }
  /** Where the text has been scrolled to, unless the place last gone to is still in sight. */
  function inSight() {
    const { top, bottom } = stage.parentElement.getBoundingClientRect();
    const seen = (one) => one.getBoundingClientRect().bottom > top && one.getBoundingClientRect().top < bottom;
    const shown = [...stage.querySelectorAll("[data-start]")].filter(seen).map((one) => pageAt(+one.dataset.start));
    return !shown.length || shown.includes(here.page) ? here : topOf(shown[0]);
  }
  const modes = ["Printed page", "Text"].map((label, n) => {
    const onclick = () => {
      isPrinted = n === 0;
      show(inSight());
    };
    return h("button", { type: "button", onclick }, label);
  });
  const pager = pageTurner(pages, (page) => show(topOf(page)));
  const goTo = (from, to) => show({ start: from, end: to, page: pageAt(from) });
  const isLong = text.length > LONG || pages > 1;
  fill(
    tools,
    isPdf && h("div.switch", modes),
    pages > 1 && pager,
    isLong && quote && h("button.quiet", { type: "button", onclick: () => show(quote) }, "Back to the quote"),
    isLong &&
      h(
        "div.finding",
        outline(found, (heading) => goTo(toUnits(heading.start)), signal),
        finder(text, goTo, () => here.start),
      ),
  );
  // Only what is in the page can be scrolled to.
  setTimeout(() => show(quote || topOf(Math.min(pages, Math.max(1, parseInt(reader.page) || 1)))));
  const changed = "The document has changed since it was quoted, so the passage is not marked.";
  return [reader.at && !quote && notice("warn", changed), stage];
}

/** On a canvas, since the picture comes with the token and so has no address of its own. */
async function picture({ image, marks }, page, quoted) {
  const bitmap = await createImageBitmap(new Blob([Uint8Array.from(atob(image), (byte) => byte.charCodeAt(0))]));
  const label = `Page ${page}, as printed${marks.length ? `. Marked: ${quoted}` : ""}`;
  const canvas = h("canvas", { width: bitmap.width, height: bitmap.height, role: "img", "aria-label": label });
  canvas.getContext("2d").drawImage(bitmap, 0, 0);
  const markers = marks.map(([left, top, right, bottom]) =>
    h("span.marker", { "--left": left, "--top": top, "--width": right - left, "--height": bottom - top }),
  );
  const onclick = () => {
    fill(zoom, dialog.classList.toggle("zoomed") ? "Fit the width" : "Zoom in");
    markers[0]?.scrollIntoView({ block: "center", inline: "start" });
  };
  const zoom = h("button", { type: "button", onclick }, dialog.matches(".zoomed") ? "Fit the width" : "Zoom in");
  return [h("div.printed", canvas, markers), h("div.zoom", zoom)];
}

function pageTurner(pages, turnTo) {
  const field = h("input", { type: "number", min: 1, max: pages, "aria-label": "Page" });
  const turn = (step) => turnTo(Math.min(pages, Math.max(1, (parseInt(field.value) || 1) + step)));
  const button = (label, sign, step) =>
    h("button", { type: "button", "aria-label": label, onclick: () => turn(step) }, sign);
  field.addEventListener("change", () => turn(0));
  const pager = h("div.pager", button("Previous page", "‹", -1), field, `of ${pages}`, button("Next page", "›", 1));
  pager.show = (page) => (field.value = page);
  return pager;
}

function outline(found, goTo, signal) {
  const list = h("select", { "aria-label": "Outline", hidden: true });
  const offer = ({ outline: headings }) => {
    const named = ({ text, depth, page }) => "\u2003".repeat(depth) + text.slice(0, 90) + (page ? ` · ${page}` : "");
    fill(
      list,
      h("option", { hidden: true }, "Outline"),
      headings.map((heading) => h("option", named(heading))),
    );
    list.addEventListener("change", () => goTo(headings[list.selectedIndex - 1]));
    list.hidden = headings.length < 2;
  };
  // The document can be read without it.
  get("read", { id: found.id, outline: true, characters: WHOLE_OUTLINE }, signal).then(offer, () => {});
  return list;
}

/** It searches all the text, of which the browser's own search sees only the stretch that is drawn. */
function finder(text, goTo, position) {
  const field = h("input", { type: "search", placeholder: "Find in document", "aria-label": "Find in document" });
  const status = h("span.facts.fixed", { role: "status" });
  let [sought, hits, at] = ["", [], 0];
  const move = (step) => {
    if (sought === field.value.trim()) at += step;
    else {
      sought = field.value.trim();
      hits = sought ? [...text.matchAll(new RegExp(patternOf(sought), "giu"))] : [];
      at = Math.max(
        0,
        hits.findIndex((hit) => hit.index >= position()),
      );
    }
    at = (at + hits.length) % (hits.length || 1);
    fill(status, hits.length ? `${number(at + 1)} of ${number(hits.length)}` : sought && "Not found");
    if (hits.length) goTo(hits[at].index, hits[at].index + hits[at][0].length);
  };
  const onsubmit = (event) => {
    event.preventDefault();
    move(1);
  };
  const back = h("button", { type: "button", "aria-label": "Previous match", onclick: () => move(-1) }, "↑");
  return h("form.pager", { onsubmit }, field, status, back, h("button", { "aria-label": "Next match" }, "↓"));
}
