// What a model needs that its weights do not record.

import { expect, type Locator, type Page } from "@playwright/test";
import { test } from "./support/app";
import { fixture } from "./support/cases";

test.beforeEach(async ({ app }) => {
  await app.visit("?engine=cpu");
  await expect(app.slideName).toBeVisible();
});

function verdict(page: Page): Locator {
  return page.locator(".verdict");
}

test("a default is shown, and changing it gives PyTorch's result", async ({ app, page }) => {
  const relu = fixture("setting/relu");
  await app.open(relu.files);
  await expect(page.getByLabel("Activation")).toHaveValue("tanh");
  await expect(verdict(page)).not.toContainText(relu.topProbability);
  await page.getByLabel("Activation").selectOption("relu");
  await expect(verdict(page)).toContainText(relu.topProbability);

  await page.getByLabel("Output").selectOption("risk");
  await expect(verdict(page)).toContainText("Risk");
  await expect(page.getByLabel("Activation")).toHaveValue("relu");
});

test("a number that cannot be used is refused, and the last one stays", async ({ app, page }) => {
  const warm = fixture("setting/temperature");
  await app.run(warm);
  await page.getByLabel("Temperature").fill("0");
  await page.keyboard.press("Enter");
  await expect(app.alert).toContainText('The temperature cannot be "0"');
  await expect(page.getByLabel("Temperature")).toHaveValue("0.4");
  await expect(verdict(page)).toContainText(warm.topProbability);
});

test("CHIEF waits for its site, however many drops come between", async ({ app, page }) => {
  const chief = fixture("setting/chief");
  await app.drop(chief.files.slice(0, 1));
  await expect(app.alert).toContainText("anatomical site");
  await expect(app.alert.getByLabel("Site")).toBeVisible();
  await app.drop(chief.files.slice(1));
  await expect(app.alert).toBeHidden();
  await page.getByLabel("Site").selectOption("lung");
  await expect(verdict(page)).toContainText(chief.topProbability);
});

test("features of another encoder wait until the user insists", async ({ app, page }) => {
  const report = await app.open([
    "../model-files/format-1-clam-gelu.safetensors",
    "bag/trident.h5",
  ]);
  expect(report.slides).toEqual([]);
  await expect(app.alert).toContainText("from uni_v1 but the model was trained on resnet50");
  await page.getByRole("button", { name: "Predict anyway" }).click();
  await expect(verdict(page)).toContainText(fixture("torch/whole-clam-gelu").topProbability);
  await expect(verdict(page)).toContainText(/LUAD|LSCC/);
});
