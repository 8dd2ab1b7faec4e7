// Training in the page: its controls, its models, and that it is the CLI's training.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type App, test } from "./support/app";
import { CLI, cli, run } from "./support/cli";
import { Scratch } from "./support/large";
import {
  asksBeforeLeaving,
  button,
  downloadModel,
  expectSameModel,
  finished,
  state,
} from "./support/training";

/** What the page's synthetic runs are, on the command line. */
const SMALL = ["--patch-emb-size=32", "--attn-hid-size=16", "--lr=0.001", "--patience=0"];

let scratch: Scratch;
test.beforeEach(() => {
  scratch = new Scratch();
});
test.afterEach(() => {
  scratch.remove();
});

function trainedByCli(name: string, ...options: string[]): Buffer {
  cli(scratch.root, "train", "--root=cohort", `--model-name=${name}`, ...options);
  return readFileSync(join(scratch.root, "weights", name, "model.safetensors"));
}

async function step(app: App, epochs: number): Promise<void> {
  for (let epoch = 1; epoch <= epochs; epoch++) {
    await button(app.page, "Step").click();
    await expect(state(app.page)).toContainText(`Epoch ${epoch} of`, { timeout: 200_000 });
  }
}

test("the default run finds the tumour, and fetches no more than it needs", async ({
  app,
  page,
}) => {
  await app.visit("?engine=cpu#view=train");
  await expect(state(page)).toHaveText("Not trained yet");
  await expect(page.locator(".badge")).toHaveText("Synthetic");
  expect(await asksBeforeLeaving(page)).toBe(false);
  await button(page, "Start").click();
  await finished(page);
  expect(Number(await page.locator(".attention-auc").innerText())).toBeGreaterThanOrEqual(0.9);
  await expect(page.locator(".call")).toContainText("Tumour");
  await expect(page.locator(".curve polyline")).toHaveCount(2);
  expect(app.host.requests.filter((path) => /example\/|cohorts\/|gpu|export/.test(path))).toEqual(
    [],
  );

  expect(await asksBeforeLeaving(page)).toBe(true);
  await downloadModel(page);
  expect(await asksBeforeLeaving(page)).toBe(false);
});

test("a run can be stepped, paused and reset, and is kept beside the next", async ({
  app,
  page,
}) => {
  await app.visit("?engine=cpu#view=train&slides=8");
  const loss = page.locator(".curve strong").last();
  await step(app, 2);
  const second = await loss.innerText();
  await page.getByRole("button", { name: "Zoom in" }).click();
  await app.settled();
  const zoomed = await page.locator("img.tissue").last().getAttribute("style");

  await button(page, "Resume").click();
  await expect(loss).not.toHaveText(second);
  await button(page, "Pause").click();
  await page.waitForTimeout(600);
  const paused = await state(page).innerText();
  await page.waitForTimeout(600);
  await expect(state(page)).toHaveText(paused);
  expect(await page.locator("img.tissue").last().getAttribute("style"), "the camera").toBe(zoomed);

  await button(page, "Reset").click();
  await expect(state(page)).toHaveText("Not trained yet");
  await step(app, 2);
  await expect(loss).toHaveText(second);

  await app.choose("Max");
  await expect(state(page)).toHaveText("Not trained yet");
  await step(app, 1);
  await expect(page.locator(".runs tbody tr")).toHaveText([/Max.*Epoch 1$/, /Gated.*8 slides/]);
  await expect(page.locator(".curve polyline")).toHaveCount(4);
  await expect(page).toHaveURL(/#view=train&slides=8&pooling=max$/);
  await button(page, "Discard run 1").click();
  await expect(page.locator(".runs tbody tr")).toHaveCount(1);
});

test("a link's synthetic run is the CLI's from the same seed", async ({ app, page }) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  await app.visit("?engine=cpu#view=train&slides=20&tumour=0.05&noise=0.1&seed=7");
  await button(page, "Start").click();
  run(
    scratch.root,
    "dataset",
    "synth",
    "--out=cohort",
    "--slides=20",
    "--tumour=0.05",
    "--noise=0.1",
    "--seed=7",
  );
  const expected = trainedByCli("gated_attention", "--seed=7", ...SMALL);
  await finished(page);
  expectSameModel(await downloadModel(page), expected, 1e-3);
});

test("a dropped cohort trains as in the CLI, and its model can be used at once", async ({
  app,
  page,
}) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  run(scratch.root, "dataset", "synth", "--out=cohort", "--slides=4", "--tumour=0.2");
  // The labels are then those of each slide's own file, and the splits are drawn.
  rmSync(join(scratch.root, "cohort/splits.csv"));
  await app.visit("?engine=cpu#view=train&data=own&pooling=attention");
  await expect(page.getByText("Drop a dataset's folder anywhere")).toBeVisible();
  await app.choose("Synthetic");
  await app.dropFromDisk(join(scratch.root, "cohort"));
  await expect(page.getByText("No splits are given")).toBeVisible();
  await step(app, 1);
  expectSameModel(await downloadModel(page), trainedByCli("attention", "--epochs=1"), 1e-3);

  await button(page, "Use this model").click();
  await expect(page.locator(".summary")).toContainText("attention_run1.safetensors");
  await expect(page.locator(".verdict")).toContainText("%");
  await app.choose("Cohort");
  await expect(page.locator(".findings"), "only test slides are judged").toContainText(
    /1[45] labelled.*test/,
  );
});

