// The main job in Firefox. Playwright drives only its own patched build, so Puppeteer drives this.

import { join, resolve } from "node:path";
import { expect, test } from "@playwright/test";
import { launch } from "puppeteer-core";
import type { Report } from "./support/app";
import { fixture, FIXTURES } from "./support/cases";
import { Host } from "./support/host";
import { Scratch } from "./support/large";

const executablePath = process.env.FIREFOX;

test("in Firefox, files give PyTorch's result, a map over their picture, and a what-if", async () => {
  test.skip(!executablePath, "Firefox is not on the PATH, and FIREFOX is not set");
  const [host, browser] = [
    await new Host().start(),
    await launch({ browser: "firefox", executablePath }),
  ];
  try {
    const page = await browser.newPage();
    await page.setViewport({ width: 1400, height: 860 });
    await page.goto(host.url);
    await page.waitForSelector(".slide-name");

    const open = async (files: string[]): Promise<Report> => {
      const input = await page.evaluateHandle(() =>
        document.body.appendChild(
          Object.assign(document.createElement("input"), { type: "file", multiple: true }),
        ),
      );
      await input.uploadFile(...files.map((file) => resolve(FIXTURES, file)));
      return input.evaluate(
        (input) => (input.remove(), window.milscope.open([...(input.files ?? [])])),
      );
    };
    // Long enough for the workers to share it, and with a table that the browser has to decode.
    const [long, scratch] = [fixture("npy/long"), new Scratch()];
    scratch.write("labels.csv", Buffer.from("\ufeffslide_id,label\nlong,bénin\n", "utf16le"));
    const report = await open([...long.files, join(scratch.root, "labels.csv")]);
    scratch.remove();
    long.check(report);
    expect(report.slides[0].label).toBe("bénin");

    const one = fixture("family/clam-sb");
    one.check(await open([...one.files, "../inspection/slide.png"]));

    const colours = await page.$eval(".layer canvas.detail", (canvas) => {
      const image = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
      return new Set(new Uint32Array(image?.data.buffer ?? new ArrayBuffer(0))).size;
    });
    expect(colours, "one for each patch, and none between them").toBe(43);
    await page.waitForSelector("img.tissue", { visible: true });

    await page.click("[aria-label='What if, region 1']");
    const readout = await page.waitForSelector(".readout");
    expect(await readout?.evaluate((readout) => readout.textContent)).toMatch(
      /without the region [\d.]+%/,
    );
  } finally {
    await browser.close();
    host.stop();
  }
});
