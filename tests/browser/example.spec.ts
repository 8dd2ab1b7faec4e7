// The example of a first visit, a bag without a model, and a model that the CLI has trained.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { type Report, test } from "./support/app";
import { expectClose, FIXTURES } from "./support/cases";
import { CLI, cli } from "./support/cli";
import { Scratch } from "./support/large";
import { EXAMPLE } from "./support/real";

test.beforeEach(async ({ app }) => {
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
});

test("a first visit runs the example, and its slides can be gone through", async ({
  app,
  page,
}) => {
  await expect(page.getByText("Example.")).toBeVisible();
  await expect(page.locator(".map")).toHaveCount(2);
  const rows = page.getByRole("navigation").getByRole("listitem");
  await expect(rows.filter({ hasText: /IDC · .*%/ })).toHaveCount(5);
  await expect(page.getByText("doubtful")).toHaveCount(0);
  await rows.filter({ hasText: "idc_14306" }).click();
  await expect(app.slideName).toHaveText("idc_14306");
  await expect(page.getByText("Example.")).toBeVisible();
});

test("a bag alone shows its magnitudes, and gets the example's model only on request", async ({
  app,
  page,
}) => {
  const report = await app.open(
    [
      ["idc_14082.npy", "mine.npy"],
      ["idc_14082_coords.npy", "mine_coords.npy"],
    ],
    EXAMPLE,
  );
  expect(report.slides).toEqual([]);
  expect(report.errors[0].message).toContain("No model");
  await expect(page.getByRole("heading", { name: "Now drop a model" })).toBeVisible();
  await expect(page.getByText("Feature magnitude, percentile")).toBeVisible();
  await expect(page.getByText("idc_")).toHaveCount(0);

  await page.getByRole("button", { name: "Try the example model" }).click();
  await expect(page.locator(".verdict")).toContainText("IDC");
  await expect(page.getByText("look nothing like")).toHaveCount(0);

  const scratch = new Scratch();
  const [noise] = (await app.open(scratch.slide("noise", 50, 384), scratch.root)).slides;
  scratch.remove();
  expect(noise.warning).toContain("look nothing like");
  await expect(page.getByText("look nothing like")).toBeVisible();
});

test("a magnitude is the length of a patch's feature vector", async ({ app, page }) => {
  await app.open(["npy/one.npy"]);
  const features = new Float32Array(
    new Uint8Array(readFileSync(join(FIXTURES, "npy/one.npy")).subarray(-48)).buffer,
  );
  await expect(page.locator(".ranked .figure")).toHaveText(Math.hypot(...features).toPrecision(4));
  await expect(page.getByRole("button", { name: "Try the example model" })).toHaveCount(0);
});

test("a model that the CLI has trained gives the CLI's probabilities", async ({ app }) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  const scratch = new Scratch();
  const [model, bag] = [
    "weights/gated_attention/model.safetensors",
    join(EXAMPLE, "idc_14306.npy"),
  ];
  cli(
    scratch.root,
    "train",
    "--root",
    EXAMPLE,
    "--model_name=gated_attention",
    "--epoch_num=1",
    "--patch_emb_size=32",
  );
  const [expected] = (
    JSON.parse(cli(scratch.root, "predict", "--json", "--model", model, bag)) as Report
  ).slides;

  await app.open([model], scratch.root);
  const [actual] = (await app.open([bag], "/")).slides;
  scratch.remove();
  expect(actual.classes).toEqual(["No IDC", "IDC"]);
  expectClose(actual.probabilities ?? [], expected.probabilities ?? [NaN]);
  expectClose(actual.scores.flat(), expected.scores.flat());
});
