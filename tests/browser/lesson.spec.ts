// The lesson, from its first step to its last, and as a lecturer shows it.

import { expect, type Page } from "@playwright/test";
import { test } from "./support/app";
import { boxOf } from "./support/map";
import { asksBeforeLeaving, button, finished } from "./support/training";

/** The numbers within the step's sentences, once all are known. */
async function figures(page: Page): Promise<number[]> {
  const computed = page.locator(".computed");
  await expect(computed.filter({ hasText: "…" })).toHaveCount(0, { timeout: 120_000 });
  await page.waitForTimeout(400);
  return (await computed.allInnerTexts()).map((text) => parseFloat(text.replace(/[,<>]/g, "")));
}

/** The number of pixels in the lines over the tissue. */
const outlined = (page: Page): Promise<number> =>
  page.locator(".annotations .detail").evaluate((canvas: HTMLCanvasElement) => {
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data;
    return pixels?.filter((value, index) => index % 4 === 3 && value > 0).length ?? 0;
  });

async function next(page: Page, title: string): Promise<void> {
  await button(page, "Next").click();
  await expect(page.locator(".lesson h2")).toContainText(title);
}

/** The numbers at one stage of a patch's way through the model. */
async function stage(page: Page, name: string): Promise<number[]> {
  const texts = page.getByRole("listitem", { name }).locator(".cells span, .result");
  return ((await texts.allInnerTexts()).join(" ").match(/-?[\d.]+(e-?\d+)?/g) ?? []).map(Number);
}

test("every step shows what it says", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  await app.choose("Learn");
  await expect(page.locator(".lesson h2")).toHaveText("A slide is a bag of patches");
  const [patches] = await figures(page);
  await app.settled();
  await app.map.click();
  await expect(page.locator(".features dd")).toHaveCount(16);

  await next(page, "Only the slide has a label");
  const [learnt, labels, tumour] = await figures(page);
  expect([labels, learnt > 200 * labels, tumour > 0 && tumour < 0.02 * patches]).toEqual([
    60,
    true,
    true,
  ]);
  await app.settled();
  const grid = await outlined(page);
  await page.getByLabel("Reveal the tumour").check();
  await expect.poll(() => outlined(page)).toBeLessThan(grid / 3);
  expect(await outlined(page)).toBeGreaterThan(100);

  await next(page, "The mean");
  const [evenShare, meanAuc] = await figures(page);
  expect(evenShare).toBeCloseTo((100 * tumour) / patches, 1);

  await next(page, "Attention learns");
  const [share, auc] = await figures(page);
  expect([share > 30, auc >= meanAuc + 0.15]).toEqual([true, true]);
  await expect(page.locator(".runs tbody tr")).toHaveText([/Gated/, /Mean/]);

  await next(page, "What attention computes");
  await expect(page.locator(".patch-heading")).toContainText("tumour");
  const names = ["Features", "Embedding", "Tanh", "Gate", "Score", "Softmax", "Pooling"];
  const stages = await Promise.all(names.map((name) => stage(page, name)));
  expect(stages.map(({ length }) => length)).toEqual([16, 32, 16, 16, 1, 3, 32]);
  const [[score], [own, all, percent]] = stages.slice(4);
  expect([own / Math.exp(score), (100 * own) / all / percent]).toEqual([
    expect.closeTo(1, 1),
    expect.closeTo(1, 1),
  ]);
  for (let press = 0; press < 30; press++) await page.keyboard.press("j");
  await expect.poll(async () => (await stage(page, "Score"))[0]).toBeLessThan(score - 1);
  expect(await stage(page, "Embedding")).not.toEqual(stages[1]);
  expect(await stage(page, "Pooling")).toEqual(stages[6]);

  await next(page, "not tumour probability");
  const [, probability, times] = await figures(page);
  await expect(page.locator(".lesson")).toContainText("labelled Normal");
  expect([probability < 50, times >= 2]).toEqual([true, true]);
  await app.choose("Tumour probability");
  await expect(page.locator(".legend-title")).toContainText("Probability of Tumour");

  await next(page, "shortcut");
  const [found, onMark, onTumour, foundUnmarked] = await figures(page);
  expect([found, onMark > 3 * onTumour, foundUnmarked <= 4]).toEqual([20, true, true]);
  await page.getByLabel("Take the mark out of the bag").check();
  const without = await page.locator(".readout strong").first().innerText();
  expect(parseFloat(without.replace("<", ""))).toBeLessThan(50);
  expect(await asksBeforeLeaving(page)).toBe(false);

  await next(page, "Your turn");
  await expect(button(page, "Next")).toBeDisabled();
  await button(page, "Open the training screen").click();
  await expect(page.getByLabel("Wrong labels")).toBeVisible();
  await app.choose("Slide");
  await expect(app.slideName).toHaveText("idc_14082");
  await expect(page.locator(".legend-title").last()).toContainText("percentile");
});

test("a link repeats a demonstration, and what is out of range is as usual", async ({
  app,
  page,
}) => {
  const shown: number[][] = [];
  for (const hash of [
    "seed=3&slides=12",
    "slides=12&seed=3&tumour=7&rate=-1&watch=999",
    "seed=4&slides=12",
  ]) {
    await page.goto("about:blank");
    await app.visit(`?engine=cpu#view=learn&step=4&${hash}`);
    await finished(page);
    shown.push(await figures(page));
  }
  expect(shown[1]).toEqual(shown[0]);
  expect(shown[2]).not.toEqual(shown[0]);
  await page.keyboard.press("PageDown");
  await expect(page).toHaveURL(/#view=learn&step=5&slides=12&seed=4$/);
});

test("presenting has larger type and fewer controls", async ({ app, page }) => {
  await app.visit("?engine=cpu#view=learn&step=4&slides=4");
  await app.map.waitFor();
  const before = await boxOf(page.locator(".steps"));
  await button(page, "Present").click();
  await expect(page).toHaveURL(/present=true/);
  expect((await boxOf(page.locator(".steps"))).height).toBeGreaterThan(1.25 * before.height);
  for (const control of ["Open files", "Lasso", "Display"])
    await expect(page.getByText(control, { exact: true })).toBeHidden();
});

test("it runs in a frame of another site", async ({ app, page }) => {
  const lesson = `${app.host.url}?engine=cpu#view=learn&step=4&slides=4&present=true`;
  app.host.edits.set(
    "example/CREDITS.txt",
    () => `<iframe src="${lesson}" width="1000" height="640"></iframe>`,
  );
  app.host.types[".txt"] = "text/html";
  await page.goto(`${app.host.url.replace("127.0.0.1", "localhost")}example/CREDITS.txt`);
  const frame = page.frameLocator("iframe");
  await expect(frame.locator(".transport .state")).toContainText("Finished");
  await expect(frame.locator("img.tissue")).toBeVisible();
});

test("a link is followed though the page rewrites its address at that moment", async ({
  app,
  page,
}) => {
  await app.visit("?engine=cpu#view=learn&slides=4");
  await page.getByRole("heading", { name: "A slide is a bag of patches" }).waitFor();
  await page.evaluate(() => {
    const before = location.href;
    location.hash = "view=learn&slides=4&step=2";
    history.replaceState(null, "", before);
  });
  await expect(page.getByRole("heading", { name: "Only the slide has a label" })).toBeVisible();
  await expect(page).toHaveURL(/step=2/);
});
