// Starts the page. `window.milscope` exists at once, and its calls wait for the wasm.

const { glue, wasm } = /** @type {HTMLElement} */ (document.querySelector("script[data-glue]"))
  .dataset;

/**
 * What wasm-bindgen generates for the page.
 * @typedef {object} Glue
 * @property {(options: { module_or_path?: string }) => Promise<unknown>} default
 * @property {(files: File[], settings: Record<string, string>) => Promise<object>} open
 */

const page = import(String(glue)).then(async (/** @type {Glue} */ module) => {
  await module.default({ module_or_path: wasm });
  return module;
});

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
