// Regions, what the model makes of a slide without them, and patches that are alike.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type App, test } from "./support/app";
import { expectClose, fixture, FIXTURES } from "./support/cases";
import { Scratch } from "./support/large";
import { boxOf, dragThrough, inked, placer, ranking, type Slide } from "./support/map";
import { onRealSlides, RealSlide } from "./support/real";

/** The figures for the whole slide, without the region, and from it alone. */
async function figures(app: App): Promise<number[]> {
  const rows = app.page.locator(".outcomes[aria-busy=false] [data-figure]");
  await expect(rows).toHaveCount(3);
  return rows.evaluateAll((rows) => rows.map((row) => Number(row.getAttribute("data-figure"))));
}

/** The probability of the slide's own class when some of its patches are run as a bag. */
async function freshRuns(
  app: App,
  slide: Slide,
  real: RealSlide,
  bags: number[][],
): Promise<number[]> {
  const scratch = new Scratch();
  bags.forEach((patches, index) => scratch.write(`part${index}.npy`, real.reduced(patches)));
  const { slides } = await app.open(
    bags.map((_, index) => `part${index}.npy`),
    scratch.root,
  );
  scratch.remove();
  return slides.map((part) => part.probabilities?.[ranking(slide.probabilities ?? [])[0]] ?? NaN);
}

async function lassoEqualsFreshRuns(app: App, slide: Slide, real: RealSlide): Promise<void> {
  const [coords, side] = [slide.coords ?? [], slide.patch_size ?? 0];
  await app.choose("Lasso");
  const place = await placer(app, slide);
  // From beyond the map's left to between two columns of patches.
  const [xs, ys] = [0, 1].map((axis) => coords.map((corner) => corner[axis]).sort((a, b) => a - b));
  const cut = xs[xs.length >> 1] + side;
  const [left, top, bottom] = [xs[0], ys[0], ys[ys.length - 1] + side];
  await dragThrough(app, [
    place(left, top),
    place(cut, top),
    place(cut, bottom),
    place(left, bottom),
  ]);

  const inside = [...coords.keys()].filter((patch) => coords[patch][0] + side / 2 < cut);
  await expect(app.page.getByText(`The region is ${inside.length} patches`)).toBeVisible();
  await app.settled();
  const whileDragging = await figures(app);
  await app.page.mouse.up();
  const outside = [...coords.keys()].filter((patch) => !inside.includes(patch));
  expectClose(whileDragging.slice(1), await freshRuns(app, slide, real, [outside, inside]));
}

onRealSlides(
  "while a lasso is dragged, what-if equals a fresh run on the reduced bag",
  lassoEqualsFreshRuns,
);

test("it does so under a head that is not linear", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  const [model, bag] = fixture("family/trident").files.map((file) => join(FIXTURES, file));
  const [slide] = (await app.run(fixture("family/trident"))).slides;
  await app.choose("What if");
  await page.getByRole("button", { name: "Test it" }).click();
  await expect(page.getByRole("img", { name: "Deletion curve" })).toBeVisible();
  await lassoEqualsFreshRuns(app, slide, new RealSlide("", model, bag, { path: "", scale: 1 }));
});

onRealSlides("the brush adds and erases, and every stroke can be undone", async (app, slide) => {
  const { page } = app;
  const side = slide.patch_size ?? 0;
  await page.keyboard.press("b");
  const [x, y] = slide.coords?.[ranking(slide.scores[0])[0]] ?? [];
  const [across, down] = (await placer(app, slide))(x + side / 2, y + side / 2);
  const stroke = async (length: number): Promise<number> => {
    await dragThrough(app, [
      [across, down],
      [across - length, down],
    ]);
    await page.mouse.up();
    await app.settled();
    return inked(app.map, "region");
  };
  const painted = await stroke(90);
  const before = await figures(app);
  await page.keyboard.down("Alt");
  expect(await stroke(0)).toBeLessThan(painted);
  await page.keyboard.up("Alt");
  expect(await figures(app)).not.toEqual(before);

  await page.keyboard.press("Control+z");
  await expect.poll(() => figures(app)).toEqual(before);
  await page.getByRole("button", { name: "Undo" }).click();
  await expect(page.locator(".readout")).toBeHidden();
  await page.keyboard.press("Control+Shift+z");
  await expect.poll(() => inked(app.map, "region")).toBe(painted);

  // It is there again after a visit to another slide.
  await app.run(fixture("npy/labelled"));
  await page
    .getByRole("navigation")
    .getByRole("button", { name: /^(s_0_check|idc_model)/ })
    .click();
  await page.keyboard.press("p");
  await expect.poll(() => figures(app)).toEqual(before);
});

onRealSlides("the deletion curve's figure is that of a fresh run", async (app, slide, real) => {
  await app.choose("What if");
  const sentence = await app.page.getByText(/^Without the top/).innerText();
  const [, gone, after] = /top (\d+) patches.* to ([\d.]+)%\. Without/.exec(sentence) ?? [];
  await expect(app.page.locator(".plot polyline")).toHaveCount(2);
  const [fresh] = await freshRuns(app, slide, real, [ranking(slide.scores[0]).slice(Number(gone))]);
  expect(after).toBe((100 * fresh).toFixed(1));
});

test("the most similar patches are PyTorch's", async ({ app, page }) => {
  const expected = JSON.parse(
    readFileSync(join(FIXTURES, "../inspection/expected.json"), "utf8"),
  ) as Record<string, number[]>;
  await app.visit("?engine=cpu");
  const [slide] = (await app.run(fixture("npy/labelled"))).slides;
  const [x, y] = slide.coords?.[5] ?? [];
  await page.mouse.click(...(await placer(app, slide))(x + 128, y + 128));
  await page.getByRole("button", { name: "Find similar" }).click();
  const tiles = page.getByRole("list", { name: "Similar patches" }).getByRole("button");
  await expect(tiles).toHaveCount(10);
  const names = await tiles.evaluateAll((tiles) => tiles.map((tile) => tile.ariaLabel));
  const cosines = expected.like_patch_5;
  expect(names).toEqual(
    ranking(cosines)
      .slice(1, 11)
      .map((patch) => `Patch ${patch}, ${cosines[patch].toFixed(2)}`),
  );
});

onRealSlides("a selection among the embeddings is the same on the map", async (app, slide) => {
  const { page } = app;
  const [map, scatter] = [page.locator(".map").first(), page.locator(".scatter")];
  await page.keyboard.press("j");
  await page.keyboard.press("s");
  await expect(
    page.getByText(`Cosine similarity to patch ${ranking(slide.scores[0])[0]}`),
  ).toBeVisible();
  await app.settled();

  const { x, y, width } = await boxOf(scatter.locator(".selected"));
  await page.keyboard.press("l");
  const around = [
    [-15, -15],
    [15, -15],
    [15, 15],
    [-15, 15],
  ];
  await dragThrough(
    app,
    around.map(([dx, dy]) => [x + width / 2 + dx, y + width / 2 + dy]),
  );
  await page.mouse.up();
  await expect(page.getByRole("button", { name: "Take out of region" })).toBeVisible();
  await expect.poll(() => inked(map, "region")).toBeGreaterThan(50);
});
