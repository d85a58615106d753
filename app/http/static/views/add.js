// Adding, correcting and removing documents. The store changes only when Build is pressed.

import { abilities, call, get, getList } from "../api.js";
import { counted, fill, h, number } from "../dom.js";
import { link } from "../links.js";
import { checkHealth } from "../parts/coverage.js";
import { opener } from "../parts/quotes.js";
import { dropped, isSending, picked, sendAll, sending } from "../parts/sending.js";
import { advice, empty, failure, heading, inSteps, load, notice } from "../parts/states.js";

const POLL_MILLISECONDS = 400;
const MOST_POLLS_FOR_SERVERS = 150;
const MOST_LISTED = 100_000;
const MOST_REFUSALS = 20;
const STEP = 100;
const DRAFT = "eragraph-changes";
const AWAITED = "eragraph-building";
// A note may end with a remedy that only the command has.
const FLAG_ADVICE = /(?<=\.) [^.]* --[a-z][^.]*\.$/;
const FIELDS = {
  date: {
    label: "Date",
    pattern: "\\s*(FY)?\\d{4}(-?[QqHhWw]\\d\\d?|-\\d\\d?(-\\d\\d?)?)?\\s*",
    title: "A day or a period, such as 2024-03-15, 2024-03, 2024-Q1 or 2024",
  },
  version: { label: "Version", pattern: "\\s*[vV]?\\d[\\w.~ \\-]*", title: "A number such as 2 or 1.10.0" },
  subject: { label: "Subject", title: "Whom it is by or about, such as a company" },
};

const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));

