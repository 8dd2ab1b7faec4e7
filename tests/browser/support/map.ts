// Where a map has its patches, and what it paints there.

import type { Locator } from "@playwright/test";
import type { App, Report } from "./app";

export type Slide = Report["slides"][number];
export type Box = { x: number; y: number; width: number; height: number };

export async function boxOf(locator: Locator): Promise<Box> {
  const box = await locator.boundingBox();
  if (!box) throw new Error("the element is not on screen");
  return box;
}

/** The pixel at the centre of each patch, found from the extent of what is painted. */
export function coloursAt(map: Locator, slide: Slide): Promise<number[][]> {
  return map.locator(".layer .detail").evaluate((canvas: HTMLCanvasElement, slide) => {
    const { width, height } = canvas;
    const data = canvas.getContext("2d")?.getImageData(0, 0, width, height).data ?? [];
    let [left, right, top] = [width, 0, height];
    for (let i = 0; i < width * height; i++) {
      if (data[4 * i + 3] === 0) continue;
      left = Math.min(left, i % width);
      right = Math.max(right, i % width);
      top = Math.min(top, Math.floor(i / width));
    }
    const [coords, side] = [slide.coords ?? [], slide.patch_size ?? 0];
    const [xs, ys] = [0, 1].map((axis) => coords.map((corner) => corner[axis]));
    const scale = (right - left) / (Math.max(...xs) + side - Math.min(...xs));
    return coords.map(([x, y]) => {
      const column = Math.round(left + (x + side / 2 - Math.min(...xs)) * scale);
      const row = Math.round(top + (y + side / 2 - Math.min(...ys)) * scale);
      return [0, 1, 2].map((channel) => data[4 * (row * width + column) + channel]);
    });
  }, slide);
}

export const lightness = ([red, green, blue]: number[]): number =>
  0.3 * red + 0.59 * green + 0.11 * blue;
export const ranking = (values: number[]): number[] =>
  [...values.keys()].sort((a, b) => values[b] - values[a]);

/** From the slide's coordinates to the page's, while the map is fitted. */
export async function placer(
  app: App,
  slide: Slide,
  map = app.map,
): Promise<(x: number, y: number) => [number, number]> {
  await app.settled();
  const [box, side] = [await boxOf(map), slide.patch_size ?? 0];
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const all = (slide.coords ?? []).map((corner) => corner[axis]);
    return [Math.min(...all), Math.max(...all) + side];
  });
  const zoom = Math.min((box.width - 40) / (right - left), (box.height - 40) / (bottom - top));
  return (x, y) => [
    box.x + box.width / 2 + (x - (left + right) / 2) * zoom,
    box.y + box.height / 2 + (y - (top + bottom) / 2) * zoom,
  ];
}

/** Presses at the first point and drags through the others, without letting go. */
export async function dragThrough(app: App, [start, ...rest]: [number, number][]): Promise<void> {
  await app.page.mouse.move(...start);
  await app.page.mouse.down();
  for (const point of rest) await app.page.mouse.move(...point, { steps: 3 });
}

/** The number of pixels that one kind of surface has painted. */
export function inked(map: Locator, kind: "annotations" | "region"): Promise<number> {
  return map.locator(`.${kind}`).evaluate((surface: HTMLElement) => {
    const canvas = surface.querySelector<HTMLCanvasElement>(".detail");
    const image = canvas?.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height);
    return surface.hidden
      ? 0
      : (image?.data.filter((value, i) => i % 4 === 3 && value > 0).length ?? 0);
  });
}
