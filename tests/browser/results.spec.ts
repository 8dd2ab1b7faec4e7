// Results against PyTorch's, on both engines.

import { join } from "node:path";
import { expect } from "@playwright/test";
import { type App, test } from "./support/app";
import { type Case, FIXTURES, REFERENCE, suite } from "./support/cases";

/**
 * The cases that differ in their arithmetic. Files are read alike on both engines, and each model
 * takes seconds to compile on a software adapter.
 */
const ON_WEBGPU =
  /^(real|seed)\/.*safetensors$|^(family\/|npy\/long|bad\/enormous|setting\/(gate|gelu))/;

/** All in one page, so that no case may be affected by those before it. */
async function runAll(app: App, engine: string, all: Case[]): Promise<void> {
  const cases = all.filter((one) => engine === "cpu" || ON_WEBGPU.test(one.name));
  expect(cases).not.toEqual([]);
  await app.visit(`?engine=${engine}`);
  for (const one of cases) {
    await test.step(one.name, async () => {
      const report = await app.run(one);
      if (report.slides.length > 0) expect(report.engine).toBe(engine);
    });
  }
}

for (const engine of ["cpu", "webgpu"]) {
  test(`the project's cases hold on ${engine}`, async ({ app }) => {
    test.slow();
    await runAll(app, engine, suite(FIXTURES));
  });

  test(`the reference cases hold on ${engine}`, async ({ app }) => {
    test.skip(!REFERENCE, "MILSCOPE_REFERENCE_DATA is not set");
    test.slow();
    await runAll(app, engine, suite(join(REFERENCE ?? "", "mil")));
  });
}
