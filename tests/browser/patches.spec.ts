// Patch classifiers in the page: the gallery, and a slide's map.

import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Locator, type Page } from "@playwright/test";
import { type App, type Named, type Report, test } from "./support/app";
import { expectClose, REFERENCE } from "./support/cases";
import { CLI, cli, run } from "./support/cli";
import { Scratch } from "./support/large";
import { boxOf } from "./support/map";
import { CLASSIFIERS, type Classified, folder, model, PATCHES } from "./support/patches";
import { needReference } from "./support/real";
import { extract, OWN, saveBag } from "./support/slides";

const SLIDE = "../slides/aperio.svs";

let scratch: Scratch;
test.beforeEach(() => (scratch = new Scratch()));
test.afterEach(() => scratch.remove());

async function classify(app: App, files: Named[], root = PATCHES): Promise<Classified> {
  const report = await app.open(files, root);
  expect(report.errors).toEqual([]);
  return report.classified as Classified;
}

const probabilities = ({ patches }: Classified): number[] =>
  patches.flatMap((patch) => patch.probabilities);

const tiles = (page: Page): Locator => page.locator(".patch-tile");

/** Each tile's number, which is its file's name. */
const numbers = (all: Locator): Promise<number[]> =>
  all.evaluateAll((all) =>
    all.map((one) => Number(/(\d)\.png/.exec(one.getAttribute("title") ?? "")?.[1])),
  );

function pixels(canvas: Locator): Promise<number[]> {
  return canvas.evaluate((own: HTMLCanvasElement) => [
    ...(own.getContext("2d")?.getImageData(0, 0, own.width, own.height).data ?? []),
  ]);
}

async function download(page: Page): Promise<string> {
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "Save as CSV" }).click();
  return readFileSync(await (await saving).path(), "utf8");
}

for (const engine of ["cpu", "webgpu"]) {
  test(`each architecture gives PyTorch's probabilities on ${engine}`, async ({ app }) => {
    await app.visit(`?engine=${engine}`);
    // A software adapter takes long over each one's shaders; the command line's tests have more.
    for (const one of engine === "cpu" ? CLASSIFIERS : CLASSIFIERS.slice(0, 1)) {
      const patches = one.patches === "large" ? ["large/0.png", "large/0.png"] : folder("folders");
      const report = await classify(app, [model(one.name), ...patches]);
      expect(report.engine).toBe(engine);
      const expected = one.probabilities.flat();
      expectClose(probabilities(report).slice(0, expected.length), expected);
    }
  });
}

test("every layout gives the same, and labels may come later", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  await app.open([model("compact")], PATCHES);
  await expect(page.getByText("Drop patches to classify them")).toBeVisible();
  for (const files of [["folders.zip"], folder("kaggle"), folder("pcam"), ["gzip.h5"]]) {
    const report = await classify(app, files);
    expectClose(probabilities(report), CLASSIFIERS[0].probabilities.flat());
    await expect(page.locator(".patch-tile.wrong")).toHaveCount(3);
  }
  await classify(app, ["pcam/split_valid_x.h5"]);
  await expect(page.locator(".score")).toHaveCount(0);
  await classify(app, ["pcam/split_valid_y.h5"]);
  await expect(page.locator(".score")).toContainText("Accuracy50.0%");
});

test("the gallery is sorted, marks mistakes and shows Grad-CAM", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  await classify(app, [model("compact"), ...folder("folders")]);
  const { probabilities: expected, heats } = CLASSIFIERS[0];
  const order = [0, 1, 2, 3, 4, 5].sort((a, b) => expected[b][1] - expected[a][1]);
  expect(await numbers(tiles(page))).toEqual(order);
  await page.getByLabel("Order").selectOption("Likeliest normal first");
  await expect.poll(() => numbers(tiles(page))).toEqual(order.toReversed());
  await page.getByLabel("Only mistakes").check();
  await expect(tiles(page)).toHaveText(Array.from({ length: 3 }, () => /normal.*is tumour/));
  await page.getByLabel("Only mistakes").uncheck();

  await tiles(page).and(page.getByTitle("normal/0.png")).click();
  await expect(page.getByLabel("Selected patch")).toContainText("the prediction agrees");
  await expect(page.locator("canvas[aria-busy=true]")).toHaveCount(0);
  const pair = page.locator(".pair canvas");
  const [plain, heated] = [await pixels(pair.first()), await pixels(pair.last())];
  // The colours get greener with the heat. Each corner has that of one of the four cells.
  const corners = [0, 47, 47 * 48, 48 * 48 - 1].map((pixel) => 4 * pixel + 1);
  const greens = corners.map((at) => heated[at] - 0.45 * plain[at]);
  expect(greens.indexOf(Math.max(...greens))).toBe(heats[0].indexOf(1));
  await page.getByLabel("Grad-CAM", { exact: true }).check();
  const tile = page.getByTitle("normal/0.png").locator("canvas");
  await expect.poll(() => pixels(tile)).toEqual(heated);

  const rows = (await download(page)).trim().split("\n").slice(1);
  expectClose(
    rows.map((row) => Number(row.split(",").at(-1))),
    expected.map(([, tumour]) => tumour),
  );
});

