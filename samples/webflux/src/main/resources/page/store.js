// The store's card: keeps the list and the usage current, and connects the controls.

import * as api from "./api.js";
import * as changes from "./changes.js";
import { showRows } from "./rows.js";

const PAGE_ROWS = 100;
const REFRESH_MILLIS = 2000;

const element = (id) => document.getElementById(id);

let limit = PAGE_ROWS;
let shownPrefix = "";
let latestRefresh = 0;

async function refresh() {
  const turn = ++latestRefresh;
  const prefix = element("prefix").value;
  try {
    const [status, blobs] = await Promise.all([api.status(), api.list(prefix, limit + 1)]);
    if (turn === latestRefresh) show(status, blobs, prefix);
  } catch (error) {
    if (turn !== latestRefresh) return;
    element("usage").textContent = `The list may be out of date: ${error.message}.`;
    element("blobs").classList.add("stale");
  }
}

function show({ blobs: count, usedBytes, capacityBytes }, blobs, prefix) {
  element("usage").textContent =
    `${count} in the engine’s memory; ${api.size(usedBytes)} of ${api.size(capacityBytes)} used`;
  element("blobs").classList.remove("stale");
  showRows(blobs.slice(0, limit), prefix !== shownPrefix, remove);
  shownPrefix = prefix;
  const more = element("more");
  if (blobs.length <= limit && document.activeElement === more) {
    element("blobs").querySelector("tr:last-child a")?.focus({ preventScroll: true });
  }
  more.hidden = blobs.length <= limit;
  element("no-match").hidden = blobs.length > 0 || prefix === "";
  changes.noteRecovery();
}

async function remove(name) {
  const removed = await changes.remove(name);
  refresh();
  return removed;
}

element("upload").addEventListener("change", ({ target }) => {
  changes.upload([...target.files], () => void refresh());
  target.value = "";
});
element("prefix").addEventListener("input", () => {
  limit = PAGE_ROWS;
  refresh();
});
element("more").addEventListener("click", () => {
  limit += PAGE_ROWS;
  refresh();
});

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, REFRESH_MILLIS);
}
poll();
