// Starts the page. `window.milscope` exists at once, and its calls wait for the wasm.

const { glue, wasm } = /** @type {HTMLElement} */ (document.querySelector("script[data-glue]"))
  .dataset;

/**
 * What wasm-bindgen generates for the page.
 * @typedef {object} Glue
 * @property {(options: { module_or_path?: string }) => Promise<unknown>} default
 * @property {(files: File[], settings: Record<string, string>) => Promise<object>} open
 */

const loaded = new Promise((resolve) => {
  addEventListener("load", () => setTimeout(resolve, 250));
});

/** Browsers have it only over HTTPS, and not in every frame. */
const offline = async () => Promise.resolve(navigator.serviceWorker);

/** Moves to a version that an earlier visit has fetched, while there is no work to lose by that. */
async function update() {
  const workers = await offline();
  const waiting = workers.controller && (await workers.getRegistration())?.waiting;
  if (!waiting) return;
  // The old version steps down only while it is idle. If that is slow in coming, it runs once more.
  await loaded;
  await new Promise((carryOn) => {
    workers.oncontrollerchange = () => {
      location.reload();
    };
    workers.onmessage = carryOn;
    setTimeout(carryOn, 3000);
    waiting.postMessage("take over");
  });
  workers.oncontrollerchange = null;
}

async function start() {
  await update().catch(() => undefined);
  const module = /** @type {Glue} */ (await /** @type {Promise<unknown>} */ (import(String(glue))));
  await module.default({ module_or_path: wasm });
  // It fetches what this visit does not need, which must not hold up the first map.
  setTimeout(() => {
    offline()
      .then((workers) => workers.register("service-worker.js"))
      .catch(() => undefined);
  }, 3000);
  return module;
}

const page = start();

Object.assign(window, {
  milscope: {
    /**
     * @param {Iterable<File>} files
     * @param {Record<string, string | number>} settings
     */
    async open(files, settings = {}) {
      const taken = [...files];
      const asText = Object.entries(settings).map(
        ([key, value]) => /** @type {const} */ ([key, String(value)]),
      );
      return (await page).open(taken, Object.fromEntries(asText));
    },
  },
});

const notice = /** @type {HTMLElement} */ (document.getElementById("starting"));
page.then(
  () => {
    notice.remove();
  },
  (/** @type {unknown} */ error) => {
    console.error(error);
    notice.textContent =
      "Milscope could not start. Reload the page; it needs a browser from 2024 or later.";
  },
);
