// The list of blobs. A name reaches the page only as a text node or an escaped URL.

const MAX_ROWS = 100;
const REFRESH_MILLIS = 2000;

const element = (id) => document.getElementById(id);
const urlOf = (name) => `blobs/${encodeURIComponent(name)}`;

let shown = "";

function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${Number(bytes.toFixed(1))} ${units[unit]}`;
}

async function call(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function row(blob) {
  const link = document.createElement("a");
  link.textContent = link.download = blob.name;
  link.href = urlOf(blob.name);
  const remove = document.createElement("button");
  remove.textContent = "Delete";
  remove.ariaLabel = `Delete ${blob.name}`;
  remove.onclick = () => change("Deleting", blob.name, { method: "DELETE" });
  const tr = document.createElement("tr");
  for (const content of [link, size(blob.size), remove]) tr.insertCell().append(content);
  return tr;
}

async function refresh() {
  let blobs = [];
  try {
    const status = await (await call("status")).json();
    blobs = await (await call(`blobs?limit=${MAX_ROWS}`)).json();
    const count = status.blobs > MAX_ROWS ? `The first ${MAX_ROWS} of ${status.blobs}` : blobs.length;
    element("usage").textContent =
      `${count} in the engine’s memory; ${size(status.usedBytes)} of ${size(status.capacityBytes)} used`;
  } catch {
    element("usage").textContent = "The store cannot be reached.";
  }
  const latest = JSON.stringify(blobs);
  if (latest !== shown) element("blobs").replaceChildren(...blobs.map(row)); // Else keep the focus.
  shown = latest;
}

// Returns whether it worked; if not, the reason stays on the page.
async function change(doing, name, options) {
  const message = element("blob-message");
  message.textContent = `${doing} ${name}…`;
  try {
    await call(urlOf(name), options);
    message.textContent = "";
    return true;
  } catch (error) {
    message.textContent = `${doing} ${name} failed: ${error.message}`;
    return false;
  } finally {
    refresh();
  }
}

element("upload").addEventListener("change", async ({ target }) => {
  const files = [...target.files];
  target.value = "";
  for (const file of files) {
    if (!(await change("Uploading", file.name, { method: "PUT", body: file }))) break;
  }
});

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, REFRESH_MILLIS);
}
poll();
