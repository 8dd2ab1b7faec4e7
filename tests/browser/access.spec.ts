// Every screen for everyone: axe-core's rules, the keyboard alone, and small and large windows.

import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { type App, test } from "./support/app";
import { fixture } from "./support/cases";
import { filesIn } from "./support/ihc";
import { boxOf } from "./support/map";
import { model, PATCHES } from "./support/patches";
import { encoderFiles, OWN } from "./support/slides";
import { button, finished } from "./support/training";

/** Opens a slide that has everything, then shows each state of the page in turn. */
async function tour(app: App, check: (state: string) => Promise<void>): Promise<void> {
  const { page } = app;
  const show = async (state: string, act: () => Promise<unknown>): Promise<void> => {
    await act();
    await app.settled();
    await test.step(state, () => check(state));
  };
  await show("the example", () => app.visit("?engine=cpu").then(() => app.map.waitFor()));
  await show("the cohort", () => app.choose("Cohort").then(() => page.getByText("AUC").waitFor()));
  await show("a notice", () => app.open(["bad/nan.npy"]));
  await show("a ranking", () => app.run(fixture("npy/no-coords")));
  await show("a full slide", async () => {
    const extras = [
      "../inspection/slide.png",
      "../inspection/slide.xml",
      "../saved-work/format-1.milscope.json",
    ];
    await app.open([["family/clam-sb.safetensors", "second.safetensors"]]);
    await app.open([...fixture("npy/labelled").files, ...extras]);
    await page.getByText("Name the classes").click();
    await page.locator("img.tissue").waitFor();
    for (const key of "jxa") await page.keyboard.press(key);
  });
  for (const tab of ["What if", "Similar", "Compare", "Notes"])
    await show(tab, () => app.choose(tab));
  await show("display", () => app.display());
  await show("export", () => page.getByText("Export", { exact: true }).click());
  await show("help", () => page.keyboard.press("?"));
  await page.getByRole("dialog").getByRole("button", { name: "Close" }).click();
  await show("a slide without a bag", async () => {
    await app.open(
      [["slides/aperio.svs", "a.svs"], ...encoderFiles(OWN, "encoders/vit-head")],
      OWN,
    );
    await page.locator(".extracting .count").waitFor();
  });
  await show("a tumour map", async () => {
    await app.open([model("compact")], PATCHES);
    await page.locator(".extent").waitFor();
  });
  await show("patches", async () => {
    await app.open(["folders.zip"], PATCHES);
    await page.locator(".patch-tile").first().click();
  });
  await show("IHC", async () => {
    const files = ["picture.png", ...filesIn(join(OWN, "deepliif"), "models/published")];
    await app.open(files, join(OWN, "deepliif"), { magnification: "40x" });
    await page.getByLabel("Find the hot spot").check();
  });
  await show("training", async () => {
    await page.evaluate(() => (location.hash = "view=train&slides=4"));
    await button(page, "Start").click();
    await finished(page);
  });
  for (const step of [1, 4, 5]) {
    await show(`step ${step} of the lesson`, async () => {
      await page.evaluate((step) => (location.hash = `view=learn&slides=4&step=${step}`), step);
      if (step === 1) await page.getByText("Click a patch").waitFor();
      else await page.getByText(step === 4 ? "Finished" : "Softmax").waitFor();
    });
  }
}

for (const colorScheme of ["light", "dark"] as const) {
  for (const [width, height] of [
    [390, 844],
    [2560, 1440],
  ]) {
    test.describe(() => {
      test.use({ colorScheme, viewport: { width, height } });

      test(`axe finds nothing and the layout holds at ${width} px, ${colorScheme}`, async ({
        app,
        page,
      }) => {
        await tour(app, async () => {
          const { violations } = await new AxeBuilder({ page }).analyze();
          expect(
            violations.map(({ id, nodes }) => `${id}: ${nodes.map((node) => node.html).join()}`),
          ).toEqual([]);
          expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
          for (const part of await page
            .locator(".map, .sheet, dialog, .segmented, .readout")
            .filter({ visible: true })
            .all()) {
            const box = await boxOf(part);
            expect([box.x >= 0, box.x + box.width <= width, box.width > 30]).toEqual([
              true,
              true,
              true,
            ]);
          }
        });
      });
    });
  }
}

/** The controls on screen that Tab never comes to. Of a group of radio buttons, one is enough. */
async function unreachable(page: Page): Promise<string[]> {
  const controls = await page.evaluateHandle(() => {
    const all = (document.querySelector("dialog[open]") ?? document).querySelectorAll<HTMLElement>(
      "a, button:enabled, input, select, textarea, summary, .map",
    );
    const left = new Set(
      [...all].filter(
        (one) =>
          one.checkVisibility({ visibilityProperty: true }) &&
          !one.matches("[type=radio]:not(:checked)"),
      ),
    );
    for (const one of left) one.addEventListener("focus", () => left.delete(one), { once: true });
    left.delete(document.activeElement as HTMLElement);
    return left;
  });
  const count = await controls.evaluate((left) => left.size);
  for (let press = 0; press < count + 8; press++) await page.keyboard.press("Tab");
  return controls.evaluate((left) => [...left].map((one) => one.outerHTML));
}

test("Tab comes to every control", async ({ app, page }) => {
  await tour(app, async () => expect(await unreachable(page)).toEqual([]));
});

test("a region can be drawn, and help found, with keys alone", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  await app.run(fixture("npy/labelled"));
  await app.map.focus();
  await page.keyboard.press("Enter");
  await expect(app.patch).toBeVisible();
  for (const key of ["b", "Enter", "ArrowLeft"]) await page.keyboard.press(key);
  const first = await page.getByText("The region is").innerText();
  await app.settled();
  await page.keyboard.press("Enter");
  await expect(page.getByText("The region is")).not.toHaveText(first);
  await page.keyboard.press("Delete");
  await expect(page.locator(".readout")).toBeHidden();

  await page.keyboard.press("?");
  await expect(page.getByRole("dialog")).toContainText("Move, brush, lasso");
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
});
