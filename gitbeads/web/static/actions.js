// The way of every change: it is sent once, for what was on the screen, and can be taken back.
"use strict";

// Buttons that have just moved, or have come to mean something else, take no press for a moment.

const REACTION_MS = 600;
const buttons = () => $$("button:not([type=button])");
const meaning = (button) => `${button.form?.id} ${button.form?.dataset.shown} ${button.value}`;
/** By button: until when it is not for a pointer, and not for a key either. */
const [movedUntil, changedUntil] = [new WeakMap(), new WeakMap()];
const isHeld = (until, button) => until.get(button) > performance.now();

function showHolds() {
  for (const button of buttons()) button.ariaDisabled = isHeld(movedUntil, button) || null;
}

function hold(button, isChanged) {
  movedUntil.set(button, performance.now() + REACTION_MS);
  if (isChanged) changedUntil.set(button, performance.now() + REACTION_MS);
  button.ariaDisabled = true;
  setTimeout(showHolds, REACTION_MS + 10);
}

let before = new Map();
document.addEventListener("changing", () => {
  before = new Map(buttons().map((one) => [one, [meaning(one), one.getBoundingClientRect()]]));
});
document.addEventListener("settled", () => {
  const shown = buttons().filter((button) => button.checkVisibility());
  for (const [button, now] of shown.map((one) => [one, one.getBoundingClientRect()])) {
    const [meant, was] = before.get(button) ?? [];
    if (was && meant !== meaning(button)) hold(button, true);
    else if (!was || Math.hypot(now.x - was.x, now.y - was.y) > 4) hold(button, false);
  }
  showHolds();
});

// The second half of a double click is no decision, wherever it lands.
let isDeciding = false;
document.addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && isDeciding) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.detail) {
      const button = event.target.closest?.("button");
      isDeciding = Boolean(button?.matches(":not([type=button]), [data-form], [data-dialog]"));
    }
  },
  true,
);

// Messages

const TOAST_MS = 15_000;
const MOST_TOASTS = 4;

/** With `undo`, it has a button for that, and is shown on the next page too. */
function toast(said) {
  const { message, kind = "", address, undo, branch = "", seenOn = "", issue = "" } = said;
  const { until = Date.now() + TOAST_MS } = said;
  const note = make("div", `toast ${kind}`);
  note.append(Object.assign(make(address ? "a" : "p", "", message), address && { href: address }));
  note.warnsOf = said.warnsOf;
  if (undo) {
    note.said = { ...said, until };
    const form = Object.assign(make("form", ""), { id: `undo-${undo}`, drafts: said.drafts });
    Object.assign(form.dataset, { action: "undo", about: message, branch, seenOn, issue });
    const button = Object.assign(make("button", "", "Undo"), { value: undo });
    button.dataset.key = "u";
    form.append(button);
    note.append(form);
  }
  const close = Object.assign(make("button", "", "×"), { type: "button", ariaLabel: "Dismiss" });
  close.onclick = () => dismiss(note);
  note.append(close);
  change(() => {
    $("#toasts").prepend(note);
    $$(".toast").slice(MOST_TOASTS).forEach((old) => old.remove());
  });
  const expire = () =>
    note.matches(":hover, :focus-within") ? setTimeout(expire, 1000) : dismiss(note);
  setTimeout(expire, until - Date.now());
}

// They keep clear of a review's verdict. They never sink again, as that could be in mid-click.
let tallest = 0;
const makeRoom = new ResizeObserver(([{ target }]) => {
  tallest = Math.max(tallest, target.offsetHeight);
  document.body.style.setProperty("--verdict", `${tallest}px`);
});
$$("#verdict").forEach((footer) => makeRoom.observe(footer));

const dismiss = (note) => change(() => note.remove());

addEventListener("pagehide", () => inTab.set("toasts", $$(".toast").flatMap((one) => one.said ?? [])));
addEventListener("pageshow", () => {
  $("#toasts").replaceChildren();
  const lasting = (inTab.get("toasts") ?? []).filter(({ until }) => until > Date.now());
  lasting.reverse().forEach(toast);
});

const explain = ({ message, hint }) => (hint ? `${message}. ${hint}` : message);

// Sending

const UNANSWERED = {
  message: "The server did not answer, so this may or may not have been done",
  hint: "Send it again: it will not be done twice.",
};

