// Measures the page on large bags and prints the figures. It asserts nothing about time.

import { expect, type Page } from "@playwright/test";
import { test } from "../browser/support/app";
import { Scratch } from "../browser/support/large";

/** Runs `work`, and describes the intervals between the frames drawn meanwhile. */
async function framesDuring(page: Page, work: () => Promise<unknown>): Promise<string> {
  const recorder = await page.evaluateHandle(() => {
    const recorder = { times: [] as number[], on: true };
    const record = (time: number): void => {
      recorder.times.push(time);
      if (recorder.on) requestAnimationFrame(record);
    };
    requestAnimationFrame(record);
    return recorder;
  });
  await work();
  const times = await recorder.evaluate((recorder) => ((recorder.on = false), recorder.times));
  const intervals = times.slice(1).map((time, index) => time - times[index]);
  const late = intervals.filter((interval) => interval > 25).length;
  return `${intervals.length} frames, ${late} late, longest ${Math.max(...intervals).toFixed(0)} ms`;
}

for (const [patches, deviceScaleFactor] of [
  [200, 1],
  [10_000, 1],
  [200_000, 1],
  [200_000, 2],
]) {
  test.describe(() => {
    test.use({ deviceScaleFactor });

    test(`${patches} patches at ${deviceScaleFactor}x`, async ({ app, page }) => {
      const scratch = new Scratch();
      const files = [scratch.model(1024, 500, 128), ...scratch.slide("bag", patches, 1024)];
      await app.visit("?engine=cpu");
      await expect(app.slideName).toBeVisible();

      const opening = await framesDuring(page, async () => {
        await page
          .getByLabel("Open files", { exact: true })
          .first()
          .setInputFiles(files.map((file) => `${scratch.root}/${file}`));
        await expect(app.slideName).toHaveText("bag", { timeout: 120_000 });
      });
      const [status, memory] = [await app.status.innerText(), await app.wasmMemory()];

      await page.mouse.move(660, 430);
      await page.keyboard.press("+");
      await app.settled();
      await page.mouse.down();
      const panning = await framesDuring(page, async () => {
        for (let step = 0; step < 300; step++) {
          await page.mouse.move(560 + 100 * Math.cos(step / 15), 430 + 100 * Math.sin(step / 15));
        }
      });
      await page.mouse.up();
      scratch.remove();
      console.log({ status, wasmMegabytes: Math.round(memory / 1e6), opening, panning });
    });
  });
}
