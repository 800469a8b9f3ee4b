// Keeps a served page current: asks whether the refs have moved, and swaps the parts that changed.
"use strict";

const LOST = "The server does not answer. If it was restarted, open the address that it printed.";
let version = document.body.dataset.version;
let latest = 0;
/** Set while a card is dragged, which would end if the card were replaced. */
let frozen = false;
/** Each part as the server last sent it. */
const shown = new Map($$("[data-live]").map((part) => [part.id, part.outerHTML]));

function trouble(message) {
  $("#trouble").textContent = message;
  $("#trouble").hidden = !message;
}

function swap(fresh) {
  const old = document.getElementById(fresh.id);
  const html = fresh.outerHTML;
  if (!old || shown.get(fresh.id) === html) return;
  shown.set(fresh.id, html);
  const focused = old.contains(document.activeElement) && document.activeElement.id;
  const scrolled = [old, ...$$("[data-scroll]", old)].map((e) => [e.id, e.scrollLeft, e.scrollTop]);
  const opened = $$("details[open]", old).map((details) => details.id);
  const typed = $$("textarea[id]", old).map((field) => [field.id, field.value, field.selectionEnd]);
  old.replaceWith(fresh);
  for (const [id, value, caret] of typed) {
    const field = document.getElementById(id);
    if (field) Object.assign(field, { value, selectionStart: caret, selectionEnd: caret });
  }
  for (const id of opened) document.getElementById(id)?.setAttribute("open", "");
  for (const [id, left, top] of scrolled) document.getElementById(id)?.scrollTo(left, top);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  if (fresh.dataset.source) {
    fresh.append(...old.childNodes);
    load(fresh);
  }
}

/** Fill a part that comes from an address of its own. */
async function load(part) {
  const response = await fetch(part.dataset.source).catch(() => null);
  if (response?.ok) part.innerHTML = await response.text();
  else part.textContent = "This part could not be loaded.";
  showTimes();
}

async function refresh() {
  const turn = ++latest;
  let page;
  try {
    const response = await fetch(document.body.dataset.address || location.href);
    page = new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return trouble(LOST);
  }
  if (turn !== latest || frozen) return;
  version = page.body.dataset.version;
  const error = $("#error", page) ?? (version ? null : page.body);
  if ($("#error")) return error || location.reload();
  trouble(error ? error.textContent : "");
  if (!error) document.title = page.title;
  $$("[data-live]", page).forEach(swap);
  showTimes();
}

async function poll() {
  try {
    if (!document.hidden && !frozen) {
      const answer = await (await fetch("api/version")).json();
      if (answer.version !== version || $("[data-restless]")) await refresh();
    }
  } catch {
    version = null;
    trouble(LOST);
  }
  setTimeout(poll, 1000);
}

$$("[data-source]").forEach(load);
setTimeout(poll, 1000);