const branchInView = () => $("#branch strong").textContent;

/** Ask for a change. Until an answer comes, all that is sent under one name is one request. */
async function act(action, name, body, drafts) {
  // What names its branch is for that one, whichever is checked out.
  const seenOn = body.branch ? undefined : body.seen_on ?? branchInView();
  const key = inTab.get(`key ${name}`) ?? unanswered.get(name) ?? crypto.randomUUID();
  unanswered.set(name, key);
  inTab.set(`key ${name}`, key);
  let answer;
  try {
    const response = await fetch(`api/${action}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ ...body, key, seen_on: seenOn }),
    });
    const isJson = response.headers.get("Content-Type") === "application/json";
    if (!isJson && response.status >= 500) return { error: UNANSWERED };
    answer = isJson ? await response.json() : { error: { message: await response.text() } };
  } catch {
    return { error: UNANSWERED };
  }
  unanswered.delete(name);
  inTab.set(`key ${name}`, null);
  if (answer.error) return answer;
  const warning = answer.notices.join("\n");
  if (warning) toast({ message: warning, kind: "warning", warnsOf: answer.undo || null });
  noteOwnChange(answer.marks);
  otherTabs.postMessage({ marks: answer.marks });
  toast({ ...answer, typed: null, branch: body.branch, issue: body.issue, seenOn, drafts });
  return answer;
}
const unanswered = new Map();

function complain(form, message) {
  const problem = form.isConnected && $(".problem", form);
  if (problem) {
    complaints.set(problem, message);
    change(() => (problem.textContent = message));
    if (message) problem.scrollIntoView({ block: "nearest" });
  } else if (message) toast({ message, kind: "error" });
}

/** They stay until the next try, although the server's copy of the page has none. */
const complaints = new Map();
document.addEventListener("changed", () => {
  for (const [problem, message] of complaints) {
    if (!problem.isConnected) complaints.delete(problem);
    else if (problem.textContent !== message) problem.textContent = message;
  }
});

on("submit", "form[data-action]", async (form, event) => {
  event.preventDefault();
  const button = event.submitter ?? $("[data-usual]", form);
  if (!button || (form.ariaBusy && form.id !== "ticks")) return;
  if (isHeld(changedUntil, button)) {
    return complain(form, "This changed just as you pressed, so nothing was done.");
  }
  const box = form.elements.text;
  if ("needsText" in button.dataset && !box.value.trim()) return askForText(button);
  const { id, issue, branch, about } = form.dataset;
  const drafts = fieldsOf(form).map(keyOf).filter(draftOf).map((key) => [key, draftOf(key)]);
  const begunOn = drafts[0]?.[1].seenOn ?? form.dataset.seenOn;
  const seenOn = form.refusedOn === branchInView() ? form.refusedOn : begunOn;
  const shown = "verdict" in form.dataset ? read.get(decided(form)) : box?.begunAt ?? form.dataset.shown;
  const body = { id, issue, branch, about, shown, seen_on: seenOn, choice: button.value, ...contents(form) };
  form.ariaBusy = "true";
  const name = form.id === "ticks" ? button.value : form.id;
  const answer = await act(button.dataset.action ?? form.dataset.action, name, body, drafts);
  if (answer.error) {
    await refresh();
    complain(form, explain(answer.error));
    showClash(form, answer.error);
  } else {
    complain(form, "");
    delete form.dataset.meant;
    delete form.refusedOn;
    $$(".toast").filter((one) => one.contains(form) || one.warnsOf === button.value).forEach(dismiss);
    await finish(form, answer);
    await refresh();
    form.drafts?.forEach(restoreDraft);
    noteDecided(form);
  }
  form.ariaBusy = null;
});

/** For a button that needs a text: go to the box, in which Ctrl+Enter now presses that button. */
function askForText(button) {
  const { form } = button;
  form.dataset.meant = button.value;
  form.elements.text.focus();
}

/** Ctrl+Enter. It never chooses between verdicts. */
function sendForm(form) {
  const own = buttons().filter((button) => button.form === form);
  const isMeant = ({ dataset, value }) =>
    "usual" in dataset || ("needsText" in dataset && value === form.dataset.meant);
  const meant = own.find(isMeant);
  if (meant) return form.requestSubmit(meant);
  complain(form, `Choose ${own.map((button) => button.textContent).join(" or ")}.`);
  own[0]?.focus();
}
