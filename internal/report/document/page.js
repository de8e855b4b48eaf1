// Keeps a served page up to date, and lets a command be copied only while the exporter still gives it.
// The page is whole without this script.
"use strict";

const main = document.querySelector("main");
const banner = document.querySelector("body > [role=alert]");
const refreshMs = 1000 * Number(main.dataset.refresh ?? 0); // It is 0 for a page that never changes.
const timeoutMs = Math.min(Math.max(2 * refreshMs, 10_000), 60_000);
const costlyMs = 60_000; // A costly section is asked for no more often than this.
const trustMs = 20_000; // A command that was confirmed longer ago than this is not copied.

let confirmedAt = Date.now();
let costlyAt = Date.now();
let lost = false;
let timer;
let refreshing;

function addCopyButtons(root) {
  for (const code of root.querySelectorAll("pre")) {
    const row = Object.assign(document.createElement("div"), { className: "copyable" });
    code.replaceWith(row);
    row.append(code, Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" }));
  }
}

// patch changes only what differs, so that the focus, a selection and half-typed text survive a refresh.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!shown.cloneNode(false).isEqualNode(fresh.cloneNode(false))) return shown.replaceWith(fresh);
  const [old, latest] = [[...shown.childNodes], [...fresh.childNodes]];
  latest.forEach((child, i) => (i < old.length ? patch(old[i], child) : shown.append(child)));
  old.slice(latest.length).forEach((child) => child.remove());
}

function say(text) {
  if (banner.textContent !== text) banner.textContent = text;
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
    if (lost) say("");
    [confirmedAt, lost] = [Date.now(), false];
  } catch (error) {
    if (!lost) document.title = `LOST · ${document.title}`;
    lost = true;
    const cause = error.name === "Error" ? error.message : "it does not answer";
    const then = new Date(confirmedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });
    say(`Lost contact with the exporter: ${cause}. This page is from ${then}, and may be wrong. Still trying.`);
  }
  document.body.classList.toggle("lost", lost);
}

// refresh joins a refresh that is under way, or starts one. The next one follows by itself.
function refresh() {
  if (!refreshMs) return;
  clearTimeout(timer);
  return (refreshing ??= loadAndReport().finally(() => {
    refreshing = undefined;
    schedule();
  }));
}

function schedule() {
  // A hidden tab asks for nothing, and catches up when it is shown.
  timer = setTimeout(() => document.hidden || refresh(), lost ? Math.min(refreshMs, 10_000) : refreshMs);
}

const trusted = () => !refreshMs || (!lost && Date.now() - confirmedAt < trustMs);

async function copy(button) {
  const command = button.previousElementSibling.textContent;
  const section = button.closest("section").id;
  for (const other of main.querySelectorAll(".copyable button")) other.textContent = "Copy";
  await refreshing; // It may have been sent before the click.
  await refresh();
  if (lost) {
    button.textContent = "Not copied";
    return;
  }
  // Another fleet on the same page may have the same command.
  const code = [...main.querySelectorAll("pre")].find((pre) => pre.textContent === command && pre.closest("section").id === section);
  say(code ? "" : "Nothing was copied, because the advice has changed. The page now shows the latest.");
  if (!code) return;
  // navigator.clipboard is missing on a page served over plain HTTP.
  getSelection().selectAllChildren(code);
  code.nextElementSibling.textContent = document.execCommand("copy") ? "Copied" : "Selected";
}

addCopyButtons(main);
document.addEventListener("click", ({ target }) => {
  if (target.matches(".copyable button")) copy(target);
  else if (!lost) say("");
});

// A command can be selected and copied by hand, too.
main.addEventListener("pointerdown", ({ target }) => target.closest("pre") && !trusted() && refresh());
document.addEventListener("copy", (event) => {
  if (trusted() || ![...main.querySelectorAll("pre")].some((code) => getSelection().containsNode(code, true))) return;
  event.preventDefault();
  // Left as it is, the clipboard might hold an even older command.
  event.clipboardData.setData("text/plain", "# Not copied: the command may be out of date.");
  if (!lost) say("Nothing was copied, because this page was out of date. Read it again, and then copy.");
  refresh();
});

if (refreshMs) {
  schedule();
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
