// The budgets for what a visitor downloads, gzipped at the level that hosts use.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { type App, test } from "./support/app";
import { fixture } from "./support/cases";
import { SITE } from "./support/host";

/** The size of those of the site's files that were asked for and that `match`, in bytes. */
function downloaded(app: App, match: RegExp): number {
  const paths = app.host.requests.filter((path) => !path.includes("/example/"));
  const names = new Set(paths.map((path) => (path.endsWith("/") ? "index.html" : basename(path))));
  const sizes = [...names]
    .filter((name) => match.test(name))
    .map((name) => gzipSync(readFileSync(join(SITE, name))).length);
  const size = sizes.reduce((sum, size) => sum + size);
  console.log(`${(size / 1e6).toFixed(3)} MB`);
  return size;
}

for (const isRelaxed of [true, false]) {
  const title = `all that a first map needs is under 1.5 MB, with${isRelaxed ? "" : "out"} relaxed SIMD`;
  test(title, async ({ app, page }) => {
    await page.addInitScript(`WebAssembly.validate = () => ${isRelaxed}`);
    await app.visit("?engine=cpu");
    await app.run(fixture("npy/long"));
    expect(downloaded(app, /./)).toBeLessThan(1.5e6);
  });
}

test("the WebGPU engine is under 3 MB", async ({ app }) => {
  await app.visit("?engine=webgpu");
  expect((await app.run(fixture("npy/long"))).engine).toBe("webgpu");
  expect(downloaded(app, /gpu/)).toBeLessThan(3e6);
});
