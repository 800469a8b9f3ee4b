// Makes a part of the page like a fresh copy, by changing only what differs. So the focus, what is
// typed, what is unfolded and how far things are scrolled all stay as they are.
"use strict";

/** These are the reader's or the scripts', and never the server's. */
const OWN_ATTRIBUTES = new Set(["open", "style", "aria-busy", "data-meant", "data-loaded"]);

function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  // Its form is to apply to what was on the screen when it was opened.
  if (old.matches("dialog[open]")) return;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && !OWN_ATTRIBUTES.has(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !OWN_ATTRIBUTES.has(name)) old.setAttribute(name, value);
  }
  if (!old.dataset.source) morphChildren(old, fresh);
}

/** A child with an id pairs with the one that has that id. The others pair by their tags, in order. */
function morphChildren(old, fresh) {
  const keyOf = (node) => `${node.nodeName} ${node.getAttribute?.("id") ?? ""}`;
  const spare = Map.groupBy(old.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((node) => [spare.get(keyOf(node))?.shift(), node]);
  // Those go first, so that no element that stays has to move, which would take the focus from it.
  for (const node of [...spare.values()].flat()) node.remove();
  let next = old.firstChild;
  for (const [kept, node] of pairs) {
    while (next && next !== kept && kept?.matches && next.nodeType === Node.TEXT_NODE) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
    if (kept) morph(kept, node);
  }
}
