// From a slide to a bag and its map, in the page.

import { readFileSync, truncateSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "@playwright/test";
import { type App, type Named, type Report, test } from "./support/app";
import { REFERENCE } from "./support/cases";
import { CLI, cli } from "./support/cli";
import { Scratch } from "./support/large";
import { needReference } from "./support/real";
import {
  encoderFiles,
  error,
  extract,
  floats,
  hugeSlide,
  OWN,
  published,
  saveBag,
  sharp,
} from "./support/slides";

const RESNET = encoderFiles(OWN, "encoders/resnet-basic");
const MODEL = "encoders/mil.safetensors";

let scratch: Scratch;
test.beforeEach(() => (scratch = new Scratch()));
test.afterEach(() => scratch.remove());

/** Drops files from anywhere in one go. */
function open(app: App, files: [path: string, name: string][]): Promise<Report> {
  return app.open(files, "/");
}

const from = (root: string, files: Named[]): [string, string][] =>
  files.map((file) =>
    typeof file === "string" ? [join(root, file), basename(file)] : [join(root, file[0]), file[1]],
  );

test("the CMU slide, DINOv2 and a model give the command line's map", async ({ app, page }) => {
  needReference();
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  const slide = join(REFERENCE ?? "", "slides/cmu-1-small-region.svs");
  const model = join(OWN, "../../www/example/idc_model.safetensors");
  const folder = published("facebook/dinov2-small", scratch);
  await app.visit("?engine=cpu");
  const opening = open(app, [
    ...from("/", [slide, model]),
    ...from(folder, encoderFiles(folder, ".", "dinov2-small")),
  ]);
  await expect(page.locator(".legend")).toContainText("among the patches so far");
  const report = await opening;
  expect(report).toMatchObject({ errors: [], unpaired: [] });
  await expect(page.locator(".legend")).toContainText("percentile in this slide");
  await sharp(app);

  cli(scratch.root, "extract", slide, "--encoder=facebook/dinov2-small", "--out=bags");
  const native = JSON.parse(cli(scratch.root, "predict", "-m", model, "bags", "--json")) as Report;
  expect(report.slides[0].coords).toEqual(native.slides[0].coords);
  expect(error(report.slides[0].scores[0], native.slides[0].scores[0])).toBeLessThan(1e-3);
});

// The model, the image and its side, the settings, and the embedding that its own library gave.
const CASES = [
  [
    "own",
    "resnet-bottleneck",
    "patch",
    64,
    "published",
    "layer3",
    "resnet-bottleneck_published_layer3",
  ],
  [
    "own",
    "dinov2-registers",
    "patch",
    64,
    "none",
    "class-mean",
    "dinov2-registers_none_class-mean",
  ],
  ["reference", "tiny-uni", "he_256", 256, "none", "class", "tiny_uni_256"],
  ["reference", "tiny-uni2", "he_224", 224, "none", "class-mean", "tiny_uni2_224_cls_mean"],
  ["reference", "timm/resnet18.a1_in1k", "he_256", 256, "published", "layer4", "resnet18_256_timm"],
] as const;

for (const [suite, model, image, side, fit, embedding, expected] of CASES) {
  // A software adapter takes a minute over a published encoder; the command line's tests have one.
  for (const engine of model.includes("/") ? ["cpu"] : ["cpu", "webgpu"]) {
    test(`${expected} matches on ${engine}, in a bag that the command line takes for its own`, async ({
      app,
      page,
    }) => {
      if (suite === "reference") needReference();
      test.skip(!CLI, "MILSCOPE_CLI is not set");
      const root = join(suite === "own" ? OWN : (REFERENCE ?? ""), "encoders");
      const folder = model.includes("/") ? published(model, scratch) : join(root, model);
      const picture = join(root, `${image}.png`);
      await app.visit(`?engine=${engine}`);
      await open(app, [...from("/", [picture]), ...from(folder, encoderFiles(folder, ".", model))]);
      await app.enter("Slide's µm per pixel", "0.5");
      await app.enter("Side in pixels", String(side));
      await page.locator(".field", { hasText: "Fit" }).locator("select").selectOption(fit);
      await page
        .locator(".field", { hasText: "Embedding" })
        .locator("select")
        .selectOption(embedding);
      await extract(app);
      await expect(page.locator(".made")).toContainText(engine === "cpu" ? "on CPU" : "on WebGPU");
      await saveBag(page, scratch);

      const options = [`--patch-size=${side}`, `--fit=${fit}`, `--embedding=${embedding}`];
      const again = ["extract", picture, "--encoder", folder, "--slide-mpp=0.5", ...options];
      expect(cli(scratch.root, ...again, "--out=.", "--also=torchmil")).toContain("done already");
      const actual = floats(join(scratch.root, `torchmil/features/${image}.npy`));
      const off = error(actual, floats(join(root, `embeddings/${expected}.npy`)));
      console.log(`off by ${off.toExponential(1)}`);
      expect(off).toBeLessThan(1e-4);
    });
  }
}

test("the patches are previewed, and a missing resolution is asked for", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  const report = await app.open([["slides/strips.tif", "strips.tif"], ...RESNET, MODEL], OWN);
  expect(report.errors[0].message).toContain("does not state one size for its pixels");
  await expect(page.getByRole("button", { name: "Extract features" })).toBeDisabled();
  await expect(app.map.locator(".scale-bar")).toBeHidden();

  await app.enter("Slide's µm per pixel", "0.5");
  await app.enter("Side in pixels", "32");
  await page.getByLabel("Least tissue").fill("0");
  await expect(page.locator(".extracting .count")).toHaveText("12 patches, each 16 µm wide");
  await expect(app.map.locator(".grid .detail")).toBeVisible();
  await app.enter("Patches' µm per pixel", "0.25");
  await expect(page.locator(".extracting .caution")).toContainText("lacks the detail");
  await app.enter("Patches' µm per pixel", "0.5");
  await extract(app);
  await expect(page.locator(".summary")).toContainText("12 patches of 32 px");
});

