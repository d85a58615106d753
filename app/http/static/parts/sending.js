// Getting files from a drop or a picker to the server. It goes on while other views are shown.

import { sendFile } from "../api.js";

const AT_ONCE = 3;
const HIDDEN = /(^|\/)(\.|~\$|__MACOSX)/;

/** `refused` has the name of each file that was not taken, and why. */
export const sending = { done: 0, total: 0, refused: [] };

export const isSending = () => sending.done < sending.total;

addEventListener("beforeunload", (event) => isSending() && event.preventDefault());

export const picked = (input) => [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);

/** Each file of a drop, under its name and those of its folders. */
export async function dropped({ items }) {
  // The items are gone once the event has passed.
  const taken = [...items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile()).filter(Boolean);
  const files = [];
  async function walk(entry) {
    if (entry instanceof File) return files.push([entry.name, entry]);
    const name = entry.fullPath.slice(1);
    if (HIDDEN.test(name)) return;
    try {
      if (entry.isFile) return files.push([name, await new Promise((...settle) => entry.file(...settle))]);
      const reader = entry.createReader();
      for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length;)
        for (const inner of some) await walk(inner);
    } catch {
      files.push([name, null]);
    }
  }
  for (const entry of taken) await walk(entry);
  return files;
}

let turn = Promise.resolve();

export function sendAll(files, mostBytes, changed) {
  const queue = files.filter(([name]) => !HIDDEN.test(name));
  if (!isSending()) Object.assign(sending, { done: 0, total: 0, refused: [] });
  sending.total += queue.length;
  changed();
  async function work() {
    for (let next; (next = queue.shift()); sending.done += 1, changed()) {
      const [name, file] = next;
      try {
        if (!file) throw new Error("It could not be opened.");
        if (file.size > mostBytes) throw new Error(`It has more than ${mostBytes / 2 ** 20} MB.`);
        await sendFile("uploads", { name }, file);
      } catch (error) {
        sending.refused.push([name, error.message.replace(/ Save it as one of:.*/, "")]);
      }
    }
  }
  return (turn = turn.then(() => Promise.all(Array.from({ length: AT_ONCE }, work))));
}
