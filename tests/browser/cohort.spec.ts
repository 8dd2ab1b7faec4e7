// A folder of slides as a table, with curves and a confusion matrix.

import { linkSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { test } from "./support/app";
import { REFERENCE } from "./support/cases";
import { CLI, cli } from "./support/cli";
import { Scratch } from "./support/large";
import { breast, lung, needReference } from "./support/real";

interface Evaluation {
  auc: number;
  confusion_matrix: number[][];
  slides: { name: string; label: string; probabilities: number[] }[];
}

let scratch: Scratch;
test.beforeEach(() => void (scratch = new Scratch()));
test.afterEach(() => scratch.remove());

const names = (page: Page) => page.locator(".slides tbody button");
const cells = (page: Page) => page.locator(".matrix button");

test("the IDC cohort streams in, and its curves, threshold and matrix are the command line's", async ({
  app,
  page,
}) => {
  needReference();
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  const root = join(REFERENCE ?? "", "idc/cohort");
  const expected = JSON.parse(
    cli(root, "evaluate", "--json", "--root=.", "--model", breast.model),
  ) as Evaluation;
  scratch.copy("bad/nan.npy", "broken.npy");
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
  await app.dropFromDisk(root, breast.model, join(scratch.root, "broken.npy"));

  await expect(page.locator(".slides canvas").first()).toBeVisible();
  await expect(page.getByText("96 labelled slides in the split “test”")).toBeVisible({
    timeout: 120_000,
  });
  await expect(page.locator(".tally")).toHaveText("387 slides");
  await expect(
    page.getByRole("img", { name: `ROC curve, AUC ${expected.auc.toFixed(3)}` }),
  ).toBeVisible();
  await expect(page.getByRole("img", { name: /^Precision and recall, AP 0\.\d+/ })).toBeVisible();
  await expect(cells(page)).toHaveText(expected.confusion_matrix.flat().map(String));

  await page.getByLabel("Threshold").fill("0.8");
  const missed = expected.slides.filter(
    ({ label, probabilities }) => label === "IDC" && probabilities[1] < 0.8,
  );
  await page
    .getByRole("button", { name: `${missed.length} labelled IDC and called No IDC` })
    .click();
  await page.getByRole("button", { name: "Probability of IDC" }).click();
  missed.sort((a, b) => b.probabilities[1] - a.probabilities[1]);
  await expect(names(page)).toHaveText(missed.map(({ name }) => name));

  await names(page).first().click();
  await expect(app.slideName).toHaveText(missed[0].name);
  for (const key of "nnp") await page.keyboard.press(key);
  await expect(app.slideName).toHaveText(missed[1].name);

  await page.keyboard.press("t");
  await page.getByTitle("Show all again").click();
  await page.getByLabel("Filter slides").fill("BROKEN");
  await expect(page.locator(".slides tbody tr")).toHaveText([/broken.*features per patch/]);
});

test("the example is a cohort too, whose cells filter its table", async ({ app, page }) => {
  await app.visit("?engine=cpu#view=cohort");
  await expect(cells(page)).toHaveText(["2", "1", "0", "2"]);
  await expect(page.getByText("AUC 1.000")).toBeVisible();
  await cells(page).nth(1).click();
  await expect(names(page)).toHaveText(["idc_8974a"]);
  await page.getByLabel("Threshold").fill("0.86");
  await expect(cells(page)).toHaveText(["3", "0", "0", "2"]);
  await cells(page).nth(1).click();
  await page.getByRole("button", { name: "Patches" }).click();
  await expect(names(page).last()).toHaveText("idc_14082");
});

test("labels that are words count once the classes are named so", async ({ app, page }) => {
  needReference();
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
  await app.dropFromDisk(
    lung.model,
    ...["h5_files", "images", "heatmap_demo_dataset.csv"].map((name) =>
      join(lung.model, "..", name),
    ),
  );
  await expect(page.locator("img.tissue")).toBeVisible();
  await app.choose("Cohort");
  await expect(page.locator(".performance")).toContainText(
    "Slides labelled LSCC, LUAD are left out",
  );
  await page.getByText("Name the classes", { exact: true }).click();
  await app.enter("Class 0", "LUAD");
  await app.enter("Class 1", "LSCC");
  await expect(cells(page)).toHaveText(["1", "0", "0", "1"]);
});

test("400 slides run in the memory of the first 100", async ({ app, page }) => {
  const files = scratch.slide("s", 5000, 16);
  const model = scratch.model(16, 8, 4);
  await app.visit("?engine=cpu");
  await app.open([model], scratch.root);
  const run = async (folder: string, count: number): Promise<number> => {
    scratch.write(`${folder}/.keep`, "");
    for (let slide = 0; slide < count; slide++) {
      for (const file of files)
        linkSync(join(scratch.root, file), join(scratch.root, folder, `${folder}${slide}${file}`));
    }
    await app.dropFromDisk(join(scratch.root, folder));
    await page.getByLabel("Filter slides").fill(`${folder}99s`);
    await expect(page.locator(".slides canvas")).toHaveCount(1, { timeout: 120_000 });
    await page.getByLabel("Filter slides").fill(`${folder}9s`);
    await expect(page.locator(".slides canvas")).toHaveCount(1, { timeout: 120_000 });
    return app.wasmMemory();
  };
  const [early, late] = [await run("a", 100), await run("b", 300)];
  console.log(
    `wasm memory after 100 and 400 slides: ${[early, late].map((bytes) => (bytes / 1e6).toFixed(1)).join(", ")} MB`,
  );
  // Each result is 0.3 MB, so keeping them would add 90.
  expect(late - early).toBeLessThan(8e6);
});

test("a link opens files from the page's own site, and from no other", async ({ app, page }) => {
  const files = ["idc_model.safetensors", "idc_14306.npy", "idc_14306_coords.npy", "absent.npy"];
  const elsewhere = app.host.url.replace("127.0.0.1", "localhost");
  const links = [...files.map((file) => `example/${file}`), `${elsewhere}example/labels.csv`];
  await app.visit(
    `?engine=cpu&${links.map((link) => `open=${encodeURIComponent(link)}`).join("&")}#layer=evidence&tab=what-if`,
  );
  await expect(app.slideName).toHaveText("idc_14306");
  await expect(page.locator(".legend-title")).toContainText("Evidence for IDC");
  await expect(page.getByRole("img", { name: "Deletion curve" })).toBeVisible();
  await expect(app.alert).toContainText(/absent\.npy.*could not be fetched.*on another site/s);
  expect(app.host.requests.filter((path) => /labels|14082/.test(path))).toEqual([]);
});

test("the table follows a model that stops classifying", async ({ app, page }) => {
  await app.visit("?engine=cpu#threshold=0.3");
  await app.open(["slide/model.safetensors", "slide/slide.npy", "slide/slide_label.npy"]);
  await app.choose("Cohort");
  await expect(cells(page)).toHaveCount(4);
  await page.getByLabel("Output").selectOption("risk");
  await expect(page.getByText("Curves need a model that classifies")).toBeVisible();
  await expect(page.locator(".probability")).toHaveText(/^-?\d\.\d+$/);
});
