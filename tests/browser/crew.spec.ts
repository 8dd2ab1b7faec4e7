// The CPU workers: how many there are, which build they run, and how they read.

import { expect } from "@playwright/test";
import { type App, test } from "./support/app";
import { fixture, FIXTURES, suite } from "./support/cases";
import { CLI, cli } from "./support/cli";
import { Scratch } from "./support/large";

const LONG = fixture("npy/long");

async function pretendCores(app: App, value: number): Promise<void> {
  await app.page.addInitScript(
    `Object.defineProperty(Navigator.prototype, "hardwareConcurrency", { value: ${value} })`,
  );
}

/** Has each worker count the bytes that it takes from streams. */
const COUNT_STREAMED = `
  self.streamed = 0;
  const { read } = ReadableStreamBYOBReader.prototype;
  ReadableStreamBYOBReader.prototype.read = async function (view) {
    const result = await read.call(this, view);
    self.streamed += result.value.length;
    return result;
  };`;

for (const [cores, query, computing] of [
  [4, "", 4],
  [4, "&workers=1", 1],
  [4, "&workers=0", 1],
  [2, "&workers=6", 2],
  [64, "", 8],
] as const) {
  test(`of ${cores} cores ${computing} compute at ?engine=cpu${query}`, async ({ app, page }) => {
    await pretendCores(app, cores);
    await app.visit(`?engine=cpu${query}`);
    await app.run(LONG);
    // One more only looks through dropped files.
    await expect.poll(() => page.workers().length).toBe(computing + 1);
    expect(app.host.requests.filter((path) => /worker.*wasm/.test(path))).toHaveLength(1);
  });
}

for (const format of ["npy", "h5"]) {
  test(`workers stream their own rows of an .${format}, and agree with the CLI`, async ({
    app,
  }) => {
    test.skip(!CLI, "MILSCOPE_CLI is not set");
    const [scratch, patches, width] = [new Scratch(), 30_001, 200];
    const bag =
      format === "npy"
        ? scratch.slide("a", patches, width)
        : [await scratch.h5("a", patches, width)];
    const model = scratch.model(width, 70, 33);
    await pretendCores(app, 3);
    app.host.withheld = /^example/;
    app.host.sabotage("cpu", COUNT_STREAMED);
    await app.visit("?engine=cpu");

    const [slide] = (await app.open([model, ...bag], scratch.root)).slides;
    const printed = cli(scratch.root, "predict", "--json", "--model", model, ...bag);
    const [expected] = (JSON.parse(printed) as { slides: (typeof slide)[] }).slides;
    const [own, other] = [slide, expected].map((one) => [
      ...one.scores[0],
      ...(one.probabilities ?? []),
    ]);
    expect(own).toHaveLength(patches + 2);
    expect(own.filter((value, index) => !(Math.abs(value - other[index]) < 1e-4))).toEqual([]);

    const counts = app.page.workers().map((worker) => worker.evaluate<number>("streamed"));
    const streamed = (await Promise.all(counts)).map((bytes) => bytes / (4 * patches * width));
    // The first worker may still be reading the coordinates when its helpers are through.
    expect(streamed.filter((share) => share > 0.1).length).toBeGreaterThanOrEqual(2);
    expect(streamed.reduce((sum, share) => sum + share)).toBeLessThan(1.3);
    scratch.remove();
  });
}

test("without relaxed SIMD and without streams the cases hold too", async ({ app, page }) => {
  await page.addInitScript("WebAssembly.validate = () => false");
  app.host.sabotage(
    "cpu",
    `self.ReadableStreamBYOBReader = undefined;
    self.streamed = 0;
    Blob.prototype.stream = function () { self.streamed += this.size; };`,
  );
  await app.visit("?engine=cpu");
  for (const one of suite(FIXTURES).filter(({ name }) =>
    /^(family|setting|npy\/long)/.test(name),
  )) {
    await test.step(one.name, () => app.run(one));
  }
  expect(app.host.requests.filter((path) => path.includes("relaxed"))).toEqual([]);
  for (const worker of page.workers()) expect(await worker.evaluate("streamed")).toBe(0);
});

test("a browser that has relaxed SIMD gets that build", async ({ app }) => {
  await app.visit("?engine=cpu");
  await app.run(LONG);
  expect(app.host.requests.join()).toContain("worker-cpu-relaxed_bg.wasm");
});

test("a host that does not know the type of wasm will do", async ({ app }) => {
  app.host.types[".wasm"] = "application/octet-stream";
  await app.visit("?engine=cpu");
  await app.run(LONG);
});

test("a stream that ends early is made up for", async ({ app }) => {
  const cut =
    "const { stream } = Blob.prototype; Blob.prototype.stream = function () { return stream.call(this.slice(0, 1000)); };";
  app.host.sabotage("cpu", cut);
  await app.visit("?engine=cpu");
  await app.run(LONG);
});

test("the rows of helpers that crash are computed by the first worker", async ({ app, page }) => {
  await pretendCores(app, 4);
  // They are started in the order of their jobs: the reader, the first, and then its helpers.
  await page.addInitScript(`let count = 0;
    Worker = class extends Worker {
      constructor(script, options) { super(script, { ...options, name: count++ < 2 ? "" : "helper" }); }
    };`);
  app.host.withheld = /^example/;
  app.host.sabotage(
    "cpu",
    "if (name) Blob.prototype.slice = () => reportError(new Error('sabotage'))",
  );
  await app.visit("?engine=cpu");
  await expect.poll(() => page.workers().length).toBe(5);
  await app.run(LONG);
  await expect.poll(() => page.workers().length).toBe(2);
});
