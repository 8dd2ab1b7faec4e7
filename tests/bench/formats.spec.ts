// Times one bag in two containers, and the listing of a large folder. It asserts nothing about time.

import { expect } from "@playwright/test";
import { test } from "../browser/support/app";
import { Scratch } from "../browser/support/large";
import { median } from "./support/race";

const ROUNDS = 5;

test("100,000 patches as .npy and as .h5 with a chunk for each row", async ({ app }) => {
  test.slow();
  const scratch = new Scratch();
  const bags = [scratch.slide("npy", 100_000, 1024), [await scratch.h5("h5", 100_000, 1024)]];
  await app.visit("?engine=cpu");
  await app.open([scratch.model(1024, 500, 128)], scratch.root);

  const seconds: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, bag] of bags.entries()) {
      const files = await app.files(bag, scratch.root);
      const [patches, took] = await files.evaluate(async (files) => {
        const started = performance.now();
        const { slides } = await window.milscope.open(files);
        return [slides[0].patches, (performance.now() - started) / 1000];
      });
      expect(patches).toBe(100_000);
      seconds[index].push(took);
    }
  }
  scratch.remove();
  const [npy, h5] = seconds;
  const ratio = median(h5.map((time, round) => time / npy[round]));
  console.log({ npy: median(npy), h5: median(h5), ratio });
});

test("a folder of 10,000 slides with their coordinates", async ({ app, page }) => {
  const scratch = new Scratch();
  for (let slide = 0; slide < 10_000; slide++) {
    scratch.copy("slide/slide.npy", `d/features/${slide}.npy`);
    scratch.copy("slide/slide_coords.npy", `d/coords/${slide}.npy`);
  }
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();

  const started = performance.now();
  await app.dropFromDisk(`${scratch.root}/d`);
  await page.getByRole("heading", { name: "Slides 10,000" }).waitFor();
  console.log({ secondsToList: (performance.now() - started) / 1000 });
  scratch.remove();
});
