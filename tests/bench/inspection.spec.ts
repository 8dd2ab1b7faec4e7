// Measures the page thread while a slide of 200,000 patches is inspected. It asserts nothing about time.

import { expect } from "@playwright/test";
import { test } from "../browser/support/app";
import { Scratch } from "../browser/support/large";
import { frameTimes } from "./support/frames";

for (const deviceScaleFactor of [1, 2]) {
  test.describe(() => {
    test.use({ deviceScaleFactor });

    test(`inspecting 200,000 patches at ${deviceScaleFactor}x`, async ({ app, page }) => {
      const scratch = new Scratch();
      await app.visit("?engine=cpu");
      const files = await app.files(
        [scratch.model(64, 32, 16), ...scratch.slide("bag", 200_000, 64)],
        scratch.root,
      );
      await files.evaluate(async (files) => void (await window.milscope.open(files)));
      await expect(app.slideName).toHaveText("bag");

      const circle = async (radius: number): Promise<void> => {
        await page.mouse.move(660 + radius, 430);
        await page.mouse.down();
        for (let step = 0; step < 120; step++) {
          await page.mouse.move(
            660 + radius * Math.cos(step / 19),
            430 + radius * Math.sin(step / 19),
          );
        }
        await page.mouse.up();
      };
      const press = async (keys: string[], pause: number): Promise<void> => {
        for (const key of keys) {
          await page.keyboard.press(key);
          await page.waitForTimeout(pause);
        }
      };
      const repeated = (times: number, ...keys: string[]): string[] =>
        Array<string[]>(times).fill(keys).flat();
      const tasks: Record<string, [prepare: () => Promise<unknown>, work: () => Promise<unknown>]> =
        {
          zoom: [() => press([], 0), () => press([...repeated(6, "+"), ...repeated(6, "-")], 250)],
          pan: [() => press(["+"], 0), () => circle(100)],
          layers: [() => press(["0"], 0), () => press(repeated(2, "2", "3", "4", "5", "1"), 400)],
          range: [
            async () => {
              await page.getByText("Display", { exact: true }).click();
              await page.getByLabel("Low end of the colours").focus();
            },
            () => press(repeated(120, "ArrowRight"), 10),
          ],
          brush: [() => press(["Escape", "b"], 1000), () => circle(150)],
          lasso: [() => press(["l"], 0), () => circle(250)],
        };
      for (const [name, [prepare, work]] of Object.entries(tasks)) {
        await prepare();
        await page.waitForTimeout(1000);
        console.log(`${name}: ${await frameTimes(page, work)}`);
      }
      await expect(page.locator(".readout")).toBeVisible();
      scratch.remove();
    });
  });
}
