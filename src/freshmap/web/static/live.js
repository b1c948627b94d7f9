// Keeps a screen current: when the index has changed, its address is fetched again and patched in.

const POLL_MS = 1500;
const AGED_MS = 60_000; // By then, "a minute ago" is wrong.
const REST = 4; // Times as long as the last refresh took, so that a heavy screen holds up no crawl.

/** `prepare` is called with each new document before it is patched in. */
export async function keepCurrent(prepare) {
  let [drawnAt, pause] = [Date.now(), POLL_MS / 3];
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    const began = Date.now();
    try {
      const isInUse = getSelection().type === "Range"; // The reader is copying something.
      if (!document.hidden && !isInUse && ((await isBehind()) || began - drawnAt > AGED_MS)) {
        await refresh(prepare);
        drawnAt = Date.now();
      }
    } catch {
      showOffline();
    }
    pause = Math.max(POLL_MS, REST * (Date.now() - began));
  }
}

async function isBehind() {
  if (document.querySelector("[data-unsettled]")) return true;
  const answer = await fetch("/api/status");
  if (!answer.ok) throw new Error(answer.statusText);
  const [{ version, crawl }, shown] = [await answer.json(), document.body.dataset];
  return version !== shown.version || Boolean(crawl?.running) !== "crawling" in shown;
}

async function refresh(prepare) {
  const answer = await fetch(location.href);
  // What is gone, such as a problem that was fixed, has a page that says so.
  if (!answer.ok && answer.status !== 404) throw new Error(answer.statusText);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  prepare(page);
  document.title = page.title;
  update(document.body, page.body);
}

function showOffline() {
  if (document.querySelector("#pulse .red")) return;
  const badge = document.createElement("span");
  Object.assign(badge, { className: "badge red", textContent: "No connection" });
  document.getElementById("pulse").replaceChildren(badge);
  document.body.dataset.version = ""; // The next answer redraws it.
}

/** Make `shown` like `wanted` in place, so that focus, scroll, typing and open branches survive. */
function update(shown, wanted) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  if (!customElements.get(shown.localName)) updateChildren(shown, wanted); // That draws its own.
}

/** Children pair up by `data-key`, or else by their name and order. */
function updateChildren(shown, wanted) {
  const keyOf = (node) => `${node.nodeName} ${node.dataset?.key}`;
  const spare = Map.groupBy(shown.childNodes, keyOf);
  const pairs = [...wanted.childNodes].map((node) => [spare.get(keyOf(node))?.shift(), node]);
  for (const node of [...spare.values()].flat()) node.remove();
  let last = null;
  for (const [old, fresh] of pairs) {
    const [node, place] = [old ?? fresh, last ? last.nextSibling : shown.firstChild];
    // An element that is moved loses the focus, so the others are moved round it.
    if (node !== place && !node.contains(document.activeElement)) shown.insertBefore(node, place);
    if (old) update(old, fresh);
    last = node;
  }
}
