// onnxruntime-web on a plain static host, where it has one thread.
//
// It is spared parsing, pooling and painting: it is told where the features lie in the file, and
// gives only scores. Rows go through it in the chunks that it is fastest with, and the next chunk is
// asked for before one is computed.

import { copyFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "@playwright/test";
import type * as Ort from "onnxruntime-web";
import { App } from "../../browser/support/app";
import { Host } from "../../browser/support/host";
import type { Scratch } from "../../browser/support/large";
import { PEERS } from "./python";

const DIST = join(import.meta.dirname, "../../node_modules/onnxruntime-web/dist");
const CHUNK_ROWS = 2048;

/** A bag whose features end its file. */
export interface Bag {
  file: string;
  patches: number;
  width: number;
  type: "float32" | "float16";
}

export interface Run {
  scores: number[];
  seconds: number;
  /** Since the page began to load. */
  finished: number;
}

declare global {
  interface Window {
    session?: Ort.InferenceSession;
  }
}

/** Serves the peer's page from a scratch folder. */
export async function hostPeer(scratch: Scratch): Promise<Host> {
  copyFileSync(join(PEERS, "web/index.html"), join(scratch.root, "index.html"));
  for (const name of ["ort.wasm.bundle.min.mjs", "ort-wasm-simd-threaded.wasm"]) {
    copyFileSync(join(DIST, name), join(scratch.root, name));
  }
  return Object.assign(await new Host().start(), { site: scratch.root });
}

/** Has the peer start its runtime, on a model that is then thrown away. */
export async function start(page: Page, host: Host): Promise<void> {
  await page.evaluate(async (script) => {
    const ort = (await import(script)) as typeof Ort;
    await (await ort.InferenceSession.create("model.float16.onnx")).release();
  }, `${host.url}ort.wasm.bundle.min.mjs`);
}

/** Scores a bag in the peer's page. The model is loaded unless that page has one. */
export async function score(page: Page, host: Host, root: string, bag: Bag): Promise<Run> {
  const files = await new App(page, host).files([`model.${bag.type}.onnx`, bag.file], root);
  return files.evaluate(
    async ([model, file], { script, chunkRows, bag: { patches, width, type } }) => {
      const ort = (await import(script)) as typeof Ort;
      const started = performance.now();
      const rowSize = width * (type === "float32" ? 4 : 2);
      const features = file.slice(file.size - patches * rowSize);
      const read = (row: number): Promise<ArrayBuffer> =>
        features.slice(row * rowSize, (row + chunkRows) * rowSize).arrayBuffer();
      let next = read(0);
      window.session ??= await ort.InferenceSession.create(await model.arrayBuffer());

      const scores = new Float32Array(patches);
      for (let row = 0; row < patches; row += chunkRows) {
        const bytes = await next;
        next = read(row + chunkRows);
        const shape = [bytes.byteLength / rowSize, width];
        const bag =
          type === "float32"
            ? new ort.Tensor(type, new Float32Array(bytes), shape)
            : new ort.Tensor(type, new Uint16Array(bytes), shape);
        scores.set((await window.session.run({ bag })).scores.data as Float32Array, row);
      }
      const now = performance.now();
      return { scores: [...scores], seconds: (now - started) / 1000, finished: now / 1000 };
    },
    { script: `${host.url}ort.wasm.bundle.min.mjs`, chunkRows: CHUNK_ROWS, bag },
  );
}

/** The seconds that the peer takes for so many patches, which `encoder.onnx` is given as numbers in batches of a `shape`. */
export async function runOnPixels(
  page: Page,
  host: Host,
  patches: number,
  shape: number[],
): Promise<number> {
  return page.evaluate(
    async ({ script, patches, shape }) => {
      const ort = (await import(script)) as typeof Ort;
      const session = (window.session ??= await ort.InferenceSession.create("encoder.onnx"));
      const noise = new Float32Array(shape.reduce((a, b) => a * b)).map(
        () => 4 * Math.random() - 2,
      );
      const pixels = new ort.Tensor("float32", noise, shape);
      const started = performance.now();
      for (let done = 0; done < patches; done += shape[0]) await session.run({ pixels });
      return (performance.now() - started) / 1000;
    },
    { script: `${host.url}ort.wasm.bundle.min.mjs`, patches, shape },
  );
}
