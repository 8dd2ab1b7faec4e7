// Times training in the page. It asserts nothing about time.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { test } from "../browser/support/app";
import { cli } from "../browser/support/cli";
import { SITE } from "../browser/support/host";
import { Scratch } from "../browser/support/large";
import { Line } from "../browser/support/line";
import { button, finished, state } from "../browser/support/training";
import { frameTimes } from "./support/frames";

/** The seconds from navigation until a trained model's attention ranks the tumour first. */
async function untilFound(page: Page): Promise<number> {
  const found = await page.waitForFunction(() => {
    const text = (selector: string): string => document.querySelector(selector)?.textContent ?? "";
    // By the second epoch's end, the map is of a trained model.
    const isTrained = /Epoch ([2-9]|\d\d) |Finished/.test(text(".transport .state"));
    return isTrained && Number(text(".attention-auc")) >= 0.9 && performance.now() / 1000;
  });
  return Number(await found.jsonValue());
}

for (const seed of [1, 2, 3, 4, 5]) {
  test(`a first visit's default run, from seed ${seed}`, async ({ app, page }) => {
    app.host.line = new Line(20e6, 20);
    await app.visit(`#view=train&seed=${seed}`);
    await button(page, "Start").click();
    const found = await untilFound(page);
    await expect(state(page)).toContainText("Finished");
    const over = await page.evaluate(() => performance.now() / 1000);
    console.log(`| found after ${found.toFixed(1)} s | over after ${over.toFixed(1)} s |`);
  });
}

test("frames during the default run", async ({ app, page }) => {
  await app.visit("#view=train");
  await expect(page.locator("img.tissue").last()).toBeVisible();
  await app.settled();
  const run = (): Promise<void> =>
    button(page, "Start")
      .click()
      .then(() => finished(page));
  console.log(await frameTimes(page, run));
});

test("the IDC cohort in the page and in the CLI", async ({ app, page }) => {
  await app.visit("#view=train&data=idc");
  await expect(state(page)).toHaveText("Not trained yet");
  let start = performance.now();
  await button(page, "Start").click();
  await finished(page);
  const [own, result] = [
    performance.now() - start,
    await page.locator(".runs td").last().innerText(),
  ];
  console.log(
    `| page | ${(own / 1000).toFixed(1)} s | ${await state(page).innerText()} | test AUC ${result} |`,
  );

  const scratch = new Scratch();
  execFileSync("python3", ["-m", "zipfile", "-e", join(SITE, "cohorts/idc.zip"), scratch.root]);
  const options = ["--root=idc", "--model-name=gated_attention"];
  start = performance.now();
  const kept = cli(scratch.root, "train", ...options).trim();
  const seconds = (performance.now() - start) / 1000;
  const { auc } = JSON.parse(cli(scratch.root, "evaluate", ...options, "--json")) as {
    auc: number;
  };
  console.log(`| CLI | ${seconds.toFixed(1)} s | ${kept} | test AUC ${auc.toFixed(2)} |`);
  scratch.remove();
});