export async function addView({ values, signal, partitions }) {
  if (abilities.why_not_write) return empty("Documents cannot be changed here", abilities.why_not_write);
  let { waiting, job, most_bytes } = await get("uploads", {}, signal);
  /** By document: the fields that were changed, and `remove`. They last until they are built or the tab is closed. */
  let draft = JSON.parse(sessionStorage.getItem(DRAFT)) ?? {};
  let stored = [];
  let isFollowing = false;
  const [status, outcome, trouble] = [
    h("div.trouble"),
    h("div.trouble.stack", { role: "status", tabindex: -1 }),
    h("div.trouble"),
  ];
  const [waitingBox, storedBox, totals] = [
    h("section.stack.trouble", { tabindex: -1 }),
    h("div.stack"),
    h("div.totals"),
  ];
  const build = h("button.primary", "Build");
  const footer = h("div.card.bar.footer", totals, build);

  const attempt = (work) => async (event) => {
    event?.preventDefault();
    fill(trouble);
    try {
      await work(event);
    } catch (error) {
      if (!signal.aborted) fill(trouble, failure(error)).scrollIntoView({ block: "nearest" });
    }
  };

  function changes() {
    const documents = [...waiting.flatMap((upload) => upload.documents), ...stored];
    const edited = [...new Set(documents.map(({ id }) => id))].filter((id) => draft[id]);
    return {
      add: waiting.filter((upload) => upload.count).map((upload) => upload.key),
      correct: edited.filter((id) => !draft[id].remove).map((id) => ({ document: id, ...draft[id] })),
      remove: edited.filter((id) => draft[id].remove),
    };
  }
  function edit(id, field, value) {
    const { [field]: _, ...others } = draft[id] ?? {};
    draft[id] = value === undefined ? others : { ...others, [field]: value };
    if (!Object.keys(draft[id]).length) delete draft[id];
    sessionStorage.setItem(DRAFT, JSON.stringify(draft));
    showTotals();
  }
  function showTotals() {
    const { correct, remove } = changes();
    const added = waiting.reduce((sum, upload) => sum + upload.count, 0);
    const parts = [
      added && `${counted(added, "document")} to add`,
      correct.length && counted(correct.length, "correction"),
      remove.length && `${number(remove.length)} to remove`,
    ].filter(Boolean);
    fill(
      totals,
      parts.map((part) => h("span", part)),
    );
    footer.hidden = !parts.length || isFollowing || isSending();
    // What is typed during a build would be missing from it.
    waitingBox.inert = isFollowing;
    storedBox.inert = isFollowing && job?.kind === "build";
  }

  /** Until nothing runs and nothing is left to read. `start` begins a job. */
  async function follow(start) {
    if (isFollowing) return;
    isFollowing = true;
    try {
      job = (await start?.()) ?? job;
      for (;;) {
        const isNews = job?.state === "running" || (job?.kind === "build" && sessionStorage.getItem(AWAITED));
        if (isNews) await finished();
        ({ waiting } = await get("uploads", {}, signal));
        if ((isNews && job.error) || isSending() || waiting.every((upload) => upload.is_read)) break;
        job = await call("POST", "uploads/read", {}, signal);
      }
    } finally {
      const wasWatched = status.contains(document.activeElement);
      isFollowing = false;
      showStatus();
      showWaiting();
      if (wasWatched) (outcome.querySelector("a") ?? (outcome.firstChild ? outcome : waitingBox)).focus();
    }
  }
  async function finished() {
    const isBuild = job.kind === "build";
    if (isBuild) fill(outcome);
    // The outcome of a build is shown even if it ends while another view is.
    if (isBuild) sessionStorage.setItem(AWAITED, "yes");
    showStatus();
    panel.focus();
    let now = job;
    while (now.state === "running") {
      job = now;
      showStatus();
      await pause();
      now = (await get("build", {}, signal)) ?? { ...job, state: "failed", error: "The server was restarted." };
    }
    const isBuilt = isBuild && now.state === "done";
    if (isBuilt) await built();
    job = now;
    const next = isBuilt && partitions.length > 0 && h("a", { href: link("ask") }, "Ask a question");
    const lines = job.messages.map((line) => h("p", line));
    const notices = [
      lines.length > 0 && notice(isBuilt ? "info" : "warn", lines, next),
      job.error && notice("bad", advice(job.error)),
    ];
    fill(outcome, [...outcome.children], notices);
    if (!isBuild) return;
    sessionStorage.removeItem(AWAITED);
    showStored();
  }
  /** A new period's server takes a moment to start, and a question before then would be partial. */
  async function built() {
    sessionStorage.removeItem(DRAFT);
    draft = {};
    for (let polls = 0; polls < MOST_POLLS_FOR_SERVERS; polls += 1) {
      partitions = await checkHealth(signal);
      if (!partitions.some(({ problem }) => /starting/.test(problem ?? ""))) return;
      await pause();
    }
  }

  const [doing, meter] = [h("span", { dir: "auto" }), h("progress", { "aria-label": "Progress" })];
  const stop = h("button", { type: "button", onclick: attempt(() => call("DELETE", "build")) }, "Stop");
  const panel = h(
    "section.card.stack.working",
    { "aria-label": "Progress", tabindex: -1 },
    h("div.bar", doing, stop),
    meter,
  );
  function showStatus() {
    const isRunning = job?.state === "running";
    const { done, total } = isSending() ? sending : isRunning ? job : {};
    fill(doing, isSending() ? h("strong", "Sending") : isRunning && told(job), total && ` · ${done} of ${total}`);
    if (total) Object.assign(meter, { max: total, value: done });
    else meter.removeAttribute("value");
    stop.hidden = isSending();
    if (!(isSending() || isRunning)) fill(status);
    else if (!status.firstChild) fill(status, panel);
    showTotals();
  }

  const take = async (files) => {
    fill(outcome);
    await sendAll(files, most_bytes, showStatus);
    fill(outcome, refusals(sending.refused));
    await follow();
  };

  function showWaiting() {
    const discard = (uploads) =>
      attempt(async () => {
        for (const { key } of uploads) await call("DELETE", `uploads/${key}`);
        await follow();
        (waitingBox.querySelector("button") ?? zone.querySelector("button")).focus();
      });
    const reread = (order) => attempt(() => follow(() => call("POST", "uploads/read", { date_order: order })));
    const row = ([upload, one, at]) => {
      const attributes = { type: "button", "aria-label": `Discard ${upload.name}`, onclick: discard([upload]) };
      const isAmbiguous = upload.notes.some((note) => note.includes("--date-order"));
      const notes = at ? [] : upload.is_read ? upload.notes : ["It has not been read yet."];
      const unlisted = at === upload.documents.length - 1 && upload.count - upload.documents.length;
      return h(
        "li",
        about(one?.title ?? upload.name, one && upload.name),
        one ? fields(one, draft, edit) : h("span.tag.warn.instead", "gives no document"),
        at ? h("span") : h("button.quiet", attributes, "Discard"),
        notes.map((note) => h("p.facts.remark", note.replace(FLAG_ADVICE, ""))),
        unlisted > 0 &&
          h("p.facts.remark", `And ${number(unlisted)} more from this file, which can be corrected once built.`),
        isAmbiguous &&
          !one &&
          h(
            "div.remark",
            ["day-first", "month-first"].map((order) =>
              h(
                "button",
                { type: "button", onclick: reread(order) },
                order === "day-first" ? "The day comes first" : "The month comes first",
              ),
            ),
          ),
      );
    };
    const rows = waiting.flatMap((upload) =>
      (upload.count ? upload.documents : [null]).map((one, at) => [upload, one, at]),
    );
    // Those that need a look come first.
    const rank = ([upload]) =>
      !upload.count ? 0 : upload.notes.length || upload.documents.some((one) => !one.date && !one.version) ? 1 : 2;
    const all = h("input", { maxlength: 200, dir: "auto" });
    const setAll = (event) => {
      event.preventDefault();
      for (const [, one] of rows)
        if (one) edit(one.id, "subject", all.value.trim() === one.subject ? undefined : all.value.trim());
      showWaiting();
      waitingBox.querySelector(".controls button").focus();
    };
    all.addEventListener("keydown", (event) => event.key === "Enter" && setAll(event));
    fill(
      waitingBox,
      rows.length > 0 && [
        h(
          "div.bar",
          h("h2", "Check what was read"),
          h("button.quiet", { type: "button", onclick: discard(waiting) }, "Discard all"),
        ),
        h(
          "p.facts",
          "Dates put documents in order, and tell which version is in force. A document with none is left out of questions that name a time.",
        ),
        sheet(
          rows.toSorted((a, b) => rank(a) - rank(b)),
          row,
        ),
        rows.length > 1 &&
          h(
            "div.controls",
            h("label.field", "One subject for all of these", all),
            h("button", { type: "button", onclick: setAll }, "Set"),
          ),
      ],
    );
    showTotals();
  }

  function showStored() {
    details.hidden = !partitions.length;
    stored = [];
    if (!details.open || details.hidden) return;
    load(storedBox, signal, async () => {
      let missing;
      [stored, missing] = await getList("documents", { limit: MOST_LISTED }, signal);
      stored.reverse();
      const row = (one) => {
        const mark = () => {
          const isGoing = Boolean(draft[one.id]?.remove);
          fill(button, isGoing ? "Keep" : "Remove").ariaLabel = `${isGoing ? "Keep" : "Remove"} ${one.title}`;
          item.classList.toggle("going", isGoing);
          for (const input of item.querySelectorAll("input")) input.disabled = isGoing;
          return item;
        };
        const onclick = () => (edit(one.id, "remove", draft[one.id]?.remove ? undefined : true), mark());
        const button = h("button.quiet", { type: "button", onclick });
        const title = opener("a", { doc: one.id, in: one.period }, {}, one.title || one.source);
        const item = h("li", about(title, one.source), fields(one, draft, edit), button);
        return mark();
      };
      const box = h("div.stack");
      const show = () => {
        const wanted = filter.value.trim().toLowerCase();
        const matching = stored.filter((one) =>
          `${one.title}\n${one.subject}\n${one.source}\n${one.date}`.toLowerCase().includes(wanted),
        );
        return fill(box, matching.length ? sheet(matching, row) : empty("No documents match"));
      };
      const onkeydown = (event) => event.key === "Enter" && event.preventDefault();
      const filter = h("input", {
        type: "search",
        placeholder: "Title, subject, file or date",
        oninput: show,
        onkeydown,
      });
      showTotals();
      return [
        missing && notice("warn", `These periods could not be listed:\n${missing}`),
        h("label.field", "Filter", filter),
        show(),
      ];
    });
  }

  const zone = dropZone(most_bytes, (getFiles) => attempt(async (event) => take(await getFiles(event))), signal);
  const isNew = new Set(waiting.flatMap((upload) => upload.documents.map(({ id }) => id)));
  const open = "correct" in values || Object.keys(draft).some((id) => !isNew.has(id));
  const summary = h("summary", h("h2", "Correct or remove what is in the store"));
  const details = h("details.stored", { open, ontoggle: showStored, hidden: !partitions.length }, summary, storedBox);
  const onsubmit = attempt(async () => {
    const wanted = changes();
    const question = `Remove ${counted(wanted.remove.length, "document")}, for good? Quotes from them are struck from saved answers and briefs.`;
    if (footer.hidden || (wanted.remove.length && !confirm(question))) return;
    await follow(() => call("POST", "build", wanted));
  });
  // Enter in a field goes to the same field of the next document, and does not build.
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !event.target.matches(".editor input")) return;
    event.preventDefault();
    const inputs = [...event.currentTarget.querySelectorAll(`.editor input[name=${event.target.name}]:enabled`)];
    (inputs[inputs.indexOf(event.target) + 1] ?? build).focus();
  };
  showWaiting();
  attempt(follow)();
  return h(
    "form.stack.desk",
    { onsubmit, onkeydown },
    heading("Add documents", "Drop them in, check their dates, and build. Questions are answered meanwhile."),
    zone,
    status,
    outcome,
    waitingBox,
    details,
    trouble,
    footer,
  );
}

