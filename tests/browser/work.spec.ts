// What the user adds and takes away: names, notes, regions, and exports.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type Report, test } from "./support/app";
import { expectClose, fixture, REFERENCE } from "./support/cases";
import { CLI, cli } from "./support/cli";
import { Scratch } from "./support/large";
import { onRealSlides } from "./support/real";

let scratch: Scratch;
test.beforeEach(() => void (scratch = new Scratch()));
test.afterEach(() => scratch.remove());

/** The numbers in a text, and the text between them. */
function parts(bytes: Buffer): [numbers: number[], words: string[]] {
  const number = /-?\d+(?:\.\d+)?(?:e[-+]?\d+)?/g;
  return [(bytes.toString().match(number) ?? []).map(Number), bytes.toString().split(number)];
}

onRealSlides(
  "names, notes, regions and settings are saved and reopened",
  async (app, slide, real) => {
    const { page } = app;
    await page.getByText("Name the classes").click();
    await app.enter("Class 0", "Primo");
    await app.enter("Class 1", "primo");
    await expect(app.alert).toContainText("a name of its own");
    await app.enter("Class 1", "Secundo");
    const verdict = (slide.probabilities?.[1] ?? 0) >= 0.5 ? "Secundo" : "Primo";
    await expect(page.locator(".verdict")).toContainText(verdict);

    await page.getByRole("button", { name: "What if, region 1" }).click();
    const readout = await page.locator(".readout").innerText();
    await page.getByRole("button", { name: "Keep" }).click();
    await page.getByLabel("Name of region 1").fill("Front é");
    await page.getByLabel("Note on this slide").fill("Ask about\nthe margin");
    await app.showLayer("Evidence");

    page.once("dialog", (dialog) => void dialog.dismiss());
    await Promise.all([
      page.waitForEvent("dialog"),
      page.evaluate(() => void setTimeout(() => location.reload())),
    ]);
    const { name, bytes } = await app.export("Save work");
    scratch.write(name, bytes);

    await page.goto("about:blank");
    await app.visit("?engine=cpu");
    await app.open([name], scratch.root);
    await real.open(app);
    await expect(page.locator(".verdict")).toContainText(verdict);
    await expect(page.locator(".legend-title")).toContainText("Evidence for Secundo against Primo");
    await app.choose("Notes");
    await expect(page.getByLabel("Note on this slide")).toHaveValue("Ask about\nthe margin");
    await expect(page.getByLabel("Name of region 1")).toHaveValue("Front é");
    await page.getByTitle("Show it on the map").click();
    await expect(page.locator(".readout")).toHaveText(readout);
  },
);

onRealSlides("every export is what the command line writes", async (app, _, real) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  await app.showLayer("Evidence");
  await app.display();
  await app.enter("µm per pixel", "0.5");
  scratch.write("work.json", (await app.export("Save work")).bytes);
  const files = [real.bag, real.coords, "work.json", ...(REFERENCE ? [real.picture.path] : [])];
  cli(scratch.root, "predict", "--model", real.model, ...files, "--out", ".", "--export", "all");
  const written = (name: string): Buffer => readFileSync(join(scratch.root, name));

  for (const command of ["Patches", "For QuPath", "Table"]) {
    const { name, bytes } = await app.export(command);
    const [ours, theirs] = [parts(bytes), parts(written(name))];
    expect(ours[1]).toEqual(theirs[1]);
    expectClose(ours[0], theirs[0]);
  }
  const [ours, theirs] = [(await app.export("Report")).bytes, written("report.json")].map(
    (bytes) => (JSON.parse(bytes.toString()) as Report).slides[0],
  );
  expectClose(ours.scores.flat(), theirs.scores.flat());

  const { name, bytes } = await app.export("Figure");
  const differing = await app.page.evaluate(
    async (files) => {
      const [a, b] = await Promise.all(
        files.map(async (file) => {
          const image = await createImageBitmap(
            new Blob([Uint8Array.from(atob(file), (c) => c.charCodeAt(0))]),
          );
          const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
          context?.drawImage(image, 0, 0);
          return context?.getImageData(0, 0, image.width, image.height).data ?? [];
        }),
      );
      let count = Math.abs(a.length - b.length);
      for (let i = 0; i < a.length; i++) count += Number(Math.abs(a[i] - b[i]) > 8);
      return count / a.length;
    },
    [bytes, written(name)].map((file) => file.toString("base64")),
  );
  expect(bytes.readUInt32BE(16)).toBeGreaterThan(2000);
  expect(differing).toBeLessThan(1e-4);
});

test("work saved in format 1 opens whole", async ({ app, page }) => {
  await app.visit("?engine=cpu#tab=notes");
  await app.open([
    ...fixture("npy/labelled").files,
    "../inspection/slide.png",
    "../saved-work/format-1.milscope.json",
  ]);
  await expect(page.locator(".legend-title")).toContainText("Evidence for Tumeur against Benign");
  await expect(page.getByLabel("Name of region 1")).toHaveValue("Margin");
  await expect(page.locator(".scale-bar")).toBeVisible();
  const saved = (await app.export("Save work")).bytes;
  expect(saved).toEqual(
    readFileSync(join(import.meta.dirname, "../fixtures/saved-work/format-1.milscope.json")),
  );
});

test("names that look like markup or formulas stay text", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  // A slash would make a folder of the name, so the closing tag is in the label.
  scratch.write("labels.csv", "slide_id,label\n=1+1,<b>x</b>\n<b>x,=2+2\n");
  await app.open([[join(scratch.root, "labels.csv"), "labels.csv"]], "/");
  await app.open([
    "slide/model.safetensors",
    ["slide/slide.npy", "<b>x.npy"],
    ["slide/slide.npy", "=1+1.npy"],
    ["slide/slide.npy", "<b>x</b>.npy"],
  ]);
  await expect(app.slideName).toHaveText("<b>x");
  await app.choose("Notes");
  await page.getByLabel("Note on this slide").fill("@SUM(1) <b>y</b>");
  await app.choose("Cohort");
  await expect(page.locator("tbody")).toContainText(/<b>x.*@SUM\(1\) <b>y<\/b>.*=1\+1.*<b>x<\/b>/s);
  await expect(page.locator("b")).toHaveCount(0);

  const rows = (await app.export("Table")).bytes.toString().split("\n");
  expect(rows[1]).toMatch(/^<b>x,42,'=2\+2,.*,'@SUM\(1\) <b>y<\/b>,/);
  expect(rows[2]).toMatch(/^'=1\+1,42,<b>x<\/b>,/);
  await expect(page).toHaveURL(`${app.host.url}?engine=cpu#view=cohort&tab=notes`);
});

test("an export is of the slide on screen, though the menu was opened on another", async ({
  app,
  page,
}) => {
  await app.visit("?engine=cpu");
  await expect(page.getByRole("navigation")).toContainText(/idc_14306\s*IDC/);
  await page.getByText("Export", { exact: true }).click();
  await page.keyboard.press("n");
  await expect(app.slideName).toHaveText("idc_14306");
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: /^Report/ }).click();
  expect((await saving).suggestedFilename()).toBe("idc_14306_report.json");
});
