// The keyboard. An element's `data-key` presses it, or for a field, goes to it. No single key
// changes an issue, since it may be part of a text that was typed in the wrong place.
"use strict";

const STEPS = {
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  k: [0, -1],
  j: [0, 1],
  h: [-1, 0],
  l: [1, 0],
};
const MODIFIERS = ["Shift", "Control", "Meta", "Alt"];

function stepThroughCards([across, down]) {
  const lists = $$("[data-pane]")
    .map((pane) => $$(".card", pane))
    .filter((cards) => cards.length);
  const column = lists.findIndex((cards) => cards.includes(document.activeElement));
  if (column < 0) return ($(".cards .card.ready") ?? $(".card"))?.focus();
  const row = lists[column].indexOf(document.activeElement) + down;
  const cards = lists[column + across] ?? lists[column];
  cards[Math.max(0, Math.min(row, cards.length - 1))].focus();
}

/** The inbox's cards, or a review's files. */
function stepThroughStops(down) {
  const stops = $$("[data-stop]");
  const here = stops.indexOf(document.activeElement.closest("[data-stop]"));
  const inSight = stops.find((stop) => stop.getBoundingClientRect().bottom > 0);
  const stop = here < 0 ? inSight ?? stops.at(-1) : stops[here + down] ?? stops[here];
  stop.focus({ preventScroll: true });
  if (stop.matches("summary")) stop.parentElement.scrollIntoView();
  else stop.scrollIntoView({ block: "nearest" });
}

/** A key that the inbox's cards have is for the card that was chosen. */
function boundTo(key) {
  const stop = document.activeElement.closest("[data-stop]");
  const isMeant = (one) => [null, stop].includes(one.closest("[data-stop]"));
  return $$("[data-key]").find((one) => one.dataset.key === key.replace("=", "+") && isMeant(one));
}

/** The button that a key has gone to. Enter presses it, and any other key leaves it. */
let armed = null;
/** When a key was last pressed that means nothing here. The `a` of "a bad idea" is no verdict. */
let strayAt = -Infinity;
const STRAY_MS = 2000;

function press(element) {
  if (element.matches("input, textarea")) return element.focus();
  if (element.type !== "submit") return element.click();
  element.closest("details")?.setAttribute("open", "");
  if ("needsText" in element.dataset) return askForText(element);
  if (performance.now() - strayAt > STRAY_MS) (armed = element).focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const field = target.closest("input:not([type=checkbox]), textarea, select");
  if (event.isComposing || event.altKey || MODIFIERS.includes(key)) return;
  const isCommand = event.ctrlKey || event.metaKey;
  if (armed === target && key !== "Tab" && (key !== "Enter" || isCommand)) target.blur();
  armed = null;
  if (key === "Enter" && target.form?.matches("[data-action]")) {
    const isRepeated = event.repeat && !target.matches("textarea");
    if (isCommand || isRepeated) event.preventDefault();
    if (isCommand && field && !event.repeat) sendForm(field.form);
  }
  if (isCommand || $("dialog[open]")) return;
  if (field) {
    if (key !== "Escape" && !(key === "ArrowDown" && field.type === "search")) return;
    field.blur();
    field.closest("[data-stop]")?.focus({ preventScroll: true });
  }
  const step = STEPS[key];
  if (step && $("#viewport")) pan(-80 * step[0], -80 * step[1]);
  else if (step && event.shiftKey) return;
  else if (step && $("[data-pane]")) stepThroughCards(step);
  else if ("jk".includes(key) && $("[data-stop]")) stepThroughStops(step[1]);
  else if (key === "Enter" && target.matches("section[data-stop]") && !event.repeat) {
    const ways = ["[data-opens]", "textarea:not(details *)", ".subject a"];
    const opened = ways.map((selector) => $(selector, target)).find(Boolean);
    if (opened) press(opened);
  } else if (boundTo(key)) {
    if (!event.repeat) press(boundTo(key));
  } else if (key === "/") location.href = $("#to-list").href + "#search";
  else {
    if (key.length === 1 && key !== " ") strayAt = performance.now();
    return;
  }
  event.preventDefault();
});

if (location.hash === "#search") $("[name=q]")?.focus();
