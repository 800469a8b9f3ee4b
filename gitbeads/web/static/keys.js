// The keyboard. An element's `data-key` presses it, or for a field, goes to it.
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

function stepThroughCards([across, down]) {
  const lists = $$("[data-pane]")
    .map((pane) => $$(".card", pane))
    .filter((cards) => cards.length);
  const column = lists.findIndex((cards) => cards.includes(document.activeElement));
  if (column < 0) return ($(".card.ready") ?? $(".card"))?.focus();
  const row = lists[column].indexOf(document.activeElement) + down;
  const cards = lists[column + across] ?? lists[column];
  cards[Math.max(0, Math.min(row, cards.length - 1))].focus();
}

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("input:not([type=checkbox]), textarea, select");
  if (event.isComposing || event.altKey) return;
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "Enter" && field) {
      event.preventDefault();
      field.form.requestSubmit($(".primary", field.form));
    }
    return;
  }
  if ($("dialog[open]")) return;
  if (field) {
    const leaves = event.key === "Escape" || (event.key === "ArrowDown" && field.type === "search");
    if (!leaves) return;
    field.blur();
  }
  const step = STEPS[event.key];
  const bound = $$("[data-key]").find((e) => e.dataset.key === event.key.replace("=", "+"));
  if (step && $("#viewport")) pan(-80 * step[0], -80 * step[1]);
  else if (step && event.shiftKey) return;
  else if (step && $("[data-pane]")) stepThroughCards(step);
  else if (bound?.matches("input, textarea")) bound.focus();
  else if (bound) bound.click();
  else if (event.key === "/") location.href = $("[data-key='2']").href + "#search";
  else return;
  event.preventDefault();
});

if (location.hash === "#search") $("[name=q]")?.focus();
