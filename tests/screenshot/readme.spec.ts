// Takes the README's screenshot, from the example alone.

import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "../browser/support/app";

test.use({ viewport: { width: 1400, height: 900 }, deviceScaleFactor: 1.5 });

test("the example, with its hottest region taken away", async ({ app, page }) => {
  await app.visit();
  await page.getByRole("button", { name: "What if, region 1" }).click();
  await expect(page.getByRole("img", { name: "Deletion curve" })).toBeVisible();
  await page.locator(".findings").evaluate((panel) => panel.scrollTo(0, 0));
  await page.mouse.move(0, 0);
  await app.settled();
  await page.screenshot({ path: join(import.meta.dirname, "../../docs/screenshot.png") });
});
