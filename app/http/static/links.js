// The address holds all of a view's state, as #/view/id?name=value. A name that is repeated gives a list.

import { query } from "./api.js";

// These open a document over whatever view is shown.
const READER = ["doc", "in", "at", "page", "sum"];

let shown = null;

export function place() {
  const [path, ...search] = location.hash.replace(/^#\/?/, "").split("?");
  const [view, id] = path.split("/");
  const values = {};
  const reader = {};
  for (const [name, value] of new URLSearchParams(search.join("?"))) {
    if (READER.includes(name)) reader[name] = value;
    else values[name] = Object.hasOwn(values, name) ? [values[name], value].flat() : value;
  }
  return { path: path || "ask", view: view || "ask", id, values, reader };
}

export const link = (path, values = {}) => `#/${path}${query(values)}`;

/** The present view, with a document open over it. */
export function linkOver(reader) {
  const { path, values } = place();
  return link(path, { ...values, ...reader });
}

export function go(path, values) {
  if (location.hash === link(path, values)) reload();
  else location.hash = link(path, values);
}

export function reload() {
  shown = null;
  dispatchEvent(new Event("hashchange"));
}

/** Put a choice that the view has already drawn into the address. */
export function remember(changes) {
  const { path, values, reader } = place();
  history.replaceState(history.state, "", link(path, { ...values, ...changes, ...reader }));
  shown = linkOver({});
}

/** Note with this step of the history what is too slight for the address, so that Back finds it as it was. */
export const keep = (key, value) => history.replaceState({ ...history.state, [key]: value }, "");

export const kept = (key) => history.state?.[key];

/** Whether the address now names another view than the last time this was asked. */
export function moved() {
  const before = shown;
  shown = linkOver({});
  return shown !== before;
}
