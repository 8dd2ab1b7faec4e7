// Serves one version of the site, with or without a network.
//
// The build puts `SITE` in front of this script, so that the script changes whenever a file does.
// A file is kept only if it has the hash listed there, and a new version takes over only at the
// request of a page that is starting, when no other is using the old one.

const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const { scope } = worker.registration;
const CACHE = `${scope} ${SITE.version}`;

/** Fetched when first used, since many visits need none of them. */
const ON_DEMAND = /^(worker-(gpu|export|extract|train)|cohorts\/|ihc\/|models\/)/;

/**
 * One of this version's files, from the cache if it is there.
 * @param {string} path
 */
async function file(path) {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(path);
  if (kept) return kept;
  // Some hosts redirect `index.html` to its folder, and a page may not come from a redirect.
  const address = path === "index.html" ? scope : path;
  const fetched = await fetch(address, { cache: "no-cache", integrity: SITE.files[path] });
  await cache.put(path, fetched.clone());
  return fetched;
}

worker.addEventListener("install", (event) => {
  const needed = Object.keys(SITE.files).filter((path) => !ON_DEMAND.test(path));
  event.waitUntil(Promise.all(needed.map(file)));
});

worker.addEventListener("activate", (event) => {
  const takeOver = async () => {
    const old = (await caches.keys()).filter((key) => key.startsWith(`${scope} `) && key !== CACHE);
    await Promise.all(old.map((key) => caches.delete(key)));
    await worker.clients.claim();
  };
  event.waitUntil(takeOver());
});

worker.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  const path = (origin + pathname).replace(scope, "") || "index.html";
  if (event.request.method === "GET" && Object.hasOwn(SITE.files, path)) {
    event.respondWith(file(path));
  }
});

// A page that has not started yet asks this version to take over. It may, if no other is open.
worker.addEventListener("message", (event) => {
  const answer = async () => {
    const open = await worker.clients.matchAll({ includeUncontrolled: true });
    const isAlone = open.filter(({ url }) => url.startsWith(scope)).length <= 1;
    if (isAlone) await worker.skipWaiting();
    else event.source?.postMessage("in use");
  };
  event.waitUntil(answer());
});
