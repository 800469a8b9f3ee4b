// Search in an exported site, by the rules of index/search.py and index/forgiving.py.
"use strict";

const LETTER = "[\\p{L}\\p{N}]";
const WORDS = /[\p{L}\p{N}]+/gu;
/** Scripts that are written without spaces. */
const UNSPACED = /[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\ud7af\uf900-\ufaff\uff66-\uffdc]/;

/** Lower case and without accents, as the index has it. */
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Each word, and each phrase in quotes. `words` is empty for what cannot be cut into words. */
const termsOf = (typed) =>
  fold(typed)
    .split('"')
    .flatMap((part, at) => (at % 2 ? [[part.trim(), true]] : part.split(/\s+/).map((t) => [t])))
    .filter(([text]) => text)
    .map(([text, isQuoted]) => ({ text, isQuoted, words: (!UNSPACED.test(text) && text.match(WORDS)) || [] }));

function phrase(words, isWhole) {
  const end = isWhole ? `(?!${LETTER})` : "";
  const pattern = new RegExp(`(?<!${LETTER})${words.join("[^\\p{L}\\p{N}\\f]+")}${end}`, "u");
  return (text) => pattern.test(text);
}

/** Whether a text has a term. A bare word may be the start of a word. */
const finder = (term) =>
  term.words.length ? phrase(term.words, term.isQuoted) : (text) => text.includes(term.text);

/** The issue with that very id, then matches in a title, then the others; closed ones last. */
function bestFirst(found, typed) {
  const terms = termsOf(typed);
  // The index ranks only by words that it can cut.
  const tests = terms.every((term) => term.words.length) ? terms.map(finder) : [() => false];
  const match = (issue) =>
    issue.id === fold(typed).trim() ? 0 : tests.every((has) => has(issue.title)) ? 2 : 4;
  const ranked = Object.groupBy(found, (issue) => match(issue) + (issue.stage === "closed"));
  return Object.values(ranked).flat();
}

/** The browser has no stemmer, so this takes off only the commonest endings. */
const stem = (word) => word.replace(/(?<=...)(ing|ie[sd]|ed|es|(?<!s)s|e|y)$/, "").replace(/(.)\1$/, "$1");

/** Whether so many slips lead from one word to the other: a letter more, less, wrong or swapped. */
function isWithin(slips, one, other) {
  if (Math.abs(one.length - other.length) > slips) return false;
  let same = 0;
  while (same < one.length && one[same] === other[same]) same++;
  const [a, b] = [one.slice(same), other.slice(same)];
  if (!slips || a === b) return a === b;
  const skips = [[1, 0], [0, 1], [1, 1], ...(a[0] === b[1] && a[1] === b[0] ? [[2, 2]] : [])];
  return skips.some(([x, y]) => isWithin(slips - 1, a.slice(x), b.slice(y)));
}

/** Whether a text has a term in any form; or, if no text has it so, despite a typo. */
function looseFinder(term, known, mayRespell) {
  const formsOf = (word) =>
    known.filter((one) => stem(one) === stem(word) || (word.length > 2 && one.startsWith(word)));
  const spellings = (word) =>
    (word.length < 4 || /\p{N}/u.test(word) ? [] : word.length < 8 ? [1] : [1, 2])
      .map((slips) => known.filter((one) => isWithin(slips, word, one) || isWithin(slips, word, stem(one))))
      .find((found) => found.length) ?? [];
  const phrases = (term.isQuoted ? [] : term.words).flatMap((word, at) => {
    const forms = formsOf(word);
    const others = forms.length || !mayRespell ? forms : spellings(word).flatMap(formsOf);
    return others.length ? [term.words.with(at, `(?:${others.join("|")})`)] : [];
  });
  const tests = [term.words, ...phrases].map((words) => phrase(words, true));
  return (text) => tests.some((has) => has(text));
}

/** The issues that come closest without matching exactly, each with its merit. */
function nearly(issues, typed, exact, filler) {
  const all = [...new Map(termsOf(typed).map((term) => [term.text, term])).values()];
  const cut = all.filter((term) => term.words.length);
  const telling = cut.filter((term) => term.isQuoted || !filler.includes(term.text));
  const terms = telling.length ? telling : cut;
  if (terms.every((term) => term.isQuoted)) return new Map();
  const where = exact.length ? "title" : "text";
  const known = [...new Set(catalogue.issues.flatMap((issue) => issue[where].match(WORDS) ?? []))];
  const tests = terms.map((term) => looseFinder(term, known, !exact.length));
  const rarity = tests.map((has) => 1 / catalogue.issues.filter((issue) => has(issue[where])).length);
  const needed = all.filter((term) => term.isQuoted || (!term.words.length && term.text.match(WORDS)));
  const fitting = issues.filter((issue) =>
    needed.every((term) => finder(term)(term.words.length ? issue[where] : issue.text)),
  );
  const count = (text) => tests.filter((has) => has(text)).length;
  const closest = (name, least) => {
    const counts = fitting.map((issue) => count(issue[name]));
    const most = counts.reduce((a, b) => Math.max(a, b), least);
    return [most, fitting.filter((_, at) => counts[at] === most)];
  };
  const half = Math.ceil(terms.length / 2);
  const least = exact.length ? Math.max(terms.length - 1, Math.min(terms.length, 2)) : half;
  const [most, found] = closest(where, least);
  if (found.length && !exact.length) found.push(...closest("title", Math.max(least, most - 1, 2))[1]);
  const merit = (issue) =>
    tests.reduce((sum, has, at) => sum + (has(issue[where]) && 100 + 100 * has(issue.title) + rarity[at]), 0);
  return new Map(found.filter((issue) => !exact.includes(issue)).map((issue) => [issue, merit(issue)]));
}

/** Of issues in their order: those that match exactly, and those that nearly do. */
function search(issues, typed, isSorted) {
  const tests = termsOf(typed).map(finder);
  const exact = issues.filter((issue) => tests.every((has) => has(issue.text)));
  const isEnough = exact.length >= catalogue.enough;
  const merits = isEnough ? new Map() : nearly(issues, typed, exact, catalogue.filler);
  const near = issues.filter((issue) => merits.has(issue));
  if (isSorted) return [exact, near];
  const isClosed = (issue) => issue.stage === "closed";
  near.sort((a, b) => merits.get(b) - merits.get(a) || isClosed(a) - isClosed(b));
  return [bestFirst(exact, typed), near];
}
