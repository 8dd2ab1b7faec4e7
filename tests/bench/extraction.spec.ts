// Encoders beside onnxruntime-web and timm, and the first picture of a slide. It asserts nothing about time.

import { join } from "node:path";
import { expect } from "@playwright/test";
import { App, test } from "../browser/support/app";
import { cli } from "../browser/support/cli";
import { Scratch } from "../browser/support/large";
import { encoderFiles, hugeSlide } from "../browser/support/slides";
import { hostPeer, runOnPixels } from "./support/onnx";
import { python } from "./support/python";
import { median, race, timed } from "./support/race";

const ENCODERS = { resnet18: "layer4", resnet50: "layer3", "dinov2-small": "class" };
const BATCH = [8, 3, 224, 224];

for (const [name, embedding] of Object.entries(ENCODERS)) {
  test(`encoder in the page, ${name}`, async ({ browser, app: { host } }) => {
    test.setTimeout(900_000);
    const [scratch, patches] = [new Scratch(), embedding === "class" ? 48 : 96];
    python(scratch.root, "encoders", [name]);
    python(scratch.root, "slides", ["slide.tif", 2048, 32 * patches, 1]);
    const [peerHost, peerPage] = [await hostPeer(scratch), await browser.newPage()];
    await peerPage.goto(peerHost.url);
    await runOnPixels(peerPage, peerHost, 8, BATCH);

    const own = (query: string) => async (): Promise<number> => {
      const app = new App(await browser.newPage(), host);
      await app.page.goto(`${host.url}?engine=cpu${query}`, { waitUntil: "networkidle" });
      await app.open(["slide.tif", ...encoderFiles(scratch.root, name)], scratch.root, {
        embedding,
      });
      await expect(app.page.locator(".extracting .count")).toContainText(`${patches} patches`);
      const seconds = await app.page.evaluate(async () => {
        const started = performance.now();
        document.querySelector<HTMLElement>(".extracting .primary")?.click();
        while (!document.querySelector(".made")) await new Promise((go) => setTimeout(go, 20));
        return (performance.now() - started) / 1000;
      });
      await app.page.close();
      return seconds;
    };
    await race(
      `${name}, ${patches} patches`,
      3,
      () => runOnPixels(peerPage, peerHost, patches, BATCH),
      {
        "one worker": own("&workers=1"),
        "all cores": own(""),
      },
    );
    peerHost.stop();
    scratch.remove();
  });

  test(`extract, ${name}`, async () => {
    test.setTimeout(900_000);
    const scratch = new Scratch();
    python(scratch.root, "encoders", [name]);
    python(scratch.root, "slides", ["slide.tif", 10_240, 7680, 0.3]);
    const options = ["--encoder", name, "--embedding", embedding, "--out=.", "--force"];
    const own = (): number => timed(() => cli(scratch.root, "extract", "slide.tif", ...options));
    own();
    let theirs = { seconds: 0, patches: 0, difference: 1 };
    const peer = (): number => {
      const args = ["slide.tif", "h5_files/slide.h5", name, embedding];
      theirs = JSON.parse(python(scratch.root, "timm_extract", args)) as typeof theirs;
      return theirs.seconds;
    };
    await race(`extract, ${name}`, 3, peer, { milscope: own });
    console.log(`${theirs.patches} patches, at most ${theirs.difference.toExponential(1)} apart`);
    expect(theirs.difference).toBeLessThan(1e-4);
    scratch.remove();
  });
}

test("first picture of a slide", async ({ browser, page, app: { host } }) => {
  const [scratch, seconds] = [new Scratch(), [] as number[]];
  await hugeSlide(page, join(scratch.root, "huge.tif"), 100_000);
  for (let round = 0; round < 6; round++) {
    const app = new App(await browser.newPage(), host);
    await app.page.goto(`${host.url}?engine=cpu`, { waitUntil: "networkidle" });
    const files = await app.files(["huge.tif"], scratch.root);
    const run = files.evaluate(async (files) => {
      const started = performance.now();
      void window.milscope.open(files);
      const picture = (): HTMLImageElement | null => document.querySelector(".bare img.tissue");
      while (!picture()) await new Promise(requestAnimationFrame);
      await picture()?.decode();
      await new Promise(requestAnimationFrame);
      return (performance.now() - started) / 1000;
    });
    seconds.push(await run);
    await app.page.close();
  }
  // The host compresses each file when it is first asked for.
  console.log(`| first picture | ${(1000 * median(seconds.slice(1))).toFixed(0)} ms |`);
  scratch.remove();
});
