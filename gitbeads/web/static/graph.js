// Panning and zooming the graph. The view is kept when the picture is replaced.
"use strict";

const viewport = () => $("#viewport");
const view = { x: 0, y: 0, scale: 1 };
/** Below this, titles cannot be read. */
const READABLE = 0.6;

function pan(across, down) {
  view.x += across;
  view.y += down;
  $("#canvas").style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
}

/** Zoom, keeping one point of the window where it is. */
function zoom(factor, at = middle(viewport())) {
  const frame = viewport().getBoundingClientRect();
  const change = Math.min(2.5, Math.max(0.002, view.scale * factor)) / view.scale;
  view.scale *= change;
  pan((at.x - frame.x - view.x) * (1 - change), (at.y - frame.y - view.y) * (1 - change));
}

function middle(element) {
  const box = element.getBoundingClientRect();
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

function centre(element) {
  const [from, to] = [middle(element), middle(viewport())];
  pan(to.x - from.x, to.y - from.y);
}

function fit() {
  const { width, height } = $("#picture svg").viewBox.baseVal;
  zoom(Math.min(1.1, viewport().clientWidth / width, viewport().clientHeight / height) / view.scale);
  centre($("#picture svg"));
}

/** All of it if that can be read; otherwise the place that matters most. */
function start() {
  if (!viewport()) return;
  fit();
  if (view.scale >= READABLE || !$(".node")) return;
  zoom(0.8 / view.scale);
  centre($(".node.focus") ?? $(".node.critical") ?? $(".node"));
  pan(Math.min(0, -view.x), Math.min(0, -view.y));
}

const pointers = new Map();
let travelled = 0;

on("pointerdown", "#viewport", (_, event) => {
  if (event.button) return;
  pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
  travelled = 0;
});
addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const now = { x: event.clientX, y: event.clientY };
  const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y) || 1;
  const other = [...pointers.values()].find((point) => point !== before);
  pointers.set(event.pointerId, now);
  travelled += apart(before, now);
  if (other) zoom(apart(now, other) / apart(before, other), other);
  else pan(now.x - before.x, now.y - before.y);
});
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, (event) => pointers.delete(event.pointerId));
}
on("dragstart", "#viewport", (_, event) => event.preventDefault());
// The end of a pan is not a click on the node under the pointer.
on("click", "#picture a", (_, event) => {
  if (event.detail && travelled > 6) event.preventDefault();
});
$("main").addEventListener(
  "wheel",
  (event) => {
    if (!event.target.closest("#viewport")) return;
    event.preventDefault();
    const at = { x: event.clientX, y: event.clientY };
    const unit = event.deltaMode ? 20 : 1;
    const pinch = Math.max(-30, Math.min(30, event.deltaY * unit));
    if (event.ctrlKey || event.metaKey) zoom(Math.exp(-pinch / 120), at);
    else pan(-event.deltaX * unit, -event.deltaY * unit);
  },
  { passive: false },
);
on("click", "[data-zoom]", ({ dataset }) => {
  if (dataset.zoom === "fit") fit();
  else zoom(+dataset.zoom);
});

function highlight(link) {
  const number = link && $(".node", link).dataset.node;
  for (const edge of $$(".edge")) {
    edge.classList.toggle("near", edge.dataset.ends.split(" ").includes(number));
  }
}
on("pointerover", "#viewport", (_, event) => highlight(event.target.closest("a")));
on("focusin", "#picture a", (link) => {
  highlight(link);
  const [box, frame] = [link, viewport()].map((element) => element.getBoundingClientRect());
  const inside =
    box.x >= frame.x && box.y >= frame.y && box.right <= frame.right && box.bottom <= frame.bottom;
  if (!inside && !pointers.size) centre(link);
});

document.addEventListener("navigated", start);
if (place.view && viewport()) Object.assign(view, place.view), pan(0, 0);
else start();
place.view = view;