test("a run shows the time left, and can be cancelled and resumed", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  await hugeSlide(page, join(scratch.root, "large.tif"), 20_480);
  const opening = open(app, [
    ...from(scratch.root, ["large.tif"]),
    ...from(OWN, [...RESNET, MODEL]),
  ]);
  const pace = page.locator(".pace");
  await expect(pace).toContainText(/of 1,600 patches · \d+ s left/);
  await page.getByRole("button", { name: "Cancel" }).click();
  expect((await opening).slides).toEqual([]);
  const done = await pace.innerText();
  await page.waitForTimeout(500);
  await expect(pace).toHaveText(done);

  await page.getByRole("button", { name: "Resume" }).click();
  await expect(page.locator(".summary")).toContainText("1,600 patches of 512 px", {
    timeout: 90_000,
  });
  const asking = page.waitForEvent("dialog");
  await page.close({ runBeforeUnload: true });
  await (await asking).dismiss();
});

test("each slide of a folder stays listed, and closing one ends its run", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  await hugeSlide(page, join(scratch.root, "large.tif"), 20_480);
  await open(app, [
    [join(OWN, "slides/aperio.svs"), "scans/image_1.svs"],
    [join(scratch.root, "large.tif"), "scans/large.tif"],
    ...from(OWN, RESNET),
  ]);
  await extract(app);
  await expect(app.slideName).toHaveText("image_1");
  await sharp(app);

  const idle = page.workers().length;
  await page.getByRole("button", { name: /^large\.tif/ }).click();
  await page.getByRole("button", { name: "Extract features" }).click();
  await expect(page.locator(".pace")).toContainText(/[1-9]\d* of 1,600/);
  await page.getByRole("button", { name: "Close large.tif" }).click();
  await expect(app.slideName).toHaveText("image_1");
  await expect.poll(() => page.workers().length, { timeout: 4000 }).toBeLessThanOrEqual(idle);
});