function told({ kind, stage, about }) {
  if (kind === "read") return [h("strong", "Reading"), about && ` ${about}`];
  const step = {
    starting: " · starting",
    planning: " · preparing",
    reading: " · reading the files",
    built: "",
    waiting: " · waiting for another build",
  }[stage];
  return [h("strong", "Building"), step ?? ` ${about}: ${stage}`];
}

function refusals(refused) {
  const more = refused.length - MOST_REFUSALS;
  const lines = refused.slice(0, MOST_REFUSALS).map(([name, why]) => h("li", h("bdi", name), `: ${why}`));
  const title = h("strong", `${counted(refused.length, "file was", "files were")} left out.`);
  return refused.length > 0 && notice("warn", title, h("ul", lines, more > 0 && h("li", `And ${number(more)} more.`)));
}

/** `taking` makes a handler of a function that gives an event's files. The whole window takes a drop. */
function dropZone(mostBytes, taking, signal) {
  const chooser = (text, attributes) => {
    const onchange = taking(() => {
      const files = picked(input);
      input.value = "";
      return files;
    });
    const input = h("input", { type: "file", multiple: true, hidden: true, ...attributes, onchange });
    return [h("button", { type: "button", onclick: () => input.click() }, text), input];
  };
  const zone = h(
    "div.empty.drop",
    h("h2", "Drop files, folders or a zip here"),
    h("div", chooser("Choose files", {}), chooser("Choose a folder", { webkitdirectory: true })),
    h("p.facts", `PDF, Word, slides, sheets, mail, web pages and text, up to ${mostBytes / 2 ** 20} MB each.`),
  );
  const drop = taking((event) => dropped(event.dataTransfer));
  for (const type of ["dragover", "dragleave", "drop"]) {
    const listener = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") drop(event);
    };
    addEventListener(type, listener, { signal });
  }
  return zone;
}

