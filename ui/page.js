// @ts-check
// Keeps the view up to date by asking for it again. The server draws everything, and escapes all text.

const EVERY_MS = 2000;
const PATIENCE_MS = 10000;

/** The last markup of each part, as the server sent it. @type {Map<string, string>} */
const shown = new Map();

/**
 * Replaces a part, and keeps what the reader has opened, scrolled to and focused.
 * @param {HTMLElement} part
 * @param {HTMLElement} fresh
 */
function replace(part, fresh) {
  const opened = [...part.querySelectorAll("details")].filter((details) => details.open).map((details) => details.dataset.key);
  const offsets = [...part.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  const focused = part.contains(document.activeElement) ? document.activeElement?.cloneNode(false) : undefined;
  part.replaceChildren(...fresh.childNodes);
  for (const details of part.querySelectorAll("details")) {
    details.open = opened.includes(details.dataset.key);
  }
  part.querySelectorAll(".scroll").forEach((box, position) => {
    box.scrollLeft = offsets[position] ?? 0;
  });
  const twin = [...part.querySelectorAll("a, summary, [tabindex]")].find((element) => element.cloneNode(false).isEqualNode(focused ?? null));
  if (twin instanceof HTMLElement) {
    twin.focus({ preventScroll: true });
  }
}

async function update() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // The form is only ever added, so that typing is not disturbed.
  const parts = ["age", "warning", "content", ...(document.querySelector("form") ? [] : ["controls"])];
  for (const id of parts) {
    const part = document.getElementById(id);
    const fresh = page.getElementById(id);
    if (!part || !fresh) {
      throw new Error("the answer is not this page");
    }
    if ((shown.get(id) ?? part.innerHTML) !== fresh.innerHTML) {
      shown.set(id, fresh.innerHTML);
      replace(part, fresh);
    }
  }
  document.title = page.title;
}

async function keepUpdating() {
  const isOffline = await update().then(() => false, () => true);
  document.getElementById("offline")?.toggleAttribute("hidden", !isOffline);
  document.body.classList.toggle("offline", isOffline);
  setTimeout(keepUpdating, EVERY_MS);
}

setTimeout(keepUpdating, EVERY_MS);
