// The layers, their colours, and the settings in the address.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./support/app";
import { fixture, FIXTURES } from "./support/cases";
import { Scratch } from "./support/large";
import { boxOf, coloursAt, lightness, ranking } from "./support/map";
import { breast, onRealSlides } from "./support/real";

const PYTORCH = JSON.parse(
  readFileSync(join(FIXTURES, "../inspection/expected.json"), "utf8"),
) as Record<string, number[]>;
const redness = ([red, , blue]: number[]): number => red - blue;

test("evidence and patch predictions are red and blue as PyTorch has them", async ({
  app,
  page,
}) => {
  await app.visit("?engine=cpu");
  const [slide] = (await app.run(fixture("npy/labelled"))).slides;
  const expectSides = async (values: number[]): Promise<void> => {
    const reach = Math.max(...values.map(Math.abs));
    const clear = [...values.keys()].filter((patch) => Math.abs(values[patch]) > reach / 10);
    const colours = await coloursAt(app.map, slide);
    expect(clear.length).toBeGreaterThan(5);
    expect(clear.map((patch) => Math.sign(redness(colours[patch])))).toEqual(
      clear.map((patch) => Math.sign(values[patch])),
    );
  };
  await app.showLayer("Evidence");
  await expectSides(PYTORCH.evidence);
  await page.getByLabel("Class", { exact: true }).selectOption("Class 0");
  await app.settled();
  await expectSides(PYTORCH.evidence.map((value) => -value));
  await app.showLayer("Patch prediction");
  await expectSides(PYTORCH.alone.map((probability) => 0.5 - probability));

  await app.showLayer("Errors");
  const xs = (slide.coords ?? []).map(([x]) => x);
  const mean = xs.reduce((a, b) => a + b) / xs.length;
  const kinds = [
    [
      [119, 136, 153],
      [230, 159, 0],
    ],
    [
      [120, 40, 190],
      [0, 158, 115],
    ],
  ];
  expect(await coloursAt(app.map, slide)).toEqual(
    xs.map((x, patch) => kinds[Number(x > mean)][Number(PYTORCH.alone[patch] >= 0.5)]),
  );
});

onRealSlides("the evidence adds up to the log-odds", async (app, slide) => {
  const [low, high] = [...(slide.probabilities ?? [])].sort((a, b) => a - b);
  const figures = (await app.page.locator(".sum dd").allInnerTexts()).map(Number);
  expect(figures[3]).toBeCloseTo(Math.log(high / low), 1);
  expect(figures[0] + figures[1] + figures[2]).toBeCloseTo(figures[3], 1);
  await app.page.getByRole("button", { name: "Show it on the map" }).click();
  await expect(app.page.locator(".legend-title")).toContainText("Evidence for");
});

onRealSlides(
  "colours, range and opacity change the map, and a link brings them back",
  async (app, slide, real) => {
    const { page } = app;
    const order = ranking(slide.scores[0]);
    await app.display();
    await page.getByLabel("Colours", { exact: true }).selectOption("Viridis");
    await page.getByLabel("Low end of the colours").fill("100");
    await page.getByLabel("Opacity").fill("0.3");
    await expect(page).toHaveURL(
      `${app.host.url}?engine=cpu#colours=viridis&low=50.0&high=100.0&opacity=0.3`,
    );

    for (const again of [false, true]) {
      if (again) await page.reload().then(() => real.open(app));
      await app.settled();
      await expect(page.locator(".ticks span")).toHaveText(["≤ 50.0", "75.0", "100.0"]);
      await expect(app.map.locator(".layer .detail")).toHaveCSS("opacity", "0.3");
      const colours = await coloursAt(app.map, slide);
      expect(colours[order[0]]).toEqual([253, 231, 37]);
      // The lung slide has two grids, whose patches overlap here and there.
      const lower = order
        .slice(order.length / 2 + 1)
        .filter((patch) => colours[patch].join() === "68,1,84");
      expect(lower.length).toBeGreaterThan(0.47 * order.length);
    }
    await page.keyboard.press("d");
    await expect(app.map.locator(".layer .detail")).toHaveCSS("opacity", "0");
  },
);

onRealSlides("top patches and hot regions fly to their place", async (app, slide) => {
  const { page } = app;
  const weights = slide.scores[0].map(Math.exp).sort((a, b) => b - a);
  let left = 0.9 * weights.reduce((a, b) => a + b);
  const holding = weights.findIndex((weight) => (left -= weight) <= 0) + 1;
  await expect(page.getByText(`${holding} of ${slide.patches} patches`)).toBeVisible();
  await expect(page.locator(".minimap")).toBeHidden();

  await page.getByRole("list", { name: "Top patches" }).getByRole("button").nth(2).click();
  await expect(app.patch).toContainText(`Patch ${ranking(slide.scores[0])[2]}`);
  await app.settled();
  const [map, frame] = [await boxOf(app.map), await boxOf(app.map.locator(".selected"))];
  expect(frame.x + frame.width / 2).toBeCloseTo(map.x + map.width / 2, -0.5);
  expect(frame.width).toBeGreaterThan(70);

  await page.locator(".minimap canvas").click({ position: { x: 4, y: 4 } });
  await expect(app.map.locator(".selected")).not.toBeInViewport();
  await page.getByRole("button", { name: /^Region 1/ }).click();
  await expect(app.map.locator(".selected")).toBeInViewport();
});

test("on a negative slide the percentile map says that it is not a finding", async ({
  app,
  page,
}) => {
  await app.visit("?engine=cpu");
  await page
    .getByRole("navigation")
    .getByRole("button", { name: /^idc_8956b/ })
    .click();
  await expect(page.locator(".caveat")).toContainText(
    /^Rank, not a finding.*the slide is called No IDC/,
  );
});

test("where there is no evidence, the page says why", async ({ app, page }) => {
  await app.visit("?engine=cpu#layer=evidence&colours=nonsense&low=0.001");
  await app.run(fixture("family/trident"));
  await expect(page.locator(".viewer .caution")).toContainText("not one linear layer");
  await expect(page.locator(".ticks span")).toHaveText(["0.0", "50.0", "100.0"]);
  await breast.open(app);
  await expect(page.locator(".legend-title")).toContainText("Evidence for IDC against No IDC");
});

test("overlapping patches are averaged", async ({ app }) => {
  const scratch = new Scratch();
  // A step of 64, but the last two lie on one another.
  scratch.write("s.csv", "x,y,score\n0,0,0\n64,0,5\n128,0,10\n192,0,0\n192,0,10\n");
  await app.visit("?engine=cpu#layer=score");
  const [slide] = (await app.open(["s.csv"], scratch.root)).slides;
  scratch.remove();
  const painted = (await coloursAt(app.map, slide)).map(lightness);
  expect(Math.abs(painted[4] - painted[1])).toBeLessThan(2);
  expect(painted[2] - painted[1]).toBeGreaterThan(50);
});
