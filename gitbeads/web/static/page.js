// What every page does. The address holds all of a page's state, and `refresh` shows it: that
// comes from live.js or offline.js. These are plain scripts, since modules do not load from disk.
"use strict";

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Handle an event on whatever matches the selector, now or after a refresh. */
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

const UNITS = { year: 31536e3, month: 2592e3, day: 86400, hour: 3600, minute: 60 };
const relative = new Intl.RelativeTimeFormat("en");
const byDay = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

function showTimes() {
  for (const time of $$("time")) {
    const now = new Date(document.body.dataset.now ?? Date.now());
    if (time.dateTime.length === 10) {
      // A day with no time is that day in every zone.
      const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
      time.title = time.dateTime;
      time.textContent = byDay.format((Date.parse(time.dateTime) - today) / 864e5, "day");
      continue;
    }
    const seconds = (Date.parse(time.dateTime) - now) / 1000;
    if (Number.isNaN(seconds)) continue;
    const unit = Object.keys(UNITS).find((name) => Math.abs(seconds) >= UNITS[name]);
    const words = unit ? relative.format(Math.round(seconds / UNITS[unit]), unit) : "just now";
    time.title ||= new Date(time.dateTime).toLocaleString();
    if (time.textContent !== words) time.textContent = words;
  }
}

async function go(query) {
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  await refresh();
  showMatches();
  document.dispatchEvent(new Event("navigated"));
}

function filter(form) {
  go(new URLSearchParams([...new FormData(form)].filter(([, value]) => value)));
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
  const query = new URLSearchParams(location.search);
  query.set(`page_${name}`, button.dataset.turn);
  await go(query);
  document.getElementById(`cards-${name}`).scrollTop = 0;
});

on("click", "[data-dialog]", (button) => document.getElementById(button.dataset.dialog).showModal());
on("click", "[data-dismiss]", (button) => button.closest("dialog").close());

/** Where the columns do not all fit, show one that has cards: Ready, if it has any. */
function showMatches() {
  if (!($("#board")?.clientWidth < 700)) return;
  const card = $("[data-pane=ready] .card") ?? $(".column .card");
  (card?.closest(".column") ?? $("[data-pane=ready]")).scrollIntoView({ inline: "center" });
}

/** What this page saved for a return by Back or by a reload. Other scripts add to it. */
const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
const place = JSON.parse((isReturn && sessionStorage.getItem(location.href)) || "{}");

function keepPlace() {
  place.scrolled = $$("[data-scroll]").map((part) => [part.id, part.scrollLeft, part.scrollTop]);
  sessionStorage.setItem(location.href, JSON.stringify(place));
}

function returnToPlace() {
  for (const [id, left, top] of place.scrolled ?? []) document.getElementById(id)?.scrollTo(left, top);
}

addEventListener("pagehide", keepPlace);
showMatches();
returnToPlace();
document.addEventListener("DOMContentLoaded", showTimes);
setInterval(showTimes, 20_000);
