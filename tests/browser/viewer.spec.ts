// The map: what it paints where, and how it answers mouse, fingers and keys.

import { expect } from "@playwright/test";
import { type App, test } from "./support/app";
import { fixture } from "./support/cases";
import { type Box, boxOf, coloursAt, lightness, ranking, type Slide } from "./support/map";

async function openSlide(app: App, name = "npy/labelled"): Promise<Slide> {
  await app.visit("?engine=cpu");
  return (await app.run(fixture(name))).slides[0];
}

/** Selects the top patch, whose frame then shows where the camera is. */
async function frameTopPatch(app: App): Promise<() => Promise<Box>> {
  await app.page.keyboard.press("j");
  return async () => {
    await app.settled();
    return boxOf(app.map.locator(".selected"));
  };
}

test("each patch is painted at its position, lighter the higher its score", async ({
  app,
  page,
}) => {
  const slide = await openSlide(app);
  const ranked = await coloursAt(app.map, slide);
  expect(ranking(ranked.map(lightness))).toEqual(ranking(slide.scores[0]));
  await expect(page.getByText("Attention, percentile in this slide")).toBeVisible();

  await app.showLayer("Share of attention");
  const weights = slide.scores[0].map(Math.exp);
  const topShare = Math.max(...weights) / weights.reduce((a, b) => a + b);
  await expect(page.locator(".ticks")).toContainText(`${(100 * topShare).toFixed(1)}%`);
  const linear = await coloursAt(app.map, slide);
  // On this scale a patch has the colour that the percentile scale has at its share of the top's.
  const order = ranking(slide.scores[0]);
  for (const patch of order) {
    const place = Math.round(order.length * (1 - weights[patch] / Math.max(...weights)));
    expect(Math.abs(lightness(linear[patch]) - lightness(ranked[order[place]]))).toBeLessThan(5);
  }
});

test("the ground truth is painted beside the attention and moves with it", async ({
  app,
  page,
}) => {
  const slide = await openSlide(app);
  const truth = page.locator(".map").first();
  const xs = (slide.coords ?? []).map(([x]) => x);
  const mean = xs.reduce((a, b) => a + b) / xs.length;
  expect(await coloursAt(truth, slide)).toEqual(
    xs.map((x) => (x > mean ? [220, 20, 60] : [119, 136, 153])),
  );

  const frame = await frameTopPatch(app);
  await page.keyboard.press("+");
  const [right, left] = [await frame(), await boxOf(truth.locator(".selected"))];
  expect(right.x - left.x).toBeCloseTo((await boxOf(app.map)).x - (await boxOf(truth)).x, 0);
  expect([left.y, left.width]).toEqual([right.y, right.width]);

  await app.display();
  await page.getByLabel("Ground truth beside the map").uncheck();
  await expect(page.locator(".map")).toHaveCount(1);
});

test("hovering and clicking give a patch's values", async ({ app, page }) => {
  const slide = await openSlide(app);
  const { x, y, width } = await (await frameTopPatch(app))();
  await page.keyboard.press("Escape");
  await expect(app.patch).toBeHidden();

  await page.mouse.move(x + width / 2, y + width / 2);
  await expect(page.locator(".tooltip")).toContainText("Percentile 100.0");
  await page.mouse.click(x + width / 2, y + width / 2);
  const [top] = ranking(slide.scores[0]);
  await expect(app.patch).toContainText("1 of 42");
  await expect(app.patch).toContainText(slide.scores[0][top].toPrecision(4));
  await expect(app.patch).toContainText(`${slide.coords?.[top].join(", ")} px`);
});

test("dragging pans, the wheel zooms about the pointer, and keys do both", async ({
  app,
  page,
}) => {
  await openSlide(app, "family/clam-sb");
  const frame = await frameTopPatch(app);
  const fitted = await frame();

  await page.mouse.move(fitted.x, fitted.y);
  await page.mouse.down();
  await page.mouse.move(fitted.x + 30, fitted.y - 20, { steps: 4 });
  await page.mouse.up();
  const dragged = await frame();
  expect([dragged.x - fitted.x, dragged.y - fitted.y].map(Math.round)).toEqual([30, -20]);

  await page.mouse.wheel(0, -120);
  const zoomed = await frame();
  expect(zoomed.width / fitted.width).toBeGreaterThan(1.2);
  expect(Math.hypot(zoomed.x - dragged.x, zoomed.y - dragged.y)).toBeLessThan(1);

  await page.keyboard.press("0");
  expect(await frame()).toEqual(fitted);
  await page.keyboard.press("ArrowRight");
  expect((await frame()).x).toBeCloseTo(fitted.x - 80, 0);
  await page.keyboard.press("-");
  expect((await frame()).width).toBeCloseTo(fitted.width / 1.5, 0);
});

test("a multi-branch model shows the predicted class's attention first", async ({ app, page }) => {
  const slide = await openSlide(app, "family/clam-mb");
  const [predicted, runnerUp] = ranking(slide.probabilities ?? []);
  const painted = async (): Promise<number[]> =>
    ranking((await coloursAt(app.map, slide)).map(lightness));
  expect(await painted()).toEqual(ranking(slide.scores[predicted]));
  await page.getByLabel("Attention for").selectOption(`Class ${runnerUp}`);
  await expect.poll(painted).toEqual(ranking(slide.scores[runnerUp]));
  await page.getByLabel("Attention for").selectOption(`Predicted: Class ${predicted}`);
  await expect.poll(painted).toEqual(ranking(slide.scores[predicted]));
});

test("without coordinates there is a ranking and no map", async ({ app, page }) => {
  const slide = await openSlide(app, "npy/no-coords");
  await expect(page.locator("canvas")).toHaveCount(0);
  await expect(page.locator(".ranked .row > :first-child")).toHaveText(
    ranking(slide.scores[0]).map((patch) => `Patch ${patch}`),
  );
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, deviceScaleFactor: 3, hasTouch: true });

  test("the page fits, the map has a pixel for each of the screen's, and it can be pinched", async ({
    app,
    page,
  }) => {
    await openSlide(app, "family/clam-sb");
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
    await expect(app.map.locator(".layer .detail")).toHaveJSProperty("width", 3 * 390);

    const frame = await frameTopPatch(app);
    const [before, map] = [await frame(), await boxOf(app.map)];
    const fingers = await page.context().newCDPSession(page);
    for (const [type, apart] of [
      ["touchStart", 40],
      ["touchMove", 60],
      ["touchMove", 80],
    ] as const) {
      const touchPoints = [-apart, apart].map((dx) => ({ x: 195 + dx, y: map.y + 100 }));
      await fingers.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
    await fingers.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    expect((await frame()).width / before.width).toBeCloseTo(2, 1);
  });
});
