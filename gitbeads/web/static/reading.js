// What the reader has read of each issue that waits for a verdict or a go-ahead. An issue changes
// out of sight too, so those are for that, and not for what their form has come to show since.
"use strict";

/** A mark has a word for each aspect of an issue. They are by issue, and by what is decided. */
const read = new Map();
const decided = ({ dataset }) => `${dataset.issue} ${dataset.verdict}`;
const otherTabs = new BroadcastChannel("reading");

/** What was read on a review's page is kept, as it still counts in the inbox. */
function noteRead(what, mark) {
  read.set(what, mark);
  if ($("#review") || inTab.get(`read ${what}`)) inTab.set(`read ${what}`, mark);
}

function noteNewVerdicts() {
  if ($("#review") && document.hidden) return; // it was opened in the background, and is unread
  for (const form of $$("form[data-verdict]").filter((one) => !read.get(decided(one)))) {
    const [what, mark] = [decided(form), form.dataset.shown];
    noteRead(what, $("#review") ? mark : inTab.get(`read ${what}`) ?? mark);
    if ($("#review")) otherTabs.postMessage({ what, mark });
  }
}
for (const type of ["changed", "visibilitychange"]) document.addEventListener(type, noteNewVerdicts);
noteNewVerdicts();

/** The reader's own change is no news. `marks` are the issue's from before and after it. */
function noteOwnChange(marks) {
  const [was, now] = marks.map((mark) => mark.split(" "));
  const [issue] = was;
  for (const what of new Set([...read.keys(), `${issue} review`])) {
    const known = (read.get(what) ?? inTab.get(`read ${what}`))?.split(" ");
    if (known?.[0] === issue) noteRead(what, known.map((word, n) => (word === was[n] ? now[n] : word)).join(" "));
  }
}

otherTabs.onmessage = ({ data: { marks, what, mark } }) => (marks ? noteOwnChange(marks) : noteRead(what, mark));

/** Once the reader has decided, whatever is asked next is read afresh. */
function noteDecided(form) {
  if ("verdict" in form.dataset) noteRead(decided(form), null);
}
