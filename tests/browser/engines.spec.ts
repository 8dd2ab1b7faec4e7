// The choice of engine, and jobs that finish although theirs fails.

import { expect } from "@playwright/test";
import { type App, type Report, test } from "./support/app";
import { fixture } from "./support/cases";

const LONG = fixture("npy/long");

/** Makes the page take the adapter that it has for a software or a hardware one. */
async function pretend(app: App, adapter: "software" | "hardware"): Promise<void> {
  await app.page.addInitScript(`Object.defineProperty(
    GPUAdapterInfo.prototype, "isFallbackAdapter", { value: ${adapter === "software"} })`);
}

async function expectFinishedOnCpu(app: App, reason: string | RegExp): Promise<void> {
  expect((await app.run(LONG)).engine).toBe("cpu");
  await expect(app.status).toContainText(/Computed on CPU in [\d.]+ m?s/);
  await expect(app.status).toContainText(reason);
}

/** Opens the long bag with its model, and then alone until the foot of the page has some words. */
async function runUntil(app: App, words: string | RegExp): Promise<Report> {
  let report = await app.run(LONG);
  expect(report.engine, "the first drop").toBe("cpu");
  while (!(await app.status.innerText()).match(words)) {
    await app.page.waitForTimeout(500);
    report = await app.open(["npy/long.npy", "npy/long_coords.npy"]);
    LONG.check(report);
  }
  return report;
}

test("a hardware adapter is used without being asked for, once it is ready", async ({ app }) => {
  await pretend(app, "hardware");
  await app.visit();
  expect((await runUntil(app, /Computed on WebGPU in [\d.]+ m?s/)).engine).toBe("webgpu");
});

test("no slide waits for an adapter that is slow to come", async ({ app }) => {
  await app.page.addInitScript("GPU.prototype.requestAdapter = () => new Promise(() => {})");
  await app.visit();
  await expectFinishedOnCpu(app, "WebGPU was not ready yet");
});

test("no slide waits for a GPU engine that is slow to come", async ({ app }) => {
  await pretend(app, "hardware");
  app.host.sabotage("gpu", "await new Promise(() => {})");
  await app.visit();
  await expect.poll(() => app.host.requests.join()).toContain("worker-gpu.js");
  await expectFinishedOnCpu(app, "WebGPU was not ready yet");
});

test("a software adapter is passed over, and its engine is never fetched", async ({ app }) => {
  await pretend(app, "software");
  await app.visit();
  await runUntil(app, "runs in software");
  expect(app.host.requests.filter((path) => path.includes("gpu"))).toEqual([]);
});

test("a browser without WebGPU uses the CPU, even if asked not to", async ({ app }) => {
  await app.page.addInitScript("delete Navigator.prototype.gpu");
  await app.visit("?engine=webgpu");
  await expectFinishedOnCpu(app, "offers no WebGPU");
});

test("an adapter without timestamp queries is passed over", async ({ app }) => {
  await pretend(app, "hardware");
  await app.page.addInitScript("GPUSupportedFeatures.prototype.has = () => false");
  await app.visit();
  await runUntil(app, "timestamp");
});

const editShaders = (edit: string): string => `
  const create = GPUDevice.prototype.createShaderModule;
  GPUDevice.prototype.createShaderModule = function ({ code, ...rest }) {
    return create.call(this, { ...rest, code: ${edit} });
  };`;

/** Runs `act` when the worker comes to the last rows of the long bag. */
const nearTheEnd = (act: string): string => `
  const slice = Blob.prototype.slice;
  Blob.prototype.slice = function (start, end) {
    if (this.name.endsWith("long.npy") && end === this.size) { ${act} }
    return slice.call(this, start, end);
  };`;

const FAULTS: Record<string, [script: string, reason: string | RegExp]> = {
  "computes wrongly": [editShaders('code.replaceAll("tanh(", "sin(")'), "wrong results"],
  "rejects a shader": [editShaders('code.replaceAll("tanh(", "no_such(")'), /WebGPU failed/],
  "is lost during a job": [
    `let device;
    const request = GPUAdapter.prototype.requestDevice;
    GPUAdapter.prototype.requestDevice = async function (options) {
      return (device = await request.call(this, options));
    };
    ${nearTheEnd("device.destroy();")}`,
    /WebGPU failed/,
  ],
  "has a worker that crashes during a job": [
    nearTheEnd("GPUQueue.prototype.submit = () => { throw new Error('sabotage'); };"),
    /WebGPU failed/,
  ],
};

for (const [fault, [script, reason]] of Object.entries(FAULTS)) {
  test(`the CPU finishes the job when the GPU ${fault}`, async ({ app }) => {
    await pretend(app, "hardware");
    app.host.sabotage("gpu", script);
    await app.visit();
    expect((await runUntil(app, reason)).engine).toBe("cpu");
  });
}

test("the CPU does the job when the GPU engine cannot be fetched", async ({ app }) => {
  app.host.edits.set("worker-gpu.js", () => undefined);
  await app.visit("?engine=webgpu");
  await expectFinishedOnCpu(app, "could not be fetched");
});

const CRASH = nearTheEnd("Uint8Array.prototype.set = () => { throw new Error('sabotage'); };");

test("a CPU worker that crashes is replaced, and the job finishes", async ({ app }) => {
  app.host.sabotage("cpu", CRASH);
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
  app.host.edits.clear();
  const started = app.page.waitForEvent("worker");
  await app.run(LONG);
  await started;
});

test("a slide that crashes every worker is reported, and the next one runs", async ({ app }) => {
  app.host.sabotage("cpu", CRASH);
  await app.visit("?engine=cpu");
  const report = await app.open([...LONG.files, "slide/slide.npy"]);
  expect(report.errors.map(({ file }) => file)).toEqual(["npy/long.npy"]);
  expect(report.slides.map(({ name }) => name)).toEqual(["slide"]);
});
