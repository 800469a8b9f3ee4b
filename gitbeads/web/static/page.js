// What every page does. The address holds all of a page's state, and `refresh` shows it: that
// comes from live.js or offline.js. These are plain scripts, since modules do not load from disk.
"use strict";

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

/** Handle an event on whatever matches the selector, now or after a refresh. */
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

const announce = (type) => document.dispatchEvent(new Event(type));

function make(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

/** JSON in one of the browser's stores, which may be turned off or full. */
const stored = (store) => ({
  get(key) {
    try {
      return JSON.parse(window[store].getItem(key));
    } catch {
      return null;
    }
  },
  /** Null removes it. Returns whether that worked. */
  set(key, value) {
    try {
      if (value === null) window[store].removeItem(key);
      else window[store].setItem(key, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  },
});
const inTab = stored("sessionStorage");

// Times

const UNITS = { year: 31536e3, month: 2592e3, day: 86400, hour: 3600, minute: 60 };
const relative = new Intl.RelativeTimeFormat("en");
const byDay = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

function showTimes(within = document) {
  const now = new Date(document.body.dataset.now ?? Date.now());
  for (const time of $$("time", within)) {
    let words;
    if (time.dateTime.length === 10) {
      // A day with no time is that day in every zone.
      const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
      time.title = time.dateTime;
      words = byDay.format((Date.parse(time.dateTime) - today) / 864e5, "day");
    } else {
      const seconds = (Date.parse(time.dateTime) - now) / 1000;
      if (Number.isNaN(seconds)) continue;
      const unit = Object.keys(UNITS).find((name) => Math.abs(seconds) >= UNITS[name]);
      time.title ||= new Date(time.dateTime).toLocaleString();
      words = unit ? relative.format(Math.round(seconds / UNITS[unit]), unit) : "just now";
    }
    if (time.textContent !== words) time.textContent = words;
  }
}

// What a mouse gets by hovering, a finger gets by a tap.
document.addEventListener("click", (event) => {
  $(".tip")?.remove();
  const told = event.target.closest?.("[title], .daily g");
  if (!told || told.closest("a, summary, [data-sync]")) return;
  const tip = make("p", "tip", told.title ?? $("title", told).textContent);
  document.body.append(tip);
  const left = Math.min(event.clientX - tip.offsetWidth / 2, innerWidth - tip.offsetWidth - 8);
  tip.style.left = `${Math.max(8, left)}px`;
  tip.style.top = `${Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8)}px`;
});
addEventListener("scroll", () => $(".tip")?.remove(), true);

// The address

async function go(query) {
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  await refresh();
}

function goWith(name, value) {
  const query = new URLSearchParams(location.search);
  query.set(name, value);
  return go(query);
}

/** Other results are another place, and start at their top. */
async function filter(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const branch = new URLSearchParams(location.search).get("branch");
  if (branch) query.set("branch", branch);
  await go(query);
  for (const list of $$("ul[data-scroll]")) list.scrollTop = 0;
  showMatches();
  announce("navigated");
}

let typing;
on("input", ".filters", (form) => {
  clearTimeout(typing);
  typing = setTimeout(filter, 120, form);
});
on("submit", ".filters", (form, event) => {
  event.preventDefault();
  filter(form);
});

on("click", "[data-turn][aria-disabled=false]", async (button) => {
  const name = button.closest("[data-pane]").dataset.pane;
  await goWith(`page_${name}`, button.dataset.turn);
  byId(`cards-${name}`).scrollTop = 0;
});
on("click", "[data-more]", (button) => goWith(`more_${button.dataset.more}`, button.value));
on("click", "[data-set]", (button) => goWith(button.dataset.set, button.value));

on("click", "[data-dialog]", (button) => byId(button.dataset.dialog).showModal());
on("click", "[data-dismiss]", (button) => button.closest("dialog").close());

function showColumn(column) {
  const { x, width } = column.getBoundingClientRect();
  $("#board").scrollBy(x + width / 2 - innerWidth / 2, 0);
}
on("click", "[data-jump]", (button) => showColumn(byId(`column-${button.dataset.jump}`)));

/** Where the columns do not all fit, show one that has cards: Ready, if it has any. */
function showMatches() {
  if (!($("#board")?.clientWidth < 700)) return;
  const card = $("[data-pane=ready] .card") ?? $(".column .card");
  showColumn(card?.closest(".column") ?? $("[data-pane=ready]"));
}

// My place: what this page saved for a return by Back or by a reload. Other scripts add to it.

const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
const place = (isReturn && inTab.get(location.href)) || {};
/** It is sought again as parts of the page come in, until the reader does anything. */
let isReturning = Boolean(place.scrolled);
let lastFocused = place.focused;

on("focusin", "main [id]:is(.card, [data-stop], #picture a)", (row) => (lastFocused = row.id));
// Safari and a finger open a link without focusing it.
on("click", "main .card", (card) => (lastFocused = card.id));

function keepPlace() {
  place.scrolled = $$("[data-scroll]").map((part) => [part.id, part.scrollLeft, part.scrollTop]);
  place.folds = $$("details[id]").map((details) => [details.id, details.open]);
  // What is above it may come back with another height, so the place is a file or a card.
  const first = $$("main :is(.file, .stack > [id])").find((one) => one.getBoundingClientRect().bottom > 0);
  place.anchor = first && scrollY ? [first.id, first.getBoundingClientRect().top] : null;
  inTab.set(location.href, Object.assign(place, { focused: lastFocused, top: scrollY }));
}

function returnToPlace() {
  if (!isReturning) return;
  for (const [id, isOpen] of place.folds) byId(id)?.toggleAttribute("open", isOpen);
  byId(place.focused)?.focus({ preventScroll: true });
  for (const [id, left, top] of place.scrolled) byId(id)?.scrollTo(left, top);
  const anchor = place.anchor && byId(place.anchor[0]);
  scrollTo(0, anchor ? scrollY + anchor.getBoundingClientRect().top - place.anchor[1] : place.top);
}

for (const type of ["pointerdown", "keydown", "wheel", "input"]) {
  addEventListener(type, () => (isReturning = false), { capture: true, passive: true });
}
setTimeout(() => (isReturning = false), 10_000);
history.scrollRestoration = "manual";
addEventListener("pagehide", keepPlace);
addEventListener("pageshow", (event) => {
  if (event.persisted) byId(lastFocused)?.focus({ preventScroll: true });
});
showTimes();
showMatches();
returnToPlace();
setInterval(() => showTimes(), 20_000);
