// The fixtures of patch classifiers, and what the page reports of them.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { OWN } from "./slides";

export interface Classified {
  engine: string;
  patches: { name: string; label: string | null; probabilities: number[] }[];
  slides: { patch_size: number; coords: number[][]; probabilities: number[][] }[];
  errors: { file: string; message: string }[];
}

interface Case {
  name: string;
  patches: string;
  probabilities: number[][];
  heats: number[][];
}

export const PATCHES = join(OWN, "patches");

/** What PyTorch gave. */
export const CLASSIFIERS = (
  JSON.parse(readFileSync(join(PATCHES, "expected.json"), "utf8")) as { cases: Case[] }
).cases;

export const model = (name: string): string => `models/${name}.safetensors`;

/** The files below a folder, as a drop of it names them. */
export function folder(name: string): string[] {
  const all = readdirSync(join(PATCHES, name), { recursive: true, encoding: "utf8" });
  return all
    .filter((path) => path.includes("."))
    .map((path) => `${name}/${path}`)
    .sort();
}
