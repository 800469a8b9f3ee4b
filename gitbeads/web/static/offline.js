// Filters and pages an exported site, where there is no server to do it.
"use strict";

let loading;

/** All the issues. They are loaded only when the first page is no longer enough. */
function loadCatalogue() {
  return (loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = "catalogue.js";
    script.onload = () => {
      for (const issue of window.catalogue.issues) {
        for (const name of ["text", "title", "id"]) issue[name] = fold(issue[name]);
      }
      resolve(window.catalogue);
    };
    script.onerror = reject;
    document.head.append(script);
  }));
}

function isChosen(issue, query) {
  const chosen = ["type", "priority", "assignee", "label"].filter((name) => query.get(name));
  return chosen.every((name) => issue[name].includes(query.get(name)));
}

const isIn = (stage) => (issue) =>
  stage === "all" || stage === issue.stage || (stage === "unfinished" && issue.stage !== "closed");

function fill(pane, found, wanted, size) {
  const last = Math.max(1, Math.ceil(found.length / size));
  const number = Math.min(Math.max(1, wanted), last);
  const start = (number - 1) * size;
  const page = found.slice(start, start + size);
  const [first, end, total] = [start + 1, start + page.length, found.length].map((n) =>
    n.toLocaleString("en"),
  );
  // The export escaped this markup.
  $("ul", pane).innerHTML = page.map((issue) => issue.html).join("");
  $(".count", pane).textContent = total;
  $(".pager", pane).hidden = last === 1;
  $(".pager span", pane).textContent = `${first}–${end} of ${total}`;
  $$("[data-turn]", pane).forEach((button, forward) => {
    button.dataset.turn = number + (forward ? 1 : -1);
    button.setAttribute("aria-disabled", number === (forward ? last : 1));
  });
}

async function refresh() {
  const { issues, orders, size } = await loadCatalogue();
  const query = new URLSearchParams(location.search);
  const isSearch = /[^\s"]/.test(query.get("q") ?? "");
  for (const pane of $$("[data-pane]")) {
    const name = pane.dataset.pane;
    const stage = name === "list" ? query.get("stage") ?? (isSearch ? "all" : "unfinished") : name;
    const usual = name === "closed" && !isSearch ? orders.closed : orders.priority;
    const order = orders[query.get("sort")] ?? usual;
    const chosen = order.map((position) => issues[position]).filter((issue) => isChosen(issue, query));
    // The columns of a board are loosened all together.
    const scope = name === "list" ? chosen.filter(isIn(stage)) : chosen;
    const [exact, near] = isSearch ? search(scope, query.get("q"), query.get("sort")) : [scope, []];
    const shown = [...exact, ...near].filter(isIn(stage));
    $("#loosened").hidden = !near.length;
    fill(pane, shown, parseInt(query.get(`page_${name}`)) || 1, size);
    const jump = $$("[data-jump]").find((button) => button.dataset.jump === name);
    if (jump) $(".count", jump).textContent = $(".count", pane).textContent;
  }
  if ($("#listing")) {
    $("#any-stage").textContent = isSearch ? "Any stage" : "Unfinished";
    for (const option of $$("#choose-stage [value]:not([value=''])")) {
      option.hidden = option.text === $("#any-stage").text && !option.selected;
    }
    $("#any-sort").textContent = isSearch ? "Best match" : "Usual order";
  }
  showTimes();
}

if (location.search && $("[data-pane]")) {
  for (const [name, value] of new URLSearchParams(location.search)) {
    const field = $(".filters").elements.namedItem(name);
    if (!field) continue;
    field.value = value;
    if (field.value !== value) field.add(new Option(value, value, true, true));
  }
  refresh().then(returnToPlace);
}
