// Whole-slide images, alone and under a map.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Locator } from "@playwright/test";
import { test } from "./support/app";
import { CLI, cli, run } from "./support/cli";
import { Scratch } from "./support/large";
import { boxOf, dragThrough, placer, ranking } from "./support/map";
import { hugeSlide, OWN, sharp } from "./support/slides";

let scratch: Scratch;
test.beforeEach(async ({ app }) => {
  scratch = new Scratch();
  await app.visit("?engine=cpu");
});
test.afterEach(() => scratch.remove());

/** The largest difference between the pixels of an image in the page and those of a PNG. */
function differenceFrom(image: Locator, png: string): Promise<number> {
  return image.evaluate(
    async (image: HTMLImageElement, bytes) => {
      await image.decode();
      const other = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
      if (other.width !== image.naturalWidth) return Infinity;
      const [a, b] = [image, other].map((source) => {
        const context = new OffscreenCanvas(other.width, other.height).getContext("2d");
        context?.drawImage(source, 0, 0);
        return (
          context?.getImageData(0, 0, other.width, other.height).data ?? new Uint8ClampedArray()
        );
      });
      return a.reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0);
    },
    [...readFileSync(png)],
  );
}

test("each layout is drawn as the command line reads it", async ({ app }) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  const names = ["aperio.svs", "aperio-33003.svs", "philips.tif", "subifd.ome.tif", "rgba.tif"];
  for (const name of names) {
    await app.open([[`slides/${name}`, name]], OWN);
    await expect(app.slideName).toHaveText(name);
    run(scratch.root, "crop", join(OWN, "slides", name), "--out=all.png");
    const overview = app.map.locator("img.tissue");
    expect(await differenceFrom(overview, join(scratch.root, "all.png"))).toBeLessThan(4);
  }
  await expect(app.alert).toBeHidden();
});

test("a slide lines up with its bag, with true thumbnails and a scale", async ({ app, page }) => {
  test.skip(!CLI, "MILSCOPE_CLI is not set");
  const image = join(OWN, "slides/aperio.svs");
  const encoder = ["--encoder", join(OWN, "encoders/resnet-basic"), "--patch-size=64"];
  cli(scratch.root, "extract", image, ...encoder, "--out=.", "--also=torchmil");
  scratch.write("aperio.svs", readFileSync(image));
  scratch.write("mil.safetensors", readFileSync(join(OWN, "encoders/mil.safetensors")));
  // These files say nothing of the slide's size or resolution.
  const bag = ["features", "coords"].map((part) => `torchmil/${part}/aperio.npy`);
  const [slide] = (await app.open([...bag, "aperio.svs", "mil.safetensors"], scratch.root)).slides;
  await sharp(app);

  const [place, box] = [await placer(app, slide), await boxOf(app.map.locator("img.tissue"))];
  const corners = [...place(0, 0), ...place(1000, 760)];
  [box.x, box.y, box.x + box.width, box.y + box.height].forEach((at, i) =>
    expect(Math.abs(at - corners[i])).toBeLessThan(1.5),
  );
  const bar = app.map.locator(".scale-bar");
  const length = place(parseFloat(await bar.innerText()) / 0.5, 0)[0] - corners[0];
  expect((await boxOf(bar.locator("i"))).width).toBeCloseTo(length, 0);

  const [x, y] = slide.coords?.[ranking(slide.scores[0])[0]] ?? [];
  const square = [
    `--x=${x}`,
    `--y=${y}`,
    `--width=${Math.min(64, 1000 - x)}`,
    `--height=${Math.min(64, 760 - y)}`,
  ];
  run(scratch.root, "crop", image, ...square, "--out=top.png");
  const thumbnail = page.locator(".tile .thumbnail img").first();
  expect(await differenceFrom(thumbnail, join(scratch.root, "top.png"))).toBeLessThan(4);
  expect((await app.export("Figure")).bytes.length).toBeGreaterThan(500_000);
});

test("a file of 5 GB and 100,000 pixels square pans in bounded memory", async ({ app, page }) => {
  await hugeSlide(page, join(scratch.root, "huge.tif"), 100_000);
  await app.open(["huge.tif"], scratch.root);
  await expect(page.locator(".summary")).toContainText("100,000 × 100,000 px");
  await sharp(app);
  await app.map.focus();
  for (let step = 0; step < 12; step++) await page.keyboard.press("+");
  await page.waitForTimeout(600);
  await sharp(app);
  const [finest, map] = [await boxOf(page.locator("img.piece").last()), await boxOf(app.map)];
  expect(finest.width).toBeGreaterThan(300);
  expect(finest.width).toBeLessThan(640);

  await expect(app.map.locator(".minimap")).toBeVisible();

  const pan = async (times: number): Promise<number> => {
    for (let step = 0; step < times; step++) {
      const y = map.y + 200;
      await dragThrough(app, [
        [map.x + map.width - 10, y],
        [map.x + 10, y + 60],
      ]);
      await page.mouse.up();
      await sharp(app);
    }
    return app.wasmMemory();
  };
  const [before, after] = [await pan(20), await pan(20)];
  console.log(`${(before / 1e6).toFixed(0)} MB, then ${(after / 1e6).toFixed(0)} MB`);
  expect(after).toBeLessThan(300e6);
  expect(after - before).toBeLessThan(30e6);
  expect(await page.locator("img.piece").count()).toBeLessThan(40);
  await expect(app.alert).toBeHidden();
});

test("another vendor's slide is named, with a way to convert it", async ({ app, page }) => {
  await app.open(
    [
      ["slides/refused/a.ndpi", "a.ndpi"],
      ["slides/jpeg.jpg", "b.mrxs"],
    ],
    OWN,
  );
  await expect(app.alert).toContainText(/Hamamatsu NDPI.*QuPath.*3DHISTECH MIRAX/s);
  await expect(page.getByText("Example.")).toBeVisible();
});
