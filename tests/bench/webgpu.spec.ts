// Counts what a slide asks of a GPU. That is the same on any adapter, which its time is not.

import { expect } from "@playwright/test";
import { test } from "../browser/support/app";
import { Scratch } from "../browser/support/large";

const COUNT = `
  self.counts = {};
  const count = (type, method, name, amount = () => 1) => {
    const original = type.prototype[method];
    type.prototype[method] = function (...args) {
      counts[name] = (counts[name] ?? 0) + amount(...args);
      return original.apply(this, args);
    };
  };
  count(GPUDevice, "createComputePipeline", "shaders");
  count(GPUComputePassEncoder, "dispatchWorkgroups", "dispatches");
  count(GPUQueue, "submit", "submissions");
  count(GPUQueue, "writeBuffer", "bytes uploaded", (_, __, data, ___, size) => size ?? data.byteLength);
  count(GPUCommandEncoder, "copyBufferToBuffer", "bytes read back", (...args) => args[4]);
  let waiting = 0;
  const { mapAsync } = GPUBuffer.prototype;
  GPUBuffer.prototype.mapAsync = function (...args) {
    if (waiting++ === 0) counts.waits = (counts.waits ?? 0) + 1;
    return mapAsync.apply(this, args).finally(() => waiting--);
  };`;

test("WebGPU's work for 10,000 patches", async ({ app, page }) => {
  test.slow();
  const scratch = new Scratch();
  app.host.withheld = /^example/;
  app.host.sabotage("gpu", COUNT);
  await app.visit("?engine=webgpu");

  const drops = {
    "the check and 200 patches": [scratch.model(1024, 500, 128), ...scratch.slide("a", 200, 1024)],
    "10,000 patches": scratch.slide("b", 10_000, 1024),
  };
  for (const [title, files] of Object.entries(drops)) {
    const started = performance.now();
    expect((await app.open(files, scratch.root)).engine).toBe("webgpu");
    const seconds = (performance.now() - started) / 1000;
    const counts = page
      .workers()
      .map((worker) =>
        worker.evaluate<object | undefined>("self.counts && [counts, (counts = {})][0]"),
      );
    console.log(title, { seconds, ...(await Promise.all(counts)).find(Boolean) });
  }
  scratch.remove();
});