test("a patch or a classifier that cannot be used is named", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  const odd: Named = ["large/0.png", "folders/tumour/wide.png"];
  const report = await classify(app, [model("cnn"), ...folder("folders"), odd]);
  expect([report.patches.length, report.errors.length]).toEqual([6, 1]);
  await expect(app.alert).toContainText("wide.png");
  await page.getByRole("button", { name: "Use the built-in classifier" }).click();
  await expect(page.getByLabel("Classifier")).toContainText("lymph nodes");
  await expect(app.alert).toContainText("where 96 × 96 is needed");
  await expect(tiles(page)).toHaveCount(0);
});

test("the built-in model scores the real patches as the command line does", async ({
  app,
  page,
}) => {
  needReference();
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  const root = join(REFERENCE ?? "", "pcam/formats");
  await app.visit("?engine=cpu");
  await app.map.waitFor();
  expect(app.host.requests.join()).not.toContain("pcam");
  const files = readdirSync(root).filter((name) => name.endsWith(".h5"));
  const native = JSON.parse(cli(root, "patch", "predict", ...files, "--json")) as Classified;
  expectClose(probabilities(await classify(app, files, root)), probabilities(native));
  await expect(page.getByLabel("Classifier")).toContainText("lymph nodes");
});

test("a long run can be cancelled and resumed", async ({ app, page }) => {
  await app.visit("?engine=cpu&workers=1");
  const many = Array.from({ length: 1500 }, (_, i): Named => ["large/0.png", `many/${i}.png`]);
  const opening = app.open([model("inception"), ...many], PATCHES);
  await tiles(page).first().waitFor();
  await page.getByRole("button", { name: "Cancel" }).click();
  expect((await opening).classified).toBeUndefined();
  await page.getByRole("button", { name: "Resume" }).click();
  expect((await download(page)).trim().split("\n")).toHaveLength(1501);
});

test("a slide gets the command line's map, which stays beside its attention", async ({
  app,
  page,
}) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  await app.visit("?engine=cpu");
  const [own] = (await classify(app, [model("compact"), [SLIDE, "aperio.svs"]])).slides;
  const args = ["patch", "predict", SLIDE, "-m", model("compact"), "--json", "--out", scratch.root];
  const [native] = (JSON.parse(cli(PATCHES, ...args)) as Classified).slides;
  expect([own.coords, own.patch_size]).toEqual([native.coords, native.patch_size]);
  expectClose(own.probabilities.flat(), native.probabilities.flat());
  await expect(page.locator(".legend")).toContainText("Probability of tumour");
  await expect(page.locator(".tumour-map")).toContainText("Trained on synthetic patches");
  expect((await download(page)).trim().split("\n")).toHaveLength(own.coords.length + 1);

  await app.choose("Quick");
  await expect(page.locator(".extent")).toContainText("48 µm wide");
  await page.getByRole("button", { name: "Use the built-in encoder" }).click();
  await expect(page.getByLabel("Side in pixels")).toHaveValue("96");
  await extract(app);
  await expect(page.locator(".pane")).toHaveCount(2);
  await expect(page.locator(".classified .extent")).toContainText("48 µm wide");
  await expect(page.locator(".tissue")).toHaveCount(2);
  const [first, second] = await page.locator(".tissue").all();
  await page.getByRole("button", { name: "Zoom in" }).click();
  await app.settled();
  expect((await boxOf(second)).width).toBeCloseTo((await boxOf(first)).width, 0);
  await page.getByLabel("Tumour map").uncheck();
  await expect(page.locator(".pane")).toHaveCount(1);
});

test("slide to bag to trained model to map needs no other file", async ({ app, page }) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  const slides = ["aperio.svs", "aperio-33005.svs"].map((name) => join(OWN, "slides", name));
  const copies = ["a.svs", "b.svs"].map((name, i) => {
    copyFileSync(slides[i], join(scratch.root, name));
    return name;
  });
  cli(scratch.root, "extract", ...slides, ...copies, "--encoder=pcam", "--out=bags");
  writeFileSync(
    join(scratch.root, "bags/labels.csv"),
    "slide_id,label,split\naperio,0,train\na,0,train\naperio-33005,1,train\nb,1,train\n",
  );
  cli(scratch.root, "train", "--root=bags", "--epochs=1");
  const trained = join(scratch.root, "weights/attention/model.safetensors");

  await app.visit("?engine=cpu");
  const files = [slides[0], trained].map((path): Named => [path, path.split("/").at(-1) ?? ""]);
  const report = await app.open(files, "/");
  const native = JSON.parse(
    cli(scratch.root, "predict", "-m", trained, "bags/h5_files/aperio.h5", "--json"),
  ) as Report;
  expectClose(report.slides[0].scores[0], native.slides[0].scores[0]);
  await saveBag(page, scratch);
  expect(run(scratch.root, "info", "h5_files/aperio.h5")).toContain("pcam");
});
