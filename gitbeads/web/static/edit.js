// The forms: opening one in the dialog, what each sends, and what is left of it after an answer.
"use strict";

const editor = $("#editor");
/** While a form is on its way: what has been typed for it. */
let typedAhead = null;

/** Its markup; or nothing, after a message that says why. */
async function fetchForm(address) {
  const response = await fetch(address).catch(() => null);
  const html = await response?.text().catch(() => null);
  if (response?.ok && html) return html;
  toast({ message: html ? parse(html).body.textContent : LOST, kind: "error" });
}

function showForm(html, address) {
  editor.innerHTML = html;
  const form = $("form", editor);
  Object.assign(form.dataset, { opened: address, seenOn: branchInView() });
  editor.classList.toggle("small", !$(".fields", editor));
  const marks = new Map(fieldsOf(form).map((field) => [field, field.dataset.seen]));
  adoptFields();
  if (!editor.open) editor.showModal();
  showDrafts();
  // A draft may be of a value that has changed since. A list, which is its own mark, cannot clash.
  const clashes = [...marks]
    .filter(([field, mark]) => mark !== field.dataset.seen && mark !== original.get(field))
    .map(([field, mark]) => [field.name, { text: null, words: original.get(field), mark }]);
  showTheirs(form, Object.fromEntries(clashes));
  return form;
}

async function openForm(address) {
  if (typedAhead !== null) return;
  typedAhead = "";
  const html = await fetchForm(address);
  const title = html && showForm(html, address).elements.title;
  if (title && typedAhead) {
    title.value += typedAhead;
    keep(title);
  }
  typedAhead = null;
}

on("click", "[data-form]", (button) => openForm(button.dataset.form));
document.addEventListener(
  "keydown",
  (event) => {
    if (typedAhead === null || editor.open || event.ctrlKey || event.metaKey) return;
    if (event.key.length === 1) typedAhead += event.key;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
editor.addEventListener("close", () => {
  if (editor.open) return;
  editor.replaceChildren();
  showDrafts();
});

on("input", "[list=picks]", async (field) => {
  const typed = field.value;
  const before = field.name === "parent" ? "" : typed.match(/^.*,\s*/)?.[0] ?? "";
  const words = typed.slice(before.length);
  const response = await fetch(`picks?${new URLSearchParams({ q: words })}`).catch(() => null);
  const options = response?.ok ? await response.text() : "";
  if (field.value !== typed || !field.isConnected) return;
  $("#picks").innerHTML = options;
  // A browser offers only the options that hold all that was typed.
  for (const option of $$("#picks option")) {
    option.label = `${option.textContent} (${typed})`;
    option.value = before + option.value;
  }
});

function contents(form) {
  const each = (fields, read) => Object.fromEntries(fields.map((one) => [one.name, read(one)]));
  const values = (fields) => each(fields, (field) => field.value);
  if (form.dataset.action === "create") return { fields: values(fieldsOf(form)) };
  if (form.dataset.action !== "update") return values(fieldsOf(form));
  // Only what was edited is sent, so that changes by others to the other fields stand.
  const move = edited(form).find((field) => ["status", "assignee"].includes(field.name));
  return {
    shown: "",
    moved_from: move ? move.begunAt ?? form.dataset.shown : "",
    fields: values(edited(form)),
    seen: each([form.elements.status, ...edited(form)], (field) => field.answered ?? field.dataset.seen),
    bases: each(edited(form), (field) => field.dataset.base ?? original.get(field)),
  };
}

/** Take from a form what the server has taken. Whatever was typed since stays. */
async function finish(form, { typed, id }) {
  const since = () =>
    fieldsOf(form).filter((field) => field.value !== (typed[field.name] ?? original.get(field)));
  if (since().length && $(".fields", form)) return goOnEditing(form, id, since);
  const left = since().map((field) => {
    const sent = typed[field.name] ?? "";
    return [field, field.value.startsWith(sent) ? field.value.slice(sent.length).trimStart() : field.value];
  });
  forget(form);
  for (const [field, value] of left) keep(Object.assign(field, { value }));
  if (left.length) return;
  form.closest("dialog")?.close();
  if (form.closest("#drafts")) form.remove();
}

/** The editor becomes that of the issue as it now is, with the fields that were typed in since. */
async function goOnEditing(form, id, since) {
  const address = `form?${new URLSearchParams({ id, branch: form.dataset.branch ?? "" })}`;
  const html = await fetchForm(address);
  if (!html) return;
  const left = since().map((field) => [field.name, field.value]);
  const { name: focused, selectionEnd: caret } = document.activeElement;
  forget(form);
  const { elements } = showForm(html, address);
  for (const [name, value] of left) keep(Object.assign(elements[name], { value }));
  elements[focused]?.focus();
  if (caret) elements[focused]?.setSelectionRange(caret, caret);
}

/** Show what a form clashed with. Sending it again applies to that, and to nothing later. */
function showClash(form, { seen, seen_on: seenOn, theirs = {} }) {
  if (seenOn !== undefined) form.refusedOn = seenOn;
  if (seen && form.closest("dialog")) form.dataset.shown = seen;
  if (seen && "verdict" in form.dataset) noteRead(decided(form), seen);
  if (seen) edited(form).forEach((field) => keep(Object.assign(field, { begunAt: seen })));
  showTheirs(form, theirs);
  if (seen || seenOn !== undefined || Object.keys(theirs).length) {
    for (const button of buttons().filter((one) => one.form === form)) hold(button, true);
  }
}

function showTheirs(form, theirs) {
  if (!Object.keys(theirs).length) return;
  $$(".theirs", form).forEach((note) => note.remove());
  for (const [name, { text, words, mark, by, html }] of Object.entries(theirs)) {
    const field = form.elements[name];
    field.answered = mark; // no draft has this, so that the clash is shown again after a reload
    if (text !== null) {
      if (field.value === original.get(field)) field.value = text;
      original.set(field, text);
    }
    keep(field);
    const note = make("div", "theirs entry verbatim whole", `The ${name.replace("_", " ")} ${by ? `by ${by}` : "as it is now"}:\n${words}`);
    if (html) {
      const changes = make("div", "");
      changes.innerHTML = html; // the server has escaped it
      note.append(make("p", "note", "Saving yours would change it like this:"), changes);
    }
    field.closest("label").after(note);
    field.closest("details")?.setAttribute("open", "");
  }
  $(".theirs", form).scrollIntoView({ block: "center" });
}
