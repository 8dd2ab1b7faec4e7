// Dropping and picking files, in any order, good and bad.

import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./support/app";
import { FIXTURES, fixture } from "./support/cases";

const MODEL = "slide/model.safetensors";
const BAG = "slide/slide.npy";
const COORDS = "slide/slide_coords.npy";

test.beforeEach(async ({ app }) => {
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
});

test("files can be dropped one at a time, and the page says what is missing", async ({
  app,
  page,
}) => {
  await app.drop([COORDS]);
  await expect(page.getByRole("heading", { name: "Waiting for features" })).toBeVisible();
  await app.drop([MODEL]);
  await expect(page.getByRole("heading", { name: "Now drop a slide's features" })).toBeVisible();
  await app.drop([BAG]);
  await expect(app.map).toBeVisible();
  await expect(page.getByRole("heading", { name: "Waiting for features" })).toBeHidden();

  await app.drop(["slide/slide_patch_labels.npy", "slide/slide_label.npy"]);
  await expect(page.locator(".map")).toHaveCount(2);
  await expect(page.getByText("The slide is labelled 1, and the prediction")).toBeVisible();
});

test("the picker opens files, and the verdict is the report's", async ({ app, page }) => {
  const [slide] = (await app.run(fixture("family/abmil-4-classes"))).slides;
  const top = Math.max(...(slide.probabilities ?? []));
  await page.reload();

  const files = fixture("family/abmil-4-classes").files.map((file) => join(FIXTURES, file));
  await page.getByLabel("Open files", { exact: true }).first().setInputFiles(files);
  const verdict = `Class ${slide.probabilities?.indexOf(top)} ${(100 * top).toFixed(1)}%`;
  await expect(page.locator(".verdict")).toHaveText(verdict);
});

test("a model stays in use, and a new one is run on the open slides", async ({ app, page }) => {
  const first = await app.open([MODEL, BAG]);
  const second = await app.open([[BAG, "other.npy"]]);
  expect(second.slides).toEqual([{ ...first.slides[0], name: "other" }]);

  const third = await app.open(["family/clam-mb.safetensors"]);
  expect(third.slides.map(({ name, scores }) => [name, scores.length])).toEqual([
    ["other", 3],
    ["slide", 3],
  ]);
  await page.getByRole("button", { name: /^model.safetensors/ }).click();
  await expect(page.locator(".summary")).toContainText("model.safetensors");
  await page.getByRole("button", { name: /^slide Class/ }).click();
  await expect(app.slideName).toHaveText("slide");
});

test("calls that overlap each get their own result", async ({ app, page }) => {
  const cases = ["family/clam-mb", "npy/long", "family/abmil-plain"].map(fixture);
  const files = [];
  for (const one of cases) files.push(await app.files(one.files));
  const reports = await page.evaluate(
    (calls) => Promise.all(calls.map((files) => window.milscope.open(files))),
    files,
  );
  cases.forEach((one, index) => one.check(reports[index]));
});

test("bad files are named with their cause, and what was open stays open", async ({
  app,
  page,
}) => {
  await app.open([MODEL, BAG, COORDS]);
  const before = await page.locator(".summary").innerText();
  for (const [file, cause] of [
    ["bad/narrow.npy", "9 features per patch but the model expects 12"],
    ["bad/nan.npy", "NaN in row 2100"],
    ["bad/truncated.npy", "cut short"],
    ["bad/short/slide_coords.npy", "42 feature rows but 40 coordinates"],
    ["bad/page.npy", "HTML web page"],
    ["bad/extra-layer.safetensors", "not understood"],
  ]) {
    await app.drop([file]);
    await expect(app.alert).toContainText(file);
    await expect(app.alert).toContainText(cause);
    await expect(app.map).toBeVisible();
    expect(await page.locator(".summary").innerText()).toBe(before);
  }

  // The coordinates that did not fit have not replaced those that did.
  const again = await app.open(["family/clam-sb.safetensors"]);
  expect(again.slides[0].coords).toHaveLength(42);
});

test("slides that come with a broken model are not run with the one before", async ({ app }) => {
  await app.open([MODEL]);
  expect((await app.open(["bad/lfs.safetensors", BAG])).slides).toEqual([]);
});

test("opening the same files again lists them once, and a slide can be closed", async ({
  app,
  page,
}) => {
  await app.open([MODEL, BAG, COORDS]);
  await app.open([MODEL, BAG, COORDS]);
  await expect(page.locator(".library li")).toHaveCount(2);
  await page.getByRole("button", { name: "Close slide" }).click();
  await expect(page.getByRole("heading", { name: "Now drop a slide's features" })).toBeVisible();
});

test("a name that looks like markup stays text", async ({ app }) => {
  await app.open([MODEL, [BAG, "<img src=x><b>x.npy"]]);
  await expect(app.slideName).toHaveText("<img src=x><b>x");
});
