// Whole-slide images and encoders, and the page's way from them to a bag.

import { closeSync, mkdirSync, openSync, readdirSync, readFileSync, writeSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import type { App, Named } from "./app";
import { FIXTURES } from "./cases";
import { cli } from "./cli";
import type { Scratch } from "./large";

/** The folder of all the project's own suites. */
export const OWN = join(FIXTURES, "..");

/** The files of an encoder's folder below a root, as a drop of that folder names them. */
export function encoderFiles(root: string, folder: string, name = folder): Named[] {
  return readdirSync(join(root, folder)).map((file) => [
    join(folder, file),
    `${name.split("/").pop()}/${file}`,
  ]);
}

/** The folder of a published encoder, which the command line fetches if need be. */
export function published(name: string, scratch: Scratch): string {
  const patch = [join(OWN, "encoders/patch.png"), "--slide-mpp=0.5", "--patch-size=64"];
  cli(scratch.root, "extract", ...patch, "--encoder", name, "--out=fetched", "--force");
  const home = process.env.HF_HOME ?? join(homedir(), ".cache/huggingface");
  const repository = join(home, "hub", `models--${name.replace("/", "--")}`);
  return join(repository, "snapshots", readFileSync(join(repository, "refs/main"), "utf8"));
}

/** Presses the button, and waits for the bag to be on screen. */
export async function extract(app: App): Promise<void> {
  await app.page.getByRole("button", { name: "Extract features" }).click();
  await expect(app.page.getByRole("button", { name: "Save bag" })).toBeVisible({
    timeout: 200_000,
  });
}

/** Saves the bag on screen to where `milscope extract --out .` would have it. */
export async function saveBag(page: Page, scratch: Scratch): Promise<void> {
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name: "Save bag" }).click();
  const download = await saving;
  mkdirSync(join(scratch.root, "h5_files"), { recursive: true });
  await download.saveAs(join(scratch.root, "h5_files", download.suggestedFilename()));
}

/** The values of a NumPy file of `f32`. */
export function floats(path: string): number[] {
  const bytes = readFileSync(path);
  return [...new Float32Array(new Uint8Array(bytes.subarray(10 + bytes.readUInt16LE(8))).buffer)];
}

/** How far one list is from another, as a share of that one's norm. */
export function error(actual: number[], expected: number[]): number {
  const norm = (values: number[]): number => Math.sqrt(values.reduce((sum, x) => sum + x * x, 0));
  if (actual.length !== expected.length) return Infinity;
  return norm(actual.map((value, i) => value - expected[i])) / norm(expected);
}

/** A JPEG tile of synthetic tissue, which the browser draws. */
async function tile(page: Page): Promise<Buffer> {
  const address = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 256 });
    const context = canvas.getContext("2d") as CanvasRenderingContext2D;
    context.fillStyle = "#e6a8c8";
    context.fillRect(0, 0, 256, 256);
    for (let i = 0; i < 4000; i++) {
      context.fillStyle = `hsl(${280 + (i % 50)} 45% ${35 + ((i * 7) % 50)}%)`;
      context.fillRect((i * i * 31) % 257, (i * i * i * 17) % 251, 3, 3);
    }
    return canvas.toDataURL("image/jpeg", 0.8);
  });
  return Buffer.from(address.split(",")[1], "base64");
}

/**
 * Writes a square BigTIFF at 0.25 µm a pixel, with levels a factor of 4 apart. Its tiles and its
 * directories lie beyond a hole of 5 GB, and are copies of one. Level 0 may lack one.
 */
export async function hugeSlide(
  page: Page,
  path: string,
  side: number,
  missing = -1,
): Promise<void> {
  const [jpeg, file] = [await tile(page), openSync(path, "w")];
  let end = 5e9;
  const append = (bytes: Buffer): number =>
    (end += writeSync(file, bytes, 0, bytes.length, end)) - bytes.length;
  const longs = (values: number[]): Buffer =>
    Buffer.from(BigUint64Array.from(values, BigInt).buffer);
  const copies = Array.from({ length: 1000 }, () => append(jpeg));

  let next = 0;
  for (const factor of [64, 16, 4, 1]) {
    const size = Math.floor(side / factor);
    const tiles = Array.from({ length: Math.ceil(size / 256) ** 2 }, (_, i) => i);
    const offsets = append(longs(tiles.map((i) => copies[(i * 397) % copies.length])));
    const lengths = append(
      longs(tiles.map((i) => (factor === 1 && i === missing ? 0 : jpeg.length))),
    );
    const [short, long, rational, long8] = [3, 4, 5, 16];
    const entries = [
      [254, long, 1, Number(factor > 1)],
      [256, long, 1, size],
      [257, long, 1, size],
      [258, short, 3, 8 + 8 * 2 ** 16 + 8 * 2 ** 32],
      [259, short, 1, 7],
      [262, short, 1, 6],
      [277, short, 1, 3],
      [282, rational, 1, 40_000 + factor * 2 ** 32],
      [283, rational, 1, 40_000 + factor * 2 ** 32],
      [296, short, 1, 3],
      [322, long, 1, 256],
      [323, long, 1, 256],
      [324, long8, tiles.length, offsets],
      [325, long8, tiles.length, lengths],
    ].map(([tag, type, ...rest]) =>
      Buffer.concat([Buffer.from(Uint16Array.of(tag, type).buffer), longs(rest)]),
    );
    next = append(Buffer.concat([longs([entries.length]), ...entries, longs([next])]));
  }
  writeSync(
    file,
    Buffer.concat([Buffer.from("II+\0\x08\0\0\0", "latin1"), longs([next])]),
    0,
    16,
    0,
  );
  closeSync(file);
}

/** Waits until the slide is as sharp as the view calls for. */
export async function sharp(app: App): Promise<void> {
  await app.map.locator("img.tissue").waitFor();
  await app.settled();
  await expect(app.page.locator(".pieces[aria-busy=true]")).toHaveCount(0);
}
