// A bag of 200,000 x 1024 floats (820 MB).

import { expect } from "@playwright/test";
import { test } from "./support/app";
import { fixture } from "./support/cases";
import { Scratch } from "./support/large";

let scratch: Scratch;
let slide: string[];

test.beforeAll(() => {
  scratch = new Scratch();
  slide = scratch.slide("large", 200_000, 1024);
});

test.afterAll(() => scratch.remove());

// Software WebGPU would need a quarter of an hour with a model of the usual size.
for (const [engine, embedding, hidden] of [
  ["cpu", 500, 128],
  ["webgpu", 4, 4],
] as const) {
  test(`it opens in under 300 MB of wasm memory on ${engine}`, async ({ app }) => {
    test.slow();
    await app.visit(`?engine=${engine}`);
    const files = await app.files([scratch.model(1024, embedding, hidden), ...slide], scratch.root);
    const outcome = await files.evaluate(async (files) => {
      const { engine, slides } = await window.milscope.open(files);
      return [engine, slides[0].scores[0].length];
    });
    expect(outcome).toEqual([engine, 200_000]);
    expect(await app.wasmMemory()).toBeLessThan(300e6);
  });
}

test("it shows progress and can be cancelled, and what was open stays open", async ({
  app,
  page,
}) => {
  await app.visit("?engine=cpu");
  await app.run(fixture("npy/labelled"));
  const report = app.open([scratch.model(1024, 2000, 128), ...slide], scratch.root);
  await expect(page.getByText(/^[1-9][\d,]+ of 200,000 patches$/)).toBeVisible();

  await page.keyboard.press("j");
  await expect(app.patch).toContainText("1 of 42");
  await page.getByRole("button", { name: "Cancel" }).click();
  expect((await report).errors[0].message).toContain("cancelled");
  await expect(page.getByRole("progressbar")).toBeHidden();
  await expect(app.slideName).toHaveText("slide");
  await app.run(fixture("npy/long"));
});
