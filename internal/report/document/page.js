// Keeps a served page up to date, copies commands, and says beside each one when the page is out of date.
// The page is whole without this script.
"use strict";

const main = document.querySelector("main");
const banner = document.querySelector("body > [role=alert]");
const refreshMs = 1000 * Number(main.dataset.refresh ?? 0); // It is 0 for a page that never changes.
const timeoutMs = Math.min(Math.max(2 * refreshMs, 10_000), 60_000);
const costlyMs = 60_000; // A costly section is asked for no more often than this.
const outdatedMs = refreshMs + 15_000; // By this age, a refresh has been missed.

let loadedAt = Date.now();
let costlyAt = Date.now();
let lost = false;
let timer;
let refreshing;

const element = (name, properties) => Object.assign(document.createElement(name), properties);
const loadedTime = () => new Date(loadedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

function addCopyButtons(root) {
  for (const code of root.querySelectorAll("pre")) {
    const row = element("div", { className: "copyable" });
    code.replaceWith(row);
    row.append(code, element("button", { type: "button", textContent: "Copy" }), element("p", { className: "outdated bad" }));
  }
}

function copy(button) {
  for (const other of main.querySelectorAll(".copyable button")) other.textContent = "Copy";
  // navigator.clipboard is missing on a page served over plain HTTP.
  getSelection().selectAllChildren(button.previousElementSibling.firstChild);
  button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
}

function markIfOutdated() {
  const outdated = lost || Date.now() - loadedAt > outdatedMs;
  for (const note of main.querySelectorAll(".outdated")) setText(note, outdated ? `This may be out of date: the page is from ${loadedTime()}.` : "");
}

// patch changes only what differs, so that the focus, a selection and half-typed text survive a refresh.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!shown.cloneNode(false).isEqualNode(fresh.cloneNode(false))) return shown.replaceWith(fresh);
  const [old, latest] = [[...shown.childNodes], [...fresh.childNodes]];
  latest.forEach((child, i) => (i < old.length ? patch(old[i], child) : shown.append(child)));
  old.slice(latest.length).forEach((child) => child.remove());
}

// load asks for the page again, and shows it. A brief page has its costly sections empty, and keeps the ones that are shown.
async function load(brief) {
  const address = new URL(location.pathname + location.search, location.origin);
  if (brief) address.searchParams.set("brief", "true");
  const response = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(timeoutMs) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("main[data-refresh]");
  if (!fresh) throw new Error(`its address answers with another page, of status ${response.status}`);
  addCopyButtons(fresh);
  for (const section of brief ? fresh.querySelectorAll("[data-costly]") : []) {
    const shown = document.getElementById(section.id);
    if (shown) section.replaceWith(shown.cloneNode(true));
    else costlyAt = 0;
  }
  for (const fold of fresh.querySelectorAll("details")) fold.open = foldOf(fold.parentElement.id)?.open ?? false;
  patch(main, fresh);
  document.title = page.title;
}

async function loadAndReport() {
  const askedAt = Date.now();
  const costlyIsDue = askedAt - costlyAt >= costlyMs && main.querySelector("[data-costly]");
  try {
    if (costlyIsDue) costlyAt = askedAt;
    // A daemon that is too busy to draw charts still has advice to give.
    await (costlyIsDue ? load(false).catch(() => load(true)) : load(true));
    [loadedAt, lost] = [Date.now(), false];
    setText(banner, "");
  } catch (error) {
    if (!lost) document.title = `LOST · ${document.title}`;
    lost = true;
    const cause = error.name === "Error" ? error.message : "it does not answer";
    setText(banner, `Lost contact with the exporter: ${cause}. This page is from ${loadedTime()}, and may be wrong. Still trying.`);
  }
  document.body.classList.toggle("lost", lost);
  markIfOutdated();
}

// refresh starts a refresh, unless one is under way. The next one follows by itself.
function refresh() {
  markIfOutdated();
  clearTimeout(timer);
  refreshing ??= loadAndReport().finally(() => {
    refreshing = undefined;
    schedule();
  });
}

function schedule() {
  // A hidden tab asks for nothing, and catches up when it is shown.
  timer = setTimeout(() => document.hidden || refresh(), lost ? Math.min(refreshMs, 10_000) : refreshMs);
}

// foldOf finds the folded part of the section with an id, if there is one.
const foldOf = (id) => document.getElementById(id)?.querySelector("details");

function openTarget() {
  const fold = document.querySelector(":target > details");
  if (fold) fold.open = true;
}

addCopyButtons(main);
document.addEventListener("click", ({ target }) => target.matches(".copyable button") && copy(target));
for (const event of ["load", "hashchange"]) addEventListener(event, openTarget);

if (refreshMs) {
  schedule();
  setInterval(markIfOutdated, 1000);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
