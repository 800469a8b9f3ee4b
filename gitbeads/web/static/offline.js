// Filters and pages an exported site, where there is no server to do it.
"use strict";

let loading;
const LETTER = "[\\p{L}\\p{N}]";
/** Scripts that are written without spaces. */
const UNSPACED = /[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\uff66-\uffdc]/;

/** Lower case and without accents, as the index has it. */
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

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

/** Whether a text has every term, as the index judges: a bare word may be the start of a word. */
function finder(query) {
  const tests = fold(query.get("q") ?? "")
    .split('"')
    .flatMap((part, position) => (position % 2 ? [[part, true]] : part.split(/\s+/).map((t) => [t])))
    .map(([term, isPhrase]) => {
      const words = term.match(/[\p{L}\p{N}]+/gu);
      if (!words || UNSPACED.test(term)) return (text) => text.includes(term);
      const end = isPhrase ? `(?!${LETTER})` : "";
      const pattern = new RegExp(`(?<!${LETTER})${words.join("[^\\p{L}\\p{N}\\f]+")}${end}`, "u");
      return (text) => pattern.test(text);
    });
  return (text) => tests.every((test) => test(text));
}

/** The issue with that very id, then matches in a title, then the others; closed ones last. */
function bestFirst(found, query) {
  const [typed, has] = [fold(query.get("q")).trim(), finder(query)];
  // The index ranks only by words that it can cut.
  const byTitle = !UNSPACED.test(typed) && typed.split(/\s+/).every((term) => /[\p{L}\p{N}]/u.test(term));
  const match = (issue) => (issue.id === typed ? 0 : byTitle && has(issue.title) ? 2 : 4);
  const ranked = Object.groupBy(found, (issue) => match(issue) + (issue.stage === "closed"));
  return Object.values(ranked).flat();
}

function matcher(query, stage) {
  const has = finder(query);
  const chosen = ["type", "priority", "assignee", "label"].filter((name) => query.get(name));
  return (issue) =>
    (stage === "all" || stage === issue.stage || (stage === "unfinished" && issue.stage !== "closed")) &&
    chosen.every((name) => issue[name].includes(query.get(name))) &&
    has(issue.text);
}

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
    const found = order.map((position) => issues[position]).filter(matcher(query, stage));
    const shown = isSearch && !query.get("sort") ? bestFirst(found, query) : found;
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
