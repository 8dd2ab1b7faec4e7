// Nothing leaves the page's origin, and the browser enforces that.

import { expect } from "@playwright/test";
import { test } from "./support/app";
import { fixture } from "./support/cases";
import { Host } from "./support/host";

test("the page only ever fetches its own files", async ({ app, page }) => {
  const requests: string[] = [];
  const complaints: string[] = [];
  page.context().on("request", (request) => requests.push(`${request.method()} ${request.url()}`));
  page.on("console", (message) => {
    if (message.type() === "error") complaints.push(message.text());
  });
  await app.visit("?engine=webgpu");
  await app.run(fixture("npy/labelled"));

  const own = [`GET ${app.host.url}`, `GET blob:${new URL(app.host.url).origin}/`];
  expect(requests.filter((request) => request.includes("worker-gpu_bg.wasm"))).not.toEqual([]);
  expect(requests.filter((request) => !own.some((start) => request.startsWith(start)))).toEqual([]);
  expect(complaints).toEqual([]);
});

test("the policy stops the page and its workers from reaching another origin", async ({
  app,
  page,
}) => {
  const other = await new Host().start();
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();

  const reach = (url: string): Promise<boolean> =>
    fetch(url, { mode: "no-cors" }).then(
      () => true,
      () => false,
    );
  const workers = page.workers();
  expect(workers).not.toEqual([]);
  expect(await page.evaluate(reach, other.url)).toBe(false);
  for (const worker of workers) {
    expect(await worker.evaluate(reach, app.host.url)).toBe(true);
    expect(await worker.evaluate(reach, other.url)).toBe(false);
  }
  expect(other.requests).toEqual([]);
  other.stop();
});
