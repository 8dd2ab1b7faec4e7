// The training screen and the lesson, as tests drive them.

import { readFileSync } from "node:fs";
import { expect, type Locator, type Page } from "@playwright/test";

export const button = (page: Page, name: string): Locator =>
  page.getByRole("button", { name, exact: true });

/** The line that says how far the run has got. */
export const state = (page: Page): Locator => page.locator(".transport .state");

/** Waits for the end of the run, and for the map of its model. */
export async function finished(page: Page): Promise<void> {
  await expect(state(page)).toContainText("Finished", { timeout: 200_000 });
  await page.waitForTimeout(300);
}

export async function downloadModel(page: Page): Promise<Buffer> {
  const saving = page.waitForEvent("download");
  await button(page, "Download model").click();
  return readFileSync(await (await saving).path());
}

/** The tensors of a model file, by name. */
export function tensors(file: Buffer): Record<string, number[]> {
  const start = 8 + Number(file.readBigUInt64LE());
  const table = JSON.parse(file.subarray(8, start).toString()) as Record<
    string,
    { data_offsets?: [number, number] }
  >;
  const all: Record<string, number[]> = {};
  for (const [name, { data_offsets: [from, to] = [0, 0] }] of Object.entries(table)) {
    const length = (to - from) / 4;
    if (length)
      all[name] = Array.from({ length }, (_, i) => file.readFloatLE(start + from + 4 * i));
  }
  return all;
}

/** Checks each weight, within a share of the largest in its tensor. */
export function expectSameModel(actual: Buffer, expected: Buffer, tolerance: number): void {
  const [own, other] = [actual, expected].map(tensors);
  expect(Object.keys(own).sort()).toEqual(Object.keys(other).sort());
  const largest = (values: number[]): number =>
    values.reduce((a, b) => Math.max(a, Math.abs(b)), 0);
  // Softmax ignores the score's bias, so its gradient is rounding error, which Adam magnifies.
  const names = Object.keys(other).filter((name) => !/^attention(_w|\.2)\.bias/.test(name));
  const gaps = names.map(
    (name) => largest(other[name].map((value, i) => value - own[name][i])) / largest(other[name]),
  );
  console.log(`The weights differ by ${largest(gaps).toExponential(1)} at most`);
  expect(largest(gaps)).toBeLessThan(tolerance);
}

/** Whether the page would ask before being left. */
export const asksBeforeLeaving = (page: Page): Promise<boolean> =>
  page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
