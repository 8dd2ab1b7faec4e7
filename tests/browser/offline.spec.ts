// Installing the page, using it without a network, and updating it.

import { createHash } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type App, test } from "./support/app";
import { fixture } from "./support/cases";
import { SITE } from "./support/host";
import { Scratch } from "./support/large";

test.use({ serviceWorkers: "allow" });

async function firstVisit(app: App): Promise<void> {
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
  await app.page.waitForFunction(() => navigator.serviceWorker.controller);
}

/** Puts a copy of the site on the host in which the title and the exporter have changed. */
function deployUpdate(app: App, folder: string): void {
  cpSync(SITE, folder, { recursive: true });
  const edit = (name: string, change: (text: string) => string): string[] => {
    const before = readFileSync(join(folder, name), "utf8");
    writeFileSync(join(folder, name), change(before));
    return [before, change(before)].map((text) =>
      createHash("sha256").update(text).digest("base64"),
    );
  };
  const hashes = [
    edit("index.html", (text) => text.replace("<title>Milscope", "<title>Updated")),
    edit("worker-export.js", (text) => `${text}\n// Updated`),
  ];
  edit("service-worker.js", (text) =>
    hashes
      .reduce((text, [old, now]) => text.replace(old, now), text)
      .replace('"version":"', '"version":"2'),
  );
  app.host.site = folder;
}

test("it can be installed", async ({ app, page }) => {
  await firstVisit(app);
  const session = await page.context().newCDPSession(page);
  const { errors, data } = await session.send("Page.getAppManifest");
  expect([errors, data]).toEqual([[], expect.stringContaining('"standalone"')]);
  const { installabilityErrors } = await session.send("Page.getInstallabilityErrors");
  // The tests' own window is a private one.
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
});

test("after one visit the main job works offline, and so does an export that was used", async ({
  app,
  page,
}) => {
  await firstVisit(app);
  expect(app.host.requests.filter((path) => /gpu|export/.test(path))).toEqual([]);
  const { bytes } = await app.export("Patches");
  app.host.stop();

  await page.reload();
  await expect(app.slideName).toHaveText("idc_14082");
  expect((await app.export("Patches")).bytes).toEqual(bytes);
  await app.run(fixture("family/clam-sb"));
  await expect(app.map).toBeVisible();
});

test("an update waits until no page uses the old version, and is never mixed into one", async ({
  app,
  page,
}) => {
  const scratch = new Scratch();
  await firstVisit(app);
  deployUpdate(app, scratch.root);

  const second = await page.context().newPage();
  await second.goto(app.host.url);
  await second.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  await expect
    .poll(() => second.evaluate(async () => Boolean((await navigator.serviceWorker.ready).waiting)))
    .toBe(true);
  await second.reload();
  await expect(second.locator(".slide-name")).toBeVisible();
  await expect(second).toHaveTitle("Milscope");
  await second.close();

  // The old version's exporter is no longer on the host, and the new one is not taken for it.
  await page.getByText("Export", { exact: true }).click();
  await page.getByRole("button", { name: /^Patches/ }).click();
  await expect(app.alert).toContainText("reload the page");

  // Chromium now and then keeps the old version until it has been idle for half a minute.
  await expect(async () => {
    await page.reload();
    await expect(app.slideName).toBeVisible();
    await expect(page).toHaveTitle("Updated", { timeout: 35_000 });
  }).toPass({ timeout: 150_000 });
  await expect(app.slideName).toBeVisible();
  expect((await app.export("Patches")).name).toBe("idc_14082_attention.csv");
  expect(await page.evaluate(() => caches.keys())).toHaveLength(1);
  scratch.remove();
});