test("a damaged tile is named, and gives no bag", async ({ app, page }) => {
  await app.visit("?engine=cpu");
  scratch.write("a.svs", readFileSync(join(OWN, "slides/aperio.svs")).fill(0, 60_000, 75_000));
  await hugeSlide(page, join(scratch.root, "b.tif"), 20_480, 83);
  for (const [slide, cause] of [
    ["a.svs", "The tile at (720, 240) of level 0 is damaged (it is cut short)"],
    ["b.tif", "The tile at (768, 256) of level 0 is damaged (it is missing)"],
  ]) {
    const files = [...from(scratch.root, [slide]), ...from(OWN, [...RESNET, MODEL])];
    const report = await open(app, files);
    expect([report.slides, report.errors[0].message]).toEqual([[], expect.stringContaining(cause)]);
    await expect(app.alert).toContainText(cause);
  }
  await expect(page.getByRole("button", { name: "Save bag" })).toBeHidden();
});

test("an encoder is asked about, and kept for the next visit until it is forgotten", async ({
  app,
  page,
}) => {
  const slide: Named = ["slides/aperio.svs", "a.svs"];
  const keep = page.getByLabel("Keep it in this browser");
  await app.visit("?engine=cpu");
  await app.open(
    [slide, ["encoders/resnet-basic/model.safetensors", "mine 100%.safetensors"]],
    OWN,
  );
  await expect(page.locator(".extracting .caution")).toContainText("standardised");
  await app.open([["encoders/resnet-basic/config.json", "config.json"]], OWN);
  await expect(page.locator(".extracting")).toContainText("24 features from 48 px");
  await keep.check();
  await expect(page.getByText("Kept on this device")).toBeVisible();

  await page.reload();
  await page.waitForFunction(() => "milscope" in window);
  expect((await app.open([slide, MODEL], OWN)).slides).toHaveLength(1);
  await expect(page.locator(".library")).toContainText("mine 100%");
  await app.open([["slides/bigtiff.tif", "b.tif"]], OWN);
  await expect(page.locator(".extracting")).toContainText("mine 100%");
  await keep.uncheck();
  await expect.poll(() => page.evaluate(() => caches.keys())).toEqual([]);
});

test("an encoder that is too large is refused unread, with the command to use", async ({ app }) => {
  // UNI2-h's sizes, with nothing in them.
  const shapes = {
    "patch_embed.proj.weight": [1536, 3, 14, 14],
    pos_embed: [1, 257, 1536],
    "blocks.0.rest": [340e6],
    "blocks.1.rest": [340e6],
  };
  let end = 0;
  const table = JSON.stringify(
    Object.fromEntries(
      Object.entries(shapes).map(([name, shape]) => [
        name,
        { dtype: "U8", shape, data_offsets: [end, (end += shape.reduce((a, b) => a * b))] },
      ]),
    ),
  );
  const length = Buffer.from(BigUint64Array.of(BigInt(table.length)).buffer);
  scratch.write("giant.safetensors", Buffer.concat([length, Buffer.from(table)]));
  truncateSync(join(scratch.root, "giant.safetensors"), 8 + table.length + end);
  scratch.write("config.json", '{"architecture": "vit_giant_patch14_224"}');
  await app.visit("?engine=cpu");
  await app.open([["slides/aperio.svs", "a b.svs"]], OWN);
  await app.open(["giant.safetensors", "config.json"], scratch.root, { normalisation: "imagenet" });
  await expect(app.alert).toContainText(
    "milscope extract SLIDE --encoder giant.safetensors --normalisation imagenet --out bags",
  );
  expect(await app.wasmMemory()).toBeLessThan(100e6);
});