function sheet(items, row) {
  const list = h("ul");
  const more = inSteps(list, items, row, STEP);
  const labels = ["Document", ...Object.values(FIELDS).map(({ label }) => label)];
  const head = h(
    "div.head",
    { "aria-hidden": "true" },
    labels.map((label) => h("span", label)),
  );
  return h("div.card.editor", head, list, more);
}

const about = (title, source) => h("div.named", { dir: "auto" }, h("span", title), source && h("span.facts", source));

function fields(one, draft, edit) {
  return Object.entries(FIELDS).map(([name, { label, ...attributes }]) => {
    const read = one[name] ?? "";
    const mark = () => {
      input.classList.toggle("edited", input.value.trim() !== read);
      return input;
    };
    const oninput = () => (edit(one.id, name, input.value.trim() === read ? undefined : input.value.trim()), mark());
    const isDate = name === "date";
    const input = h("input", {
      ...attributes,
      // A range that was read is no fault, though none can be typed.
      pattern: read.includes("..") ? null : attributes.pattern,
      title: isDate && read ? `From: ${one.date_origin}. ${attributes.title}` : attributes.title,
      name,
      value: draft[one.id]?.[name] ?? read,
      placeholder: isDate ? "No date" : "None",
      "aria-label": `${label} of ${one.title}`,
      autocomplete: "off",
      maxlength: 200,
      oninput,
    });
    return h(`label.field.${name}`, h("span", label), mark());
  });
}
