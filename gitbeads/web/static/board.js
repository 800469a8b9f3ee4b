// Moving cards between columns, by dragging or by keyboard.
"use strict";

async function move(card, column) {
  if (!column || column === card.closest(".column") || card.ariaBusy) return;
  card.ariaBusy = "true";
  const { id, shown } = card.dataset;
  const choice = column.dataset.pane;
  const { error } = await act("move", `move ${shown} ${choice}`, { id, shown, choice });
  if (error) toast({ message: explain(error), kind: "error" });
  await refresh();
  card.ariaBusy = null;
  byId(card.id)?.focus();
}

let dragged = null;

function markTarget(column) {
  for (const other of $$(".column")) other.classList.toggle("target", other === column);
}

function endDrag() {
  dragged?.classList.remove("dragged");
  dragged = null;
  frozen = false;
  markTarget(null);
}

// From the press on, so that the card that is dragged is the one that was under the pointer.
on("mousedown", ".column .card", (_, event) => (frozen = !event.button && !event.ctrlKey));
document.addEventListener("mouseup", () => (frozen = Boolean(dragged)));
on("dragstart", ".column .card", (card, event) => {
  dragged = card;
  frozen = true;
  card.classList.add("dragged");
  event.dataTransfer.effectAllowed = "move";
  // A link would carry the address, token and all, to wherever the card is dropped.
  event.dataTransfer.clearData();
  event.dataTransfer.setData("text/plain", $(".id", card).textContent);
});
for (const type of ["dragenter", "dragover"]) {
  on(type, ".column", (column, event) => {
    if (!dragged) return;
    event.preventDefault();
    markTarget(column);
  });
}
on("drop", ".column", (column, event) => {
  if (!dragged) return;
  event.preventDefault();
  move(dragged, column);
  endDrag();
});
document.addEventListener("dragend", endDrag);

on("keydown", ".column .card", (card, event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1, H: -1, L: 1 }[event.key];
  if (!step || !event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (event.repeat) return;
  // Work that waits for something cannot be ready.
  const isOpen = ({ dataset }) =>
    "destination" in dataset && !(dataset.pane === "ready" && $(".waits", card));
  const columns = $$(".column").filter((column) => column.contains(card) || isOpen(column));
  move(card, columns[columns.indexOf(card.closest(".column")) + step]);
});
