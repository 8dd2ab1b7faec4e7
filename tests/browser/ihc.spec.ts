// Scoring immunohistochemistry.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { type App, test } from "./support/app";
import { expectClose, REFERENCE } from "./support/cases";
import { CLI, run } from "./support/cli";
import {
  farthest,
  filesIn,
  save,
  type Scoring,
  tensor,
  type TileCase,
  tileCases,
} from "./support/ihc";
import { Scratch } from "./support/large";
import { boxOf, dragThrough } from "./support/map";
import { floats, hugeSlide, OWN } from "./support/slides";

const ROOT = join(OWN, "deepliif");
const EXAMPLE = join(import.meta.dirname, "../../www/ihc");
const AT_40X = { magnification: "40x" };

interface Feature {
  geometry: { coordinates: [number, number][][][] };
  properties: { classification: { name: string }; measurements: Record<string, number> };
}

const saved = async <T>(page: Page, button: string): Promise<T> =>
  JSON.parse((await save(page, button)).bytes.toString()) as T;
const counts = (page: Page): Promise<Scoring> => saved(page, "Counts");
const cells = async (page: Page): Promise<Feature[]> =>
  (await saved<{ features: Feature[] }>(page, "Cells for QuPath")).features;
const idle = (page: Page): Promise<void> =>
  expect(page.locator(".scoring .classifying")).toBeHidden({ timeout: 60_000 });

async function check(app: App, root: string, one: TileCase): Promise<void> {
  const { page } = app;
  const report = await app.open([one.image, ...filesIn(root, one.model)], root, AT_40X);
  expect(report.errors).toEqual([]);
  if (one.flags.includes("--BtoA")) {
    await page.getByLabel("From B to A").check();
    await expect(page.getByLabel("Layer")).toContainText("GB_1");
  }
  if (one.scoring && "Seg2" in one.scoring) {
    expect(report.ihc?.scoring).toEqual(one.scoring.Seg1);
    await page.getByLabel("Mask to count").selectOption("Mask 2");
    await expect.poll(() => counts(page)).toEqual(one.scoring.Seg2);
  } else if (one.scoring) {
    expect(report.ihc?.scoring).toEqual(one.scoring);
  }

  await page.getByLabel("Cells", { exact: true }).uncheck();
  // To the first tile.
  for (const key of ["Left", "Up"].flatMap((key) => [key, key])) await app.map.press(`Arrow${key}`);
  const parts = await page.getByRole("option", { name: "Mask from" }).allTextContents();
  for (const { net = "", upstream_name: name, png, npy } of one.outputs) {
    const label = name?.replace(/^mod\d-/, "").replace("Seg", "Mask ");
    await app.showLayer(label?.trim() ?? parts[Number(net[2]) - Number(net[1] === "5")]);
    await idle(page);
    if (png) {
      const picture = await save(page, "Picture");
      expect(picture.name).toContain(`_${name}.png`);
      expect(await farthest(page, picture.bytes, readFileSync(join(root, png)))).toBeLessThan(2);
    }
    const raw = await save(page, "Raw tile");
    expect(raw.name).toContain("_0_0.safetensors");
    const all = tensor(raw.bytes, name ?? net);
    const [side, { x, y, width, height }] = [Math.sqrt(all.length / 3), one.raw_crop];
    const within = (at: number, from: number, length: number): boolean =>
      at % side >= from && at % side < from + length;
    const crop = all.filter((_, i) => within(i, x, width) && within((i / side) | 0, y, height));
    expectClose(crop, floats(join(root, npy)));
  }
}

// The page's tiles are the model's size, or a half or a quarter of it.
for (const one of tileCases(ROOT).filter(({ name }) => name !== "resized")) {
  test(`own/${one.name} gives PyTorch's pictures`, async ({ app }) => {
    await app.visit("?engine=cpu");
    await check(app, ROOT, one);
  });
}

test("so does WebGPU", async ({ app }) => {
  await app.visit("?engine=webgpu");
  await check(app, ROOT, tileCases(ROOT)[0]);
  expect(app.host.requests.join()).toContain("worker-extract-gpu");
});

test("each of DeepLIIF's own tiles gives its pictures and its scoring", async ({ app }) => {
  test.skip(!REFERENCE, "MILSCOPE_REFERENCE_DATA is not set");
  test.setTimeout(300_000);
  const root = join(REFERENCE ?? "", "deepliif");
  await app.visit("?engine=cpu");
  for (const one of tileCases(root)) await test.step(one.name, () => check(app, root, one));
});

