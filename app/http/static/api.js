// Calls to the server. Addresses are relative, so that the page also works under a proxy's prefix.

const TOKEN = "eragraph-token";

export class Problem extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

/** Why the server cannot keep answers and briefs, or change documents, if it cannot. Each view renews it. */
export const abilities = { why_not_keep: null, why_not_write: null };

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

export const setToken = (token) => sessionStorage.setItem(TOKEN, token);

/** A query string of those values that are set. A list repeats its name. */
export function query(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value || value === 0)).toString();
  return text && `?${text}`;
}

/** The reply, whatever its status. `body` is JSON text, or a file. */
export function send(method, path, body, signal) {
  const headers = {};
  if (body) headers["Content-Type"] = body instanceof Blob ? "application/octet-stream" : "application/json";
  if (hasToken()) headers.Authorization = `Bearer ${sessionStorage.getItem(TOKEN)}`;
  return reaching(fetch(path, { method, headers, body, signal }));
}

export async function call(method, path, value, signal) {
  const reply = await accepted(await send(method, `api/${path}`, value && JSON.stringify(value), signal));
  return reply.status === 204 ? null : reaching(reply.json());
}

export const get = (path, values, signal) => call("GET", path + query(values), undefined, signal);

export const sendFile = async (path, values, file) => accepted(await send("POST", `api/${path}${query(values)}`, file));

export const getFile = async (path, values) => (await accepted(await send("GET", `api/${path}${query(values)}`))).blob();

/** A list, and why some periods are missing from it, if any are. */
export async function getList(path, values, signal) {
  const reply = await accepted(await send("GET", `api/${path}${query(values)}`, undefined, signal));
  return [await reaching(reply.json()), decodeURIComponent(reply.headers.get("X-Partial") ?? "")];
}

/** Server-sent events. EventSource cannot send a token. */
export async function* events(path, signal) {
  const reply = await accepted(await send("GET", `api/${path}`, undefined, signal));
  const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reaching(reader.read())).done;) {
    const blocks = (rest + read.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) if (block.startsWith("data: ")) yield JSON.parse(block.slice(6));
  }
}

async function accepted(reply) {
  if (reply.ok) return reply;
  const body = await reply.json().catch(() => null);
  throw new Problem(body?.error?.message ?? `The server replied with status ${reply.status}.`, reply.status);
}

async function reaching(promise) {
  try {
    return await promise;
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Problem("The server cannot be reached. Check that eragraph is still running.");
  }
}
