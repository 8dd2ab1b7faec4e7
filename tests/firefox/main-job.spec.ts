// The main job in Firefox.

import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "../browser/support/app";
import { fixture, FIXTURES } from "../browser/support/cases";
import { coloursAt, lightness, ranking } from "../browser/support/map";

test.skip(!process.env.FIREFOX, "Firefox is not on the PATH, and FIREFOX is not set");

test("files give PyTorch's result, a map over their picture, and a what-if", async ({
  app,
  page,
}) => {
  const one = fixture("family/clam-sb");
  await app.visit();
  await expect(app.slideName).toHaveText("idc_14082");
  const [slide] = (await app.run(one)).slides;
  expect(ranking((await coloursAt(app.map, slide)).map(lightness))).toEqual(
    ranking(slide.scores[0]),
  );

  await page
    .getByLabel("Open files", { exact: true })
    .first()
    .setInputFiles(join(FIXTURES, "../inspection/slide.png"));
  await expect(page.locator("img.tissue")).toBeVisible();
  await page.getByRole("button", { name: "What if, region 1" }).click();
  await expect(page.locator(".readout")).toContainText(/without the region [\d.]+%/);
});
