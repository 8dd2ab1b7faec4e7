// DeepLIIF's cases, and what the page reports of a picture of IHC.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";

export interface Count {
  num_total: number;
  num_pos: number;
  percent_pos: number;
}

export interface Scoring extends Count {
  method?: string;
  num_corrected?: number;
  region?: Count;
  hot_spot?: Count & { centre: [number, number]; radius: number };
}

export interface Scored {
  file: string;
  pictures: string[];
  scoring: Scoring | null;
}

export interface TileCase {
  name: string;
  model: string;
  image: string;
  flags: string[];
  raw_crop: { x: number; y: number; width: number; height: number };
  outputs: { net?: string; upstream_name?: string; png?: string; npy: string }[];
  scoring?: Scoring | { Seg1: Scoring; Seg2: Scoring };
}

export function tileCases(root: string): TileCase[] {
  return (JSON.parse(readFileSync(join(root, "expected.json"), "utf8")) as { tiles: TileCase[] })
    .tiles;
}

/** The files in a folder below a root, as a drop of it names them. */
export const filesIn = (root: string, folder: string): string[] =>
  readdirSync(join(root, folder)).map((name) => `${folder}/${name}`);

/** Gives what one of the buttons under Save saves. */
export async function save(page: Page, name: string): Promise<{ name: string; bytes: Buffer }> {
  const saving = page.waitForEvent("download");
  await page.getByRole("button", { name, exact: true }).click();
  const download = await saving;
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

/** One tensor of a safetensors file, or none of its numbers if it has no such one. */
export function tensor(file: Buffer, name: string): number[] {
  const start = 8 + Number(file.readBigUInt64LE());
  const table = JSON.parse(file.toString("utf8", 8, start)) as Partial<
    Record<string, { data_offsets: number[] }>
  >;
  const [from, to] = table[name]?.data_offsets ?? [0, 0];
  return [...new Float32Array(new Uint8Array(file.subarray(start + from, start + to)).buffer)];
}

/** The largest difference between the bytes of two PNGs of one size. */
export function farthest(page: Page, ...files: Buffer[]): Promise<number> {
  return page.evaluate(
    async (files) => {
      const [a, b] = await Promise.all(
        files.map(async (text) => {
          const bytes = Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
          const image = await createImageBitmap(new Blob([bytes]));
          const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
          context?.drawImage(image, 0, 0);
          return context?.getImageData(0, 0, image.width, image.height).data;
        }),
      );
      if (!a || a.length !== b?.length) return Infinity;
      return a.reduce((most, level, index) => Math.max(most, Math.abs(level - b[index])), 0);
    },
    files.map((file) => file.toString("base64")),
  );
}
