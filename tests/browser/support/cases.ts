// Suites of cases: files, and the results that PyTorch gave for them.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import type { Report } from "./app";

export type Settings = Record<string, string>;

interface Expected {
  patches: number;
  probabilities: number[] | null;
  values?: number[];
  scores: string;
  coords_first?: number[] | null;
  patch_size?: number | null;
}

interface Listed {
  name: string;
  model: string;
  files: string[];
  settings?: Settings;
  expect?: Expected;
  mentions?: string;
}

export const FIXTURES = join(import.meta.dirname, "../../fixtures/mil");
export const REFERENCE = process.env.MILSCOPE_REFERENCE_DATA;
const TOLERANCE = 1e-4;

export class Case {
  constructor(
    readonly root: string,
    private readonly listed: Listed,
  ) {}

  get name(): string {
    return this.listed.name;
  }

  /** Relative to `root`, the model first. */
  get files(): string[] {
    return [this.listed.model, ...this.listed.files];
  }

  get settings(): Settings | undefined {
    return this.listed.settings;
  }

  /** As the page spells it. */
  get topProbability(): string {
    return `${(100 * Math.max(...(this.listed.expect?.probabilities ?? []))).toFixed(1)}%`;
  }

  check(report: Report): void {
    const expected = this.listed.expect;
    if (!expected) {
      expect(report.slides.map((slide) => slide.name)).toEqual([]);
      expect(report.errors[0].message).toContain(this.listed.mentions ?? causeOf(this.name));
      return;
    }
    expect(report.errors).toEqual([]);
    expect(report.slides).toHaveLength(1);
    const [slide] = report.slides;
    expect(slide.patches).toBe(expected.patches);
    expect(slide.patch_size).toBe(expected.patch_size ?? null);
    expect(slide.coords?.[0] ?? null).toEqual(expected.coords_first ?? null);
    expectClose(slide.probabilities ?? [], expected.probabilities ?? []);
    expectClose(slide.values ?? [], expected.values ?? []);
    expectClose(slide.scores.flat(), readFloats(join(this.root, expected.scores)));
  }
}

export function suite(root: string): Case[] {
  const listed = JSON.parse(readFileSync(join(root, "cases.json"), "utf8")) as Listed[];
  return listed.map((one) => new Case(root, one));
}

export function fixture(name: string): Case {
  const found = suite(FIXTURES).find((one) => one.name === name);
  if (!found) throw new Error(`there is no case ${name}`);
  return found;
}

/** The words by which a refusal of the reference suite must name its cause. */
function causeOf(name: string): string {
  const path = join(import.meta.dirname, "../../reference-causes.json");
  return (JSON.parse(readFileSync(path, "utf8")) as Record<string, string>)[name];
}

/** Reads a little-endian, row-major `.npy` of float32. */
function readFloats(path: string): number[] {
  const file = readFileSync(path);
  const data = new Uint8Array(file.subarray(10 + file.readUInt16LE(8)));
  return [...new Float32Array(data.buffer)];
}

export function expectClose(actual: number[], expected: number[]): void {
  expect(actual).toHaveLength(expected.length);
  const differences = actual.map((value, index) => Math.abs(value - expected[index]));
  expect(Math.max(0, ...differences)).toBeLessThan(TOLERANCE);
}
