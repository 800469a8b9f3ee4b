// Changing issues: forms, and moving cards between columns.
"use strict";

function toast(message, kind = "", address = "") {
  const note = document.createElement(address ? "a" : "p");
  note.className = `toast ${kind}`;
  note.textContent = message;
  if (address) note.href = address;
  $("#toasts").append(note);
  $$(".toast").slice(0, -3).forEach((old) => old.remove());
  setTimeout(() => note.remove(), kind ? 12_000 : 5000);
}

/** Ask the server for a change. Returns its error, or nothing. */
async function act(action, body) {
  let answer;
  try {
    const response = await fetch(`api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    const isJson = response.headers.get("Content-Type") === "application/json";
    answer = isJson ? await response.json() : { error: { message: await response.text() } };
  } catch {
    answer = { error: { message: LOST } };
  }
  if (!answer.error) {
    toast(answer.message, "", answer.address);
    for (const notice of answer.notices) toast(notice, "warning");
  }
  return answer.error;
}

const explain = ({ message, hint }) => (hint ? `${message}. ${hint}` : message);

/** What each field held when its form was opened. */
const original = new WeakMap();
const edited = (form) => $$("[name]", form).filter((field) => field.value !== original.get(field));

on("click", "[data-form]", async (button) => {
  const response = await fetch(button.dataset.form).catch(() => null);
  if (!response?.ok) return toast(response ? "The form could not be opened." : LOST, "error");
  $("#editor").innerHTML = await response.text();
  for (const field of $$("#editor [name]")) original.set(field, field.value);
  // With it, a Create that is sent again makes no second issue.
  $("#editor form").dataset.once = crypto.randomUUID();
  $("#editor").showModal();
});

function askBeforeClosing(event) {
  if (!edited($("#editor")).length || confirm("Discard what you typed?")) return;
  event.preventDefault();
  event.stopPropagation();
}
$("#editor").addEventListener("cancel", askBeforeClosing);
$("#editor").addEventListener("click", (event) => {
  if (event.target.matches("[data-dismiss]")) askBeforeClosing(event);
});
addEventListener("beforeunload", (event) => {
  const isEditing = $("#editor").open && edited($("#editor")).length;
  if (isEditing || $$("main textarea").some((field) => field.value)) event.preventDefault();
});

on("input", "[list=picks]", async (field) => {
  const typed = field.value;
  const before = field.name === "parent" ? "" : typed.match(/^.*,\s*/)?.[0] ?? "";
  const words = typed.slice(before.length);
  const response = await fetch(`picks?${new URLSearchParams({ q: words })}`).catch(() => null);
  const options = response?.ok ? await response.text() : "";
  if (field.value !== typed) return;
  $("#picks").innerHTML = options;
  // A browser offers only the options that hold all that was typed.
  for (const option of $$("#picks option")) {
    option.label = `${option.textContent} (${typed})`;
    option.value = before + option.value;
  }
});

/** Show the versions that a save clashed with. Saving again replaces those, and no later ones. */
function showTheirs(form, theirs) {
  const notes = Object.entries(theirs).map(([name, { text, mark, by }]) => {
    form.elements[name].dataset.seen = mark;
    form.elements[name].dataset.shown = text;
    const note = document.createElement("div");
    note.className = "entry verbatim";
    note.textContent = `The ${name.replace("_", " ")} by ${by}:\n${text}`;
    return note;
  });
  $(".theirs", form).replaceChildren(...notes);
  // The second half of a double click is no decision.
  $(".primary", form).disabled = true;
  setTimeout(() => ($(".primary", form).disabled = false), 1000);
}

function contents(form) {
  const values = Object.fromEntries(new FormData(form));
  if (form.dataset.action === "create") return { fields: values, key: form.dataset.once };
  if (form.dataset.action !== "update") return values;
  // Only what was edited is sent, so that changes by others to the other fields stand.
  const each = (read) => Object.fromEntries(edited(form).map((field) => [field.name, read(field)]));
  return {
    fields: each((field) => field.value),
    seen: each((field) => field.dataset.seen),
    bases: each((field) => field.dataset.shown ?? original.get(field)),
  };
}

on("submit", "form[data-action]", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy || $(".primary:disabled", form)) return;
  form.ariaBusy = "true";
  const body = { id: form.dataset.id, choice: event.submitter?.value, ...contents(form) };
  const error = await act(form.dataset.action, body);
  form.ariaBusy = null;
  const problem = $(".problem", form);
  if (problem) problem.textContent = error ? explain(error) : "";
  else if (error) toast(explain(error), "error");
  if (error?.theirs) showTheirs(form, error.theirs);
  if (error) return;
  form.reset();
  form.closest("dialog")?.close();
  refresh();
});

async function move(card, column) {
  const from = card.closest(".column");
  if (!column || column === from || card.ariaBusy) return;
  card.ariaBusy = "true";
  const body = { id: card.dataset.id, from: from.dataset.pane, to: column.dataset.pane };
  const error = await act("move", body);
  if (error) toast(explain(error), "error");
  await refresh();
  card.ariaBusy = null;
  document.getElementById(card.id)?.focus();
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
  const side = { ArrowLeft: "previous", ArrowRight: "next", H: "previous", L: "next" }[event.key];
  if (!side || !event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const next = (column) => column?.[`${side}ElementSibling`];
  let column = next(card.closest(".column"));
  // Work that waits for another issue cannot be ready.
  if (column?.dataset.pane === "ready" && $(".waits", card)) column = next(column);
  move(card, column);
});