test("the example is counted, and follows thresholds, a region and corrections", async ({
  app,
  page,
}) => {
  await app.visit("#view=ihc");
  await expect(page.getByText("A synthetic example.")).toBeVisible({ timeout: 60_000 });
  await page.locator(".scoring .verdict").waitFor();
  const [first, all] = [await counts(page), await cells(page)];
  expect(all).toHaveLength(first.num_total);
  await expect(page.locator(".scoring .verdict")).toContainText(`${first.percent_pos.toFixed(1)}%`);

  await page.getByLabel("Larger than").fill("500");
  const large = all.filter(({ properties }) => properties.measurements["Area px^2"] > 500);
  await expect(page.locator(".fraction")).toContainText(`of ${large.length} cells`);
  await page.getByRole("button", { name: "Reset" }).click();
  await page.getByLabel("Mask above").fill("245");
  await expect.poll(async () => (await counts(page)).num_total).not.toBe(first.num_total);
  await page.getByRole("button", { name: "Reset" }).click();
  await expect.poll(() => counts(page)).toEqual(first);

  const tissue = await boxOf(app.map.locator("img.tissue"));
  const side = await app.map.locator("img.tissue").evaluate((own: HTMLImageElement) => own.width);
  const place = (x: number, y: number): [number, number] => [
    tissue.x + (x * tissue.width) / side,
    tissue.y + (y * tissue.width) / side,
  ];
  const extent = ({ geometry }: Feature, axis: number): [number, number] => {
    const along = geometry.coordinates.flat(2).map((point) => point[axis]);
    return [Math.min(...along), Math.max(...along)];
  };
  const middle = (cell: Feature, axis: number): number =>
    extent(cell, axis).reduce((a, b) => a + b) / 2;
  const negative = large.find(({ properties }) => properties.classification.name === "Negative");
  if (!negative) throw new Error("the example has no negative cell");
  const steps = [];
  for (let click = 0; click < 3; click++) {
    await page.mouse.click(...place(middle(negative, 0), middle(negative, 1)));
    const { num_pos, num_total, num_corrected } = await counts(page);
    steps.push([num_pos - first.num_pos, num_total - first.num_total, num_corrected]);
  }
  expect(steps).toEqual([
    [1, 0, 1],
    [0, -1, 1],
    [0, 0, undefined],
  ]);

  await app.choose("Region");
  const corners = [place(-9, -9), place(-8, -9), place(400, -9), place(400, side + 9)];
  await dragThrough(app, [...corners, place(-9, side + 9)]);
  await page.mouse.up();
  await page.getByLabel("Find the hot spot").check();
  const { region, hot_spot } = await counts(page);
  const [surely, perhaps] = [1, 0].map((end) => all.filter((own) => extent(own, 0)[end] < 400));
  expect(region?.num_total).toBeGreaterThanOrEqual(surely.length);
  expect(region?.num_total).toBeLessThanOrEqual(perhaps.length);
  expect(hot_spot?.percent_pos).toBeGreaterThan(first.percent_pos);
  await expect(app.map.locator(".hot-spot")).toBeVisible();
});

test("a picture alone is asked about, and then deconvolved as the CLI does it", async ({
  app,
  page,
}) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  await app.visit("#view=ihc");
  await page.locator(".scoring .verdict").waitFor();
  await page.getByLabel("Larger than").fill("500");
  await app.drop([["synthetic.jpg", "<b>mine.jpg"]], EXAMPLE);
  await expect(page.getByText("At what magnification")).toBeVisible();
  await expect(app.slideName).toHaveText("<b>mine.jpg");
  await expect(page.locator(".scoring .verdict")).toBeHidden();
  await app.choose("40x");
  await expect(page.getByText("By colour deconvolution")).toBeVisible();
  const line = ["ihc", "score", "--image=synthetic.jpg", "--resolution=40x", "--json"];
  const [own, theirs] = [await counts(page), JSON.parse(run(EXAMPLE, ...line)) as Scoring];
  expect(own.method).toBe(theirs.method);
  // A JPEG is decoded a little differently on each kind of processor.
  expect(Math.abs(own.num_total - theirs.num_total)).toBeLessThan(5);
  expect(Math.abs(own.num_pos - theirs.num_pos)).toBeLessThan(3);
});

test("nothing stands in for a model that is incomplete, and more files complete it", async ({
  app,
  page,
}) => {
  await app.visit();
  const model = filesIn(ROOT, "models/published");
  const [last, rest] = [true, false].map((is) => model.filter((own) => own.includes("G55") === is));
  const report = await app.open(["picture.png", ...rest], ROOT, AT_40X);
  expect(report.ihc).toBeUndefined();
  expect(report.errors[0].message).toContain("lacks the weights of G55");
  await expect(app.alert).toContainText("lacks the weights of G55");
  await expect(page.locator(".scoring .verdict")).toBeHidden();
  const loose: [string, string] = [last[0], "latest_net_G55.pth"];
  expect((await app.open([loose], ROOT)).ihc?.pictures).toEqual(["mod4-Marker", "Seg"]);
  // One that it has already is another model's.
  expect((await app.open([loose], ROOT)).errors[0].message).toContain("needs its train_opt.txt");
});

test("of a slide, a chosen part is analysed, and that can be cancelled and resumed", async ({
  app,
  page,
}) => {
  const scratch = new Scratch();
  await app.visit("?engine=cpu&workers=1");
  await hugeSlide(page, join(scratch.root, "huge.tif"), 20_480);
  await app.drop(["huge.tif"], scratch.root);
  await page.getByRole("button", { name: "Count positive cells" }).click();
  await expect(page.getByRole("button", { name: "Analyse this view" })).toBeDisabled();
  await app.choose("20x");
  await app.choose("Region");
  const { x, y, width, height } = await boxOf(app.map.locator("img.tissue"));
  const at = (across: number, down: number): [number, number] => [
    x + across * width,
    y + down * height,
  ];
  await dragThrough(app, [at(0.45, 0.45), at(0.52, 0.45), at(0.52, 0.52), at(0.45, 0.52)]);
  await page.mouse.up();
  await page.getByRole("button", { name: "Analyse the region" }).click();
  await page.getByRole("button", { name: "Cancel" }).click();
  await expect(page.locator(".scoring .verdict")).toBeHidden();
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.locator(".fraction")).toContainText("in the frame", { timeout: 60_000 });
  const corners = (await cells(page)).flatMap(({ geometry }) => geometry.coordinates.flat(3));
  expect(corners.length).toBeGreaterThan(0);
  expect(corners.every((at) => at > 0.44 * 20_480 && at < 0.53 * 20_480)).toBe(true);
  scratch.remove();
});
