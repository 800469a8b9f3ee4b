// Nothing typed is lost. Each field's text is kept in the browser until it is sent or discarded. It
// returns with its field, and where that field is gone, the panel of drafts has it.
"use strict";

const DRAFT = `draft ${document.body.dataset.clone} `;
const inBrowser = stored("localStorage");
/** Those that the browser would not store. */
const unstored = new Map();
/** What each field held when it came from the server. */
const original = new WeakMap();

const fieldsOf = (within) => $$("[name]", within).filter((field) => field.form?.matches("[data-action]"));
const edited = (form) => fieldsOf(form).filter((field) => field.value !== original.get(field));
const keyOf = (field) => field.dataset.draft ?? `${DRAFT}${field.form.id} ${field.name}`;
const draftOf = (key) => unstored.get(key) ?? inTab.get(key) ?? inBrowser.get(key);

function draftKeys() {
  try {
    const keys = [...unstored.keys(), ...Object.keys(sessionStorage), ...Object.keys(localStorage)];
    return [...new Set(keys)].filter((key) => key.startsWith(DRAFT));
  } catch {
    return [...unstored.keys()];
  }
}

/** The tab has a copy of its own, since another tab may be typing in the same field. */
function setDraft(key, draft) {
  unstored.delete(key);
  inTab.set(key, draft);
  if (!inBrowser.set(key, draft) && draft) unstored.set(key, draft);
}

// Another tab has sent or discarded a draft. If that was not this one, this one is stored again.
addEventListener("storage", ({ key, oldValue, newValue }) => {
  const own = key?.startsWith(DRAFT) && !newValue && inTab.get(key);
  if (own) setDraft(key, own.text === JSON.parse(oldValue)?.text ? null : own);
});

function keep(field) {
  const { issue, about = "A new issue", branch, opened } = field.form.dataset;
  const { seen, base = original.get(field) } = field.dataset;
  const home = { issue, about, branch, opened, page: location.pathname.split("/").pop() + location.search };
  // A long text keeps what it was made from, so that it can still be merged with changes since.
  // And any text is for what was on the screen when it was begun.
  field.begunAt ??= field.form.dataset.shown;
  const seenOn = draftOf(keyOf(field))?.seenOn ?? field.form.dataset.seenOn ?? branchInView();
  const kept = { ...home, seen, base, seenOn, shown: field.begunAt };
  const draft = field.dataset.draft ? draftOf(keyOf(field)) : kept;
  const isEmpty = field.value === original.get(field);
  if (isEmpty) field.begunAt = null;
  setDraft(keyOf(field), isEmpty ? null : { ...draft, text: field.value });
}

/** For an undo: the text that was sent is a draft again, before any that has been begun since. */
function restoreDraft([key, draft]) {
  const begun = draftOf(key);
  if (begun?.opened) return; // the editor went on from the text that was sent
  const text = begun ? `${draft.text}\n\n${begun.text}` : draft.text;
  setDraft(key, { ...draft, text, shown: undefined });
  const field = fieldsOf(document).find((one) => keyOf(one) === key);
  change(() => field && fill(field, draftOf(key)));
}

function forget(form) {
  for (const field of edited(form)) {
    field.value = original.get(field);
    keep(field);
  }
}

/** Give the fields that are new to the page their drafts. */
function adoptFields() {
  for (const field of fieldsOf(document).filter((one) => !original.has(one))) {
    original.set(field, field.value);
    const draft = draftOf(keyOf(field));
    if (draft) fill(field, draft);
  }
}

function fill(field, { text, shown, seen, base }) {
  Object.assign(field, { value: text, begunAt: field.dataset.draft ? null : shown });
  if (seen !== undefined) Object.assign(field.dataset, { seen, base });
  field.closest("details")?.setAttribute("open", "");
}

// The panel

const panel = $("#drafts");
let hasLooked = false;

/** One entry for each form that has drafts and is not on the page. */
function showDrafts() {
  const here = new Set(fieldsOf(document).filter((field) => !field.dataset.draft).map(keyOf));
  const keys = draftKeys().filter((key) => !here.has(key) && draftOf(key));
  const forms = Map.groupBy(keys.sort(), (key) => `draft-${key.slice(DRAFT.length, key.lastIndexOf(" "))}`);
  for (const entry of $$("form", panel)) {
    if (!forms.has(entry.id) && !entry.contains(document.activeElement)) entry.remove();
  }
  for (const [id, own] of forms) {
    if (byId(id)) continue;
    panel.append(entryFor(id, own));
    const isFromHere = location.href.endsWith(`/${draftOf(own[0]).page}`);
    if (hasLooked || isFromHere) panel.hidden = false;
  }
  hasLooked = true;
  if (!$("form", panel)) panel.hidden = true;
  Object.assign($("#show-drafts"), { hidden: !forms.size, textContent: `${forms.size} unsent` });
}

function entryFor(id, keys) {
  const entry = $("template", panel).content.firstElementChild.cloneNode(true);
  const { issue, about, branch, opened, page } = draftOf(keys[0]);
  entry.id = id;
  entry.keys = keys;
  Object.assign(entry.dataset, { id: issue ?? "", branch: branch ?? "" });
  Object.assign($("a", entry), { textContent: about, href: page || "./" });
  const box = entry.elements.text;
  original.set(box, "");
  box.value = keys.map((key) => draftOf(key).text).join("\n");
  if (opened) {
    Object.assign(box, { readOnly: true, name: "" }).removeAttribute("name");
    $("[data-form]", entry).dataset.form = opened;
  } else {
    box.dataset.draft = keys[0];
    $("[data-form]", entry).remove();
  }
  if (opened || !issue) $("[data-needs-text]", entry).remove();
  return entry;
}

on("click", "[data-discard]", ({ form }) => {
  if (!confirm("Discard what you typed?")) return;
  for (const key of form.keys) setDraft(key, null);
  form.remove();
  showDrafts();
});
on("click", "#show-drafts, #hide-drafts", () => (panel.hidden = !panel.hidden));
on("input", "form[data-action] [name]", keep);

// Whoever is typing when a field goes, types on in the panel.
let typingIn = null;
document.addEventListener("changing", () => {
  const field = document.activeElement;
  typingIn = original.has(field) ? [field, keyOf(field), field.selectionEnd] : null;
});
document.addEventListener("changed", () => {
  adoptFields();
  showDrafts();
  if (!typingIn || typingIn[0].isConnected) return;
  const [, key, caret] = typingIn;
  const heir = fieldsOf(document).find((field) => keyOf(field) === key);
  heir?.focus();
  heir?.setSelectionRange?.(caret, caret);
});
addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());
adoptFields();
showDrafts();

// A dialog is closed over typed text only if the reader says so, however often Escape is pressed.

function mayClose(dialog) {
  if (!edited(dialog).length) return true;
  if (!confirm("Discard what you typed?")) return false;
  forget(dialog);
  return true;
}

document.addEventListener(
  "keydown",
  (event) => {
    const dialog = $("dialog[open]");
    if (event.key !== "Escape" || event.isComposing || !dialog) return;
    event.preventDefault(); // a browser lets the `cancel` event be refused only so often
    if (!event.repeat && mayClose(dialog)) dialog.close();
  },
  true,
);
document.addEventListener("cancel", (event) => mayClose(event.target) || event.preventDefault(), true);
document.addEventListener(
  "click",
  (event) => {
    const dialog = event.target.closest?.("[data-dismiss]")?.closest("dialog");
    if (dialog && !mayClose(dialog)) event.stopPropagation();
  },
  true,
);
