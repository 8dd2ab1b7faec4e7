// Whole folders, and scores that need no model.

import { expect } from "@playwright/test";
import { test } from "./support/app";
import { Scratch } from "./support/large";

let scratch: Scratch;

test.beforeEach(async ({ app }) => {
  scratch = new Scratch();
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
});

test.afterEach(() => {
  scratch.remove();
});

for (const way of ["dropped", "picked"]) {
  test(`a folder that is ${way} is paired, labelled and run`, async ({ app, page }) => {
    // More than a browser lists at a time.
    for (let slide = 0; slide < 120; slide++) {
      scratch.copy("slide/slide.npy", `d/features/features_UNI/Été ${slide}.1.npy`);
      scratch.copy("slide/slide_coords.npy", `d/coords/Été ${slide + 1}.1.npy`);
    }
    scratch.copy("torch/lightning.ckpt", "d/best.ckpt");
    scratch.write("d/labels.csv", "Cohort\n\nSlide ID;Label;Split\nÉté 7.1.svs;<b>1</b>;TEST\n");
    scratch.write("d/README.md", "not data");
    scratch.write("d/.trash/old.npy", "not data");

    if (way === "dropped") await app.dropFromDisk(`${scratch.root}/d`);
    else await page.getByLabel("Open folder").setInputFiles(`${scratch.root}/d`);

    const rows = page.getByRole("navigation").getByRole("listitem");
    await expect(rows.filter({ hasText: /Class \d ·/ })).toHaveCount(120);
    await expect(rows.filter({ hasText: "No bag has the name" })).toHaveText(/^Été 120\.1\.npy/);
    await rows.filter({ hasText: "Labelled <b>1</b> · test" }).click();
    await expect(app.slideName).toHaveText("Été 7.1");
    await expect(app.map).toBeVisible();
    await expect(app.alert).toBeHidden();
  });
}

test("a folder with nothing to open says so, and the example stays", async ({ app, page }) => {
  scratch.write("scans/a.pdf", "a report");
  await app.dropFromDisk(`${scratch.root}/scans`);
  await expect(app.alert).toContainText("scans This folder holds no slides");
  await expect(page.getByText("Example.")).toBeVisible();
});

test("scores are shown without a model, with no shares made up for them", async ({ app, page }) => {
  scratch.write("mine.csv", "x,y,score\n0,0,-2\n64,0,6\n0,64,1\n");
  const [slide] = (await app.open(["mine.csv"], scratch.root)).slides;
  expect(slide).toMatchObject({ scores: [[-2, 6, 1]], patch_size: 64, probabilities: null });
  await expect(page.locator(".verdict")).toHaveText("Scores only");
  await app.showLayer("Raw score");
  await expect(page.locator(".ticks span")).toHaveText(["-2.000", "2.000", "6.000"]);
  await expect(page.getByText("90% of the attention")).toHaveCount(0);

  await app.open(["scores/a_blockmap.h5"]);
  await expect(page.getByText("90% of the attention")).toBeVisible();
});
