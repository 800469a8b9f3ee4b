// What the reader has read of each issue that waits for a verdict or a go-ahead. An issue changes
// out of sight too, so those are for that, and not for what their form has come to show since.
"use strict";

/** By the issue's uid: a mark, which has a word for each of its aspects. */
const read = new Map();
const verdictsOn = (issue) => $$("form[data-verdict]").filter((form) => form.dataset.issue === issue);

/** What was read on a review's page still counts in the inbox. */
function noteRead(issue, mark) {
  read.set(issue, mark);
  if ($("#review") || inTab.get(`read ${issue}`)) inTab.set(`read ${issue}`, mark);
}

function noteNewVerdicts() {
  for (const { dataset } of $$("form[data-verdict]")) {
    const earlier = !$("#review") && inTab.get(`read ${dataset.issue}`);
    if (!read.get(dataset.issue)) noteRead(dataset.issue, earlier || dataset.shown);
  }
}
document.addEventListener("changed", noteNewVerdicts);
noteNewVerdicts();

/** The reader's own change is no news. */
function noteOwnChange(issue, [before, after]) {
  const [was, now] = [before.split(" "), after.split(" ")];
  const known = read.get(issue) ?? inTab.get(`read ${issue}`);
  if (known) noteRead(issue, known.split(" ").map((word, n) => (word === was[n] ? now[n] : word)).join(" "));
}

/** Once all is judged, whatever is asked next is read afresh. */
function forgetIfJudged(issue) {
  if (!verdictsOn(issue).length) noteRead(issue, null);
}