test("the user's slides are told from the page's own, and no unread file is passed over", async ({
  app,
  page,
}) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  run(scratch.root, "dataset", "synth", "--out=cohort", "--slides=4");
  await app.visit("?engine=cpu#view=train&slides=4&seed=2");
  await step(app, 1);
  await button(page, "Use this model").click();
  await expect(app.slideName).toHaveText("synthetic_test_001");
  await expect(page.locator("img.tissue").last()).toBeVisible();

  await app.choose("Train");
  writeFileSync(join(scratch.root, "cohort/splits.csv"), Buffer.from([0, 1, 2, 3]));
  for (let drop = 0; drop < 2; drop++) await app.dropFromDisk(join(scratch.root, "cohort"));
  await expect(page.getByText("splits.csv could not be used")).toBeVisible();
  await page.waitForTimeout(1500);
  await button(page, "Go on without it").click();
  await expect(page.getByText(/^5\d slides to learn from/)).toBeVisible();

  // Another seed holds out other slides, of other sizes.
  const slide = page.getByRole("combobox", { name: "Held-out slide" }).locator("option").first();
  const first = await slide.innerText();
  await app.map.waitFor();
  for (let press = 0; press < 3; press++) await page.keyboard.press("j");
  await app.enter("Seed", "5");
  await expect(slide).not.toHaveText(first);
  await expect(page.locator(".outline.selected").last()).toBeHidden();

  await button(page, "Close them all").click();
  await expect(page.getByText("Drop a dataset's folder anywhere")).toBeVisible();
});

test("slides that cannot be learnt from are refused, with the cause", async ({ app, page }) => {
  await app.visit("?engine=cpu#view=train");
  await state(page).waitFor();
  await app.drop(["slide/slide.npy"]);
  await expect(app.alert).toContainText("No slide has a label");
  await expect(button(page, "Start")).toBeDisabled();
  await app.choose("Synthetic");
  await expect(state(page)).toHaveText("Not trained yet");
});

test("the IDC cohort is fetched when asked for, and its model opens with its slides", async ({
  app,
  page,
}) => {
  app.host.withheld = /idc\.zip/;
  await app.visit("?engine=cpu#view=train&data=idc");
  await expect(app.alert).toContainText("could not be fetched");
  app.host.withheld = undefined;
  await button(page, "Reset").click();
  await expect(page.getByText(/and 96 to test\. Classes: No IDC, IDC/)).toBeVisible();
  await step(app, 2);
  await expect(page.getByRole("combobox", { name: "Held-out slide" })).toContainText("idc_14082");
  await expect
    .poll(async () => Number(await page.locator(".attention-auc").innerText()))
    .toBeGreaterThan(0.75);

  await app.choose("Learn");
  await expect(page.getByText("has not finished")).toBeVisible();
  await app.choose("Train");
  await expect(state(page)).toContainText("Epoch 2 of");

  await button(page, "Use this model").click();
  await expect(page.locator(".summary")).toContainText("idc_gated_attention_run1.safetensors");
  await expect(page.locator(".library .count").last()).toHaveText("98");
  await expect(app.alert).toBeHidden();
});

test("WebGPU takes the same steps as the CPU", async ({ app, page }) => {
  test.slow();
  const models: Buffer[] = [];
  for (const [engine, name] of [
    ["cpu", "CPU"],
    ["webgpu", "WebGPU"],
  ]) {
    await app.visit(`?engine=${engine}#view=train&slides=4`);
    await step(app, 1);
    await expect(state(page)).toContainText(`on ${name}`);
    models.push(await downloadModel(page));
  }
  expectSameModel(models[1], models[0], 1e-3);
});

test("the CPU trains when the GPU engine fails", async ({ app, page }) => {
  app.host.withheld = /train-gpu/;
  await app.visit("?engine=webgpu#view=train&slides=4");
  await step(app, 1);
  await expect(state(page)).toContainText("on CPU");
});

test("its code loads from a host that does not know wasm, and its absence is explained", async ({
  app,
  page,
}) => {
  delete app.host.types[".wasm"];
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
  expect(
    app.host.requests.filter((path) => path.includes("train") && !path.endsWith(".css")),
  ).toEqual([]);
  app.host.withheld = /training\.wasm/;
  await app.choose("Train");
  await expect(page.getByText("could not be fetched")).toBeVisible();
  app.host.withheld = undefined;
  await app.choose("Slide");
  await expect(app.slideName).toBeVisible();
  await app.choose("Train");
  await expect(state(page)).toHaveText("Not trained yet");
});
