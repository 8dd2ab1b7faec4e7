// Real slides to inspect: a lung slide of the reference data, and a breast section of the example.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type App, type Named, test } from "./app";
import { REFERENCE } from "./cases";
import { npyHeader } from "./large";
import type { Slide } from "./map";

export const EXAMPLE = join(import.meta.dirname, "../../../www/example");
const LUNG = join(REFERENCE ?? "", "mil/real/clam");

export class RealSlide {
  constructor(
    readonly name: string,
    readonly model: string,
    readonly bag: string,
    /** It is in the reference data, and so is its scale. */
    readonly picture: { path: string; scale: number },
  ) {}

  get coords(): string {
    return this.bag.replace(".npy", "_coords.npy");
  }

  /** Opens it with its picture if that is there, and with any `others`. */
  async open(app: App, others: string[] = []): Promise<Slide> {
    const paths = [
      this.model,
      this.bag,
      this.coords,
      ...(REFERENCE ? [this.picture.path] : []),
      ...others,
    ];
    const { slides } = await app.open(
      paths.map((path): Named => [path, basename(path)]),
      "/",
    );
    if (REFERENCE) await app.page.locator("img.tissue").first().waitFor();
    await app.settled();
    return slides[0];
  }

  /** A bag of some of its patches, as a `.npy` file. */
  reduced(patches: number[]): Buffer {
    const file = readFileSync(this.bag);
    const start = 10 + file.readUInt16LE(8);
    const [, type, rows, width] =
      /'(<f\d)'.*\((\d+), (\d+)\)/.exec(file.toString("latin1", 0, start)) ?? [];
    const size = (file.length - start) / Number(rows);
    const kept = patches.map((patch) =>
      file.subarray(start + patch * size, start + (patch + 1) * size),
    );
    return Buffer.concat([npyHeader(type, [patches.length, Number(width)]), ...kept]);
  }
}

export const lung = new RealSlide(
  "C3L-03262-22",
  `${LUNG}/s_0_checkpoint.pt`,
  `${LUNG}/npy/C3L-03262-22.npy`,
  {
    path: `${LUNG}/images/C3L-03262-22_orig_1.jpg`,
    scale: 4,
  },
);

export const otherLung = new RealSlide("C3L-01663-21", lung.model, `${LUNG}/npy/C3L-01663-21.npy`, {
  path: `${LUNG}/images/C3L-01663-21_orig_1.jpg`,
  scale: 4,
});

export const breast = new RealSlide(
  "idc_14082",
  `${EXAMPLE}/idc_model.safetensors`,
  `${EXAMPLE}/idc_14082.npy`,
  {
    path: `${REFERENCE}/idc/sections/idc_14082.jpg`,
    scale: 1,
  },
);

export function needReference(): void {
  test.skip(!REFERENCE, "MILSCOPE_REFERENCE_DATA is not set");
}

/** Declares a test for the lung slide and for the breast section, each opened on the CPU. */
export function onRealSlides(
  title: string,
  body: (app: App, slide: Slide, real: RealSlide) => Promise<void>,
): void {
  for (const real of [lung, breast]) {
    test(`${title} (${real.name})`, async ({ app }) => {
      if (real === lung) needReference();
      await app.visit("?engine=cpu");
      await body(app, await real.open(app), real);
    });
  }
}
