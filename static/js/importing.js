// Importing the files that are chosen in the dialog, or dropped on any page.

import { $, $$, make, on } from "./page.js";

const TRANSCRIPT = /(?<!\.meta|^sessions-index)\.(json|jsonl|ndjson|traj)$/i;
const PASSED_OVER = /^(\..*|node_modules|tool-results)$/;

let queue = Promise.resolve();

const carriesFiles = (event) => event.dataTransfer?.types.includes("Files");
const showDragging = (isOver) => document.body.classList.toggle("dragging", isOver);

addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  showDragging(true);
});
addEventListener("dragleave", (event) => event.relatedTarget || showDragging(false));
addEventListener("drop", async (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  showDragging(false);
  // The browser empties the list as soon as this handler first waits.
  const dropped = [...event.dataTransfer.items]
    .filter((item) => item.kind === "file")
    .map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  if (!$("#importing")) await htmx.ajax("GET", "/import/", { target: "#dialog" });
  const found = await Promise.all(dropped.map(({ entry, file }) => (entry?.isDirectory ? filesIn(entry) : file)));
  enqueue(found.flat());
});

on("click", "#importing [data-choose]", (button) => button.nextElementSibling.click());
on("change", "#importing [type=file]", (input) => {
  enqueue([...input.files]);
  input.value = "";
});

async function filesIn(folder) {
  const reader = folder.createReader();
  const files = [];
  for (let batch; (batch = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
    for (const entry of batch.filter(({ name }) => !PASSED_OVER.test(name))) {
      if (entry.isDirectory) files.push(...(await filesIn(entry)));
      else if (TRANSCRIPT.test(entry.name)) files.push(await new Promise((done, fail) => entry.file(done, fail)));
    }
  }
  return files;
}

function enqueue(files) {
  const box = $("#importing");
  files.sort((a, b) => a.lastModified - b.lastModified);
  queue = queue.then(() => importAll(box, files));
}

async function importAll(box, files) {
  const [bar, status, list] = ["progress", "[role=status]", ".imported"].map((part) => $(part, box));
  Object.assign(bar, { hidden: false, max: files.length || 1 });
  for (const [done, file] of files.entries()) {
    // One file's share cannot be told, so the bar only says that work goes on.
    if (files.length > 1) bar.value = done;
    else bar.removeAttribute("value");
    status.textContent = `Importing ${file.name}`;
    list.prepend(await rowFor(file, $("[name=agent]", box).value));
  }
  bar.hidden = true;
  const rows = $$(":scope > li", list);
  const refused = rows.filter((row) => "refused" in row.dataset).length;
  status.textContent = files.length
    ? `${rows.length - refused} imported${refused ? `, ${refused} refused` : ""}`
    : "That folder holds no file that ends in .json, .jsonl, .ndjson or .traj.";
  if (box.isConnected && rows.length === 1 && rows[0].dataset.only) location.assign(rows[0].dataset.only);
  else if (rows.length > refused) dispatchEvent(new Event("imported"));
}

async function rowFor(file, agent) {
  let cause = "Venue did not answer. The file may be over its size limit, or Venue may have stopped.";
  try {
    const response = await fetch(`/import/?${new URLSearchParams({ name: file.name, agent })}`, {
      method: "POST",
      body: file,
      headers: { "Content-Type": "application/octet-stream" },
    });
    if (response.ok) return make("template", { innerHTML: await response.text() }).content;
    cause = response.status === 401 ? "Sign in again first." : (await response.json()).error;
  } catch {
    // The cause above stands.
  }
  const row = make("li", {}, make("p", { className: "error" }, `${file.name}: ${cause}`));
  row.dataset.refused = "";
  return row;
}

// A list of sessions behind the dialog is out of date once anything has been imported.
function refreshList() {
  if ($("#scroller")) return;
  if ($("#dialog").open) $("#dialog").addEventListener("close", () => location.reload(), { once: true });
  else location.reload();
}
addEventListener("imported", refreshList);
on("htmx:after:settle", "#dialog", (dialog) => $("[data-stale]", dialog) && setTimeout(refreshList));
