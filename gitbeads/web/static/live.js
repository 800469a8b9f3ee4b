// Keeps a served page current: asks whether the refs have moved, and shows what changed.
"use strict";

const LOST = "The server does not answer. If it was restarted, open the address that it printed.";
let version = document.body.dataset.version;
let latest = 0;
/** Set while a card is dragged, which would end if the card were moved. */
let frozen = false;

/** All that the page does by itself goes through here, so that other scripts can see what moved. */
function change(work) {
  const focused = document.activeElement;
  const rows = $$("main [data-stop], .rows .card");
  const row = rows.findLastIndex((one) => one.contains(focused));
  // Where the reader has cleared a card, the keyboard goes on from the next. Where a sync has, no
  // other card is chosen in its place, or the next keys would judge one that nobody has read.
  const goesOn = row >= 0 && rows[row].matches(".card, :has(form[aria-busy])");
  announce("changing");
  work();
  if (document.activeElement === document.body && focused !== document.body) {
    const near = goesOn ? [...rows.slice(row), ...rows.slice(0, row).reverse()] : [];
    const heirs = [focused, byId(focused.id), ...near, focused.form && $("[data-after]")];
    heirs.find((one) => one?.isConnected)?.focus({ preventScroll: true });
  }
  announce("changed");
  announce("settled");
  loadParts();
  returnToPlace();
}

function trouble(message) {
  if ($("#trouble").textContent === message) return;
  change(() => Object.assign($("#trouble"), { textContent: message, hidden: !message }));
}

function parse(html) {
  const parsed = new DOMParser().parseFromString(html, "text/html");
  showTimes(parsed);
  return parsed;
}

// Parts that come from an address of their own

/** Its address, with what the reader has asked to see more of. */
function sourceOf(part) {
  const address = new URL(part.dataset.source, location.href);
  for (const [name, value] of new URLSearchParams(location.search)) {
    if (name.startsWith("more_")) address.searchParams.set(name, value);
  }
  return address.href;
}

/** It changes when the part has to be fetched again. Those that wait for the reader have no more. */
const wanted = (part) => `${"lazy" in part.dataset || sourceOf(part)} ${part.dataset.mark}`;
const loading = new WeakSet();
/** For a part that failed: the version of the page then. It is tried again with the next. */
const failed = new WeakMap();

async function load(part) {
  if (loading.has(part)) return;
  loading.add(part);
  const asked = wanted(part);
  const response = await fetch(sourceOf(part)).catch(() => null);
  const html = await response?.text().catch(() => null);
  loading.delete(part);
  if (response?.ok && html !== null) part.dataset.loaded = asked;
  else failed.set(part, version);
  change(() => morphChildren(part, parse(html ?? "<p>This part could not be loaded.</p>").body));
}

const inView = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      inView.unobserve(target);
      load(target);
    }
  },
  { rootMargin: "1500px" },
);

function loadParts(within = document) {
  for (const part of $$("[data-source]", within)) {
    const isCurrent = part.dataset.loaded && part.dataset.loaded === wanted(part);
    if (isCurrent || (failed.has(part) && failed.get(part) === version)) continue;
    if (!("lazy" in part.dataset)) load(part);
    else if (!part.closest("details:not([open])")) inView.observe(part);
  }
}
document.addEventListener("toggle", (event) => loadParts(event.target), true);

// The page

async function refresh() {
  const turn = ++latest;
  const address = new URL(location.href);
  if (document.body.dataset.id) address.searchParams.set("id", document.body.dataset.id);
  let page;
  try {
    page = parse(await (await fetch(address)).text());
  } catch {
    return trouble(LOST);
  }
  if (turn !== latest || frozen) return;
  version = page.body.dataset.version;
  trouble(version ? "" : page.body.textContent);
  if (!version) return;
  document.title = page.title;
  change(() => $$("[data-live]", page).forEach((fresh) => morph(byId(fresh.id), fresh)));
}

let lastSync;

async function ask() {
  const answer = await (await fetch("api/version")).json();
  if (answer.sync && answer.sync !== lastSync) {
    lastSync = answer.sync;
    change(() => [...parse(lastSync).body.children].forEach((one) => morph(byId(one.id), one)));
  }
  if (answer.version !== version || $("[data-restless]")) await refresh();
}

let polledAt = 0;

async function poll() {
  // A tab that is out of sight asks now and then, so that the server goes on syncing.
  if (!frozen && (!document.hidden || Date.now() - polledAt > 20_000)) {
    polledAt = Date.now();
    await ask().catch(() => {
      version = null;
      trouble(LOST);
    });
  }
  setTimeout(poll, 1000);
}

on("click", "[data-sync]", () => {
  $("#sync").textContent = "Syncing…";
  lastSync = null;
  fetch("api/sync", { method: "POST" }).catch(() => trouble(LOST));
});
on("click", ".contents a", (link) => ($(link.hash).open = true));

loadParts();
document.addEventListener("DOMContentLoaded", poll);
