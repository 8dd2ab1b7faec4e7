// Synthetic bags, models and folders that are too large to keep in the repository.

import {
  appendFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Dataset } from "h5wasm/node";
import { FIXTURES } from "./cases";

function noise(count: number, scale: number, seed: number): Float32Array {
  let state = seed;
  return new Float32Array(count).map(() => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state / 2 ** 31 - 1) * scale;
  });
}

export function npyHeader(type: string, shape: number[]): Buffer {
  const literal = `{'descr': '${type}', 'fortran_order': False, 'shape': (${shape.join(", ")}), }`;
  return Buffer.from(`\x93NUMPY\x01\x00\x76\x00${literal.padEnd(117)}\n`, "latin1");
}

/** The corners of patches on a square grid. */
function grid(patches: number): Int32Array {
  const side = Math.ceil(Math.sqrt(patches));
  const corner = (_: number, i: number): number =>
    256 * (i % 2 ? Math.floor((i >> 1) / side) : (i >> 1) % side);
  return new Int32Array(2 * patches).map(corner);
}

/** A temporary folder. */
export class Scratch {
  readonly root = mkdtempSync(join(tmpdir(), "milscope-"));

  /** Writes `NAME.npy` and `NAME_coords.npy`, with patches on a square grid. */
  slide(name: string, patches: number, width: number): string[] {
    const files = [`${name}.npy`, `${name}_coords.npy`];
    const [bag, coords] = files.map((file) => join(this.root, file));
    const block = noise(4999 * width, 1, 1);
    writeFileSync(bag, npyHeader("<f4", [patches, width]));
    for (let left = patches * width; left > 0; left -= block.length) {
      appendFileSync(bag, new Uint8Array(block.buffer).subarray(0, 4 * left));
    }
    writeFileSync(coords, npyHeader("<i4", [patches, 2]));
    appendFileSync(coords, new Uint8Array(grid(patches).buffer));
    return files;
  }

  /** Writes `NAME.h5` as CLAM did: a chunk for each row, appended in batches. */
  async h5(name: string, patches: number, width: number): Promise<string> {
    const h5wasm = await import("h5wasm/node");
    await h5wasm.ready;
    const file = new h5wasm.File(join(this.root, `${name}.h5`), "w");
    const growing = (name: string, data: Float32Array | Int32Array, columns: number): Dataset =>
      file.create_dataset({
        name,
        data,
        shape: [0, columns],
        maxshape: [null, columns],
        chunks: [1, columns],
      });
    const [features, coords] = [
      growing("features", new Float32Array(), width),
      growing("coords", new Int32Array(), 2),
    ];
    const [block, corners] = [noise(250 * width, 1, 1), grid(patches)];
    for (let start = 0; start < patches; start += 250) {
      const end = Math.min(patches, start + 250);
      features.resize([end, width]);
      features.write_slice([[start, end]], block.subarray(0, (end - start) * width));
      coords.resize([end, 2]);
      coords.write_slice([[start, end]], corners.slice(2 * start, 2 * end));
    }
    file.close();
    return `${name}.h5`;
  }

  write(name: string, content: string | Buffer): void {
    mkdirSync(dirname(join(this.root, name)), { recursive: true });
    writeFileSync(join(this.root, name), content);
  }

  copy(fixture: string, name: string): void {
    this.write(name, readFileSync(join(FIXTURES, fixture)));
  }

  /** Writes a gated ABMIL model with random weights. */
  model(width: number, embedding: number, hidden: number): string {
    const shapes = {
      "feature_extractor.0": [embedding, width],
      "attention_V.0": [hidden, embedding],
      "attention_U.0": [hidden, embedding],
      attention_w: [1, hidden],
      "classifier.0": [1, embedding],
    };
    const table: Record<string, object> = {};
    let end = 0;
    const tensors = Object.entries(shapes).map(([layer, shape], seed) => {
      const values = noise(shape[0] * shape[1], 3 / Math.sqrt(shape[1]), seed + 2);
      const data_offsets = [end, (end += values.byteLength)];
      table[`${layer}.weight`] = { dtype: "F32", shape, data_offsets };
      return new Uint8Array(values.buffer);
    });
    const json = Buffer.from(JSON.stringify(table));
    const length = new Uint8Array(BigUint64Array.of(BigInt(json.length)).buffer);
    const name = `model-${width}-${embedding}-${hidden}.safetensors`;
    writeFileSync(join(this.root, name), Buffer.concat([length, json, ...tensors]));
    return name;
  }

  remove(): void {
    rmSync(this.root, { recursive: true });
  }
}
