// @ts-check
// Keeps the view up to date by asking for it again. The server draws everything, and escapes all text.

const EVERY_MS = 2000;
const PATIENCE_MS = 8000;

let answeredAt = Date.now();
let hasFailed = false;

/**
 * Each node under a name that stays the same from one update to the next.
 * @param {ChildNode[]} nodes
 * @param {boolean} hasDetail
 */
function named(nodes, hasDetail) {
  /** @type {Map<string, ChildNode>} */
  const byName = new Map();
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const node of nodes) {
    let name = node.nodeName;
    if (node instanceof Element) {
      name += ` ${node.getAttribute("data-key") || node.id || node.getAttribute("href") || node.classList[0]}`;
      name += hasDetail ? ` ${node.getAttribute("data-detail")}` : "";
    }
    const count = counts.get(name) ?? 0;
    counts.set(name, count + 1);
    byName.set(`${name} ${count}`, node);
  }
  return byName;
}

/**
 * For each fresh child, the shown one that it is a new version of. Those whose detail is the same too are paired first.
 * @param {Node} shown
 * @param {Node} fresh
 */
function pair(shown, fresh) {
  /** @type {Map<ChildNode, ChildNode>} */
  const pairs = new Map();
  for (const hasDetail of [true, false]) {
    const taken = new Set(pairs.values());
    const before = named([...shown.childNodes].filter((child) => !taken.has(child)), hasDetail);
    for (const [name, freshChild] of named([...fresh.childNodes].filter((child) => !pairs.has(child)), hasDetail)) {
      const child = before.get(name);
      if (child) {
        pairs.set(freshChild, child);
      }
    }
  }
  return pairs;
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function copyAttributes(shown, fresh) {
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    // Whether a list is open is the reader's choice.
    if (name === "open" || value === shown.getAttribute(name)) {
      continue;
    }
    if (value === null) {
      shown.removeAttribute(name);
    } else {
      shown.setAttribute(name, value);
    }
  }
}

/** @param {Node} node */
function isInUse(node) {
  return node.contains(document.activeElement) || node.contains(getSelection()?.anchorNode ?? null);
}

/**
 * Changes only the nodes that differ, so that the selection, the focus, open lists and scrolling all stay.
 * @param {Node} shown
 * @param {Node} fresh
 */
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) {
    return;
  }
  if (!(shown instanceof Element && fresh instanceof Element)) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  copyAttributes(shown, fresh);
  const pairs = pair(shown, fresh);
  const kept = new Set(pairs.values());
  for (const child of Array.from(shown.childNodes)) {
    if (!kept.has(child)) {
      child.remove();
    }
  }
  let next = shown.firstChild;
  for (const freshChild of Array.from(fresh.childNodes)) {
    const child = pairs.get(freshChild);
    if (child) {
      patch(child, freshChild);
    }
    // A node that is moved loses the focus and the selection, so the others move around it.
    if (child && (child === next || isInUse(child))) {
      next = child.nextSibling;
    } else {
      shown.insertBefore(child ?? freshChild, next);
    }
  }
}

async function update() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const id of ["age", "warning", "content"]) {
    const shown = document.getElementById(id);
    const fresh = page.getElementById(id);
    if (!shown || !fresh) {
      throw new Error("the answer is not this page");
    }
    patch(shown, fresh);
  }
  document.title = page.title;
  answeredAt = Date.now();
}

// It goes by the clock too, since a tab that has slept has had no request fail.
function showSilence() {
  const silentMs = Date.now() - answeredAt;
  const isOffline = hasFailed || silentMs > EVERY_MS + PATIENCE_MS;
  document.getElementById("offline")?.toggleAttribute("hidden", !isOffline);
  document.getElementById("silence")?.replaceChildren(`Its last answer is ${Math.round(silentMs / 1000)} s old.`);
  document.body.classList.toggle("offline", isOffline);
}

async function keepUpdating() {
  hasFailed = await update().then(() => false, () => true);
  showSilence();
  setTimeout(keepUpdating, EVERY_MS);
}

// After Back, the fields must again be those of the list that is shown.
addEventListener("pageshow", () => document.querySelector("form")?.reset());
setInterval(showSilence, 1000);
setTimeout(keepUpdating, EVERY_MS);
