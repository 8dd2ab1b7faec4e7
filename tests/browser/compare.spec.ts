// Several models on one slide.

import { readFileSync } from "node:fs";
import { expect } from "@playwright/test";
import { FIXTURES } from "./support/cases";
import { Scratch } from "./support/large";
import { boxOf, coloursAt, lightness, ranking } from "./support/map";
import { onRealSlides } from "./support/real";

/** A synthetic fold: a safetensors file of f32 whose weights are each a little off. */
function perturbed(path: string, seed: number): Buffer {
  const file = readFileSync(path);
  for (let at = 8 + Number(file.readBigUInt64LE()); at < file.length; at += 4) {
    file.writeFloatLE(file.readFloatLE(at) * (1 + 0.5 * Math.sin(at * seed)), at);
  }
  return file;
}

onRealSlides("folds get linked panes, a mean and a spread", async (app, slide, real) => {
  const { page } = app;
  const scratch = new Scratch();
  const folds = [slide];
  for (const seed of [1, 2]) {
    scratch.write(
      `fold_${seed}/model.safetensors`,
      perturbed(real.model.replace(".pt", ".safetensors"), seed),
    );
    folds.push(...(await app.open([`fold_${seed}/model.safetensors`], scratch.root)).slides);
  }
  await app.open([["slide/model.safetensors", "other.safetensors"]], FIXTURES);
  await page
    .getByRole("navigation")
    .getByRole("button", { name: /^(s_0_check|idc_model)/ })
    .click();
  await app.showLayer("Raw score");
  await app.choose("Compare");

  await expect(page.locator(".map")).toHaveCount(5);
  await expect(page.locator(".opinions .failed")).toContainText("the model expects 12");
  const figures = folds.map(
    (fold) => 100 * (fold.probabilities?.[ranking(slide.probabilities ?? [])[0]] ?? NaN),
  );
  const mean = (values: number[]): number => values.reduce((a, b) => a + b) / values.length;
  const deviation = (values: number[]): number =>
    Math.hypot(...values.map((value) => value - mean(values))) / Math.sqrt(values.length - 1);
  const shown = (await page.getByLabel("Over the folds").locator("dd").allInnerTexts()).map(
    (text) => parseFloat(text.replace(/[<>]/, "")),
  );
  expect(
    [shown[0] - mean(figures), shown[1] - deviation(figures)].map((off) => Math.abs(off) <= 0.1),
  ).toEqual([true, true]);

  for (const model of await page
    .locator(".opinions input:checked")
    .all()
    .then((all) => all.reverse()))
    await model.uncheck();
  await expect(page.locator(".legend-title")).toHaveText([
    /mean of 3 models/,
    "Spread over 3 models",
  ]);
  await app.settled();
  for (const [pane, statistic] of [mean, deviation].entries()) {
    const values = slide.scores[0].map((_, patch) =>
      statistic(folds.map((fold) => fold.scores[0][patch])),
    );
    const painted = (await coloursAt(page.locator(".map").nth(pane), slide)).map(lightness);
    expect(painted[ranking(values)[0]]).toBe(Math.max(...painted));
  }

  await page.keyboard.press("j");
  await page.keyboard.press("+");
  await app.settled();
  const [left, right] = await Promise.all(
    [0, 1].map((pane) => boxOf(page.locator(".map .selected").nth(pane))),
  );
  expect([left.y, left.width]).toEqual([right.y, right.width]);
  scratch.remove();
});
