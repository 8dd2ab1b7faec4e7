// A DeepLIIF model of the published size, beside onnxruntime-web and PyTorch. It asserts nothing about time.

import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { App, test } from "../browser/support/app";
import { cli } from "../browser/support/cli";
import { filesIn, tensor } from "../browser/support/ihc";
import { Scratch } from "../browser/support/large";
import { hostPeer, runOnPixels } from "./support/onnx";
import { python } from "./support/python";
import { difference, race, timed } from "./support/race";

const PICTURES = [
  ["tile.png", 1],
  ["picture.png", 6],
] as const;

interface Peer {
  seconds: number;
  row: number[];
}

function workload(): Scratch {
  test.setTimeout(1_800_000);
  const scratch = new Scratch();
  python(scratch.root, "deepliif", ["write"]);
  return scratch;
}

test("ihc in the page", async ({ browser, app: { host } }) => {
  const scratch = workload();
  python(scratch.root, "deepliif", ["export"]);
  const peerHost = await hostPeer(scratch);
  for (const [picture, tiles] of PICTURES) {
    // Like Milscope, it starts from the files. Its pace without them is given too.
    const peer = async (): Promise<number> => {
      const page = await browser.newPage();
      await page.goto(peerHost.url);
      const started = performance.now();
      const running = await runOnPixels(page, peerHost, tiles, [1, 3, 512, 512]);
      const seconds = (performance.now() - started) / 1000;
      console.log(`peer: ${(running / tiles).toFixed(1)} s a tile, once loaded`);
      await page.close();
      return seconds;
    };
    const own = (query: string) => async (): Promise<number> => {
      const app = new App(await browser.newPage(), host);
      await app.page.goto(`${host.url}?engine=cpu${query}#view=ihc`);
      await app.page.locator(".scoring .verdict").waitFor();
      const files = await app.files([picture, ...filesIn(scratch.root, "model")], scratch.root);
      const { seconds, ihc } = await files.evaluate(async (files) => {
        const started = performance.now();
        const { ihc } = await window.milscope.open(files, { magnification: "40x" });
        return { ihc, seconds: (performance.now() - started) / 1000 };
      });
      expect(ihc?.pictures).toEqual(["mod4-Marker", "Seg"]);
      await app.page.close();
      return seconds;
    };
    const ours = { "one worker": own("&workers=1"), ...(tiles > 1 && { "all cores": own("") }) };
    await race(`full-size model, ${tiles} tiles`, tiles > 1 ? 1 : 3, peer, ours);
  }
  peerHost.stop();
  scratch.remove();
});

test("ihc test", async () => {
  const scratch = workload();
  for (const [picture, tiles] of PICTURES) {
    const peer = (): Peer =>
      JSON.parse(python(scratch.root, "deepliif", ["test", picture])) as Peer;
    const flags = ["--model-dir=model", "--tile-size=512", "--seg-only", "--output-dir=out"];
    const own = (...more: string[]): string =>
      cli(scratch.root, "ihc", "test", `--input-dir=${picture}`, "--force", ...flags, ...more);
    await race(`full-size model, ${tiles} tiles`, 3, () => peer().seconds, {
      milscope: () => timed(own),
    });
    if (tiles === 1) {
      own("--raw");
      const mask = tensor(readFileSync(join(scratch.root, "out/tile_0_0.safetensors")), "Seg");
      expect(difference(mask.slice(0, 512), peer().row)).toBeLessThan(1e-4);
    }
  }
  scratch.remove();
});

test("ihc train", async () => {
  const scratch = workload();
  const peer = (): number =>
    (JSON.parse(python(scratch.root, "deepliif", ["train"])) as Peer).seconds;
  const flags = ["--model=SDG", "--modalities-no=1", "--n-epochs=1", "--n-epochs-decay=0"];
  const own = (): number => {
    rmSync(join(scratch.root, "checkpoints"), { recursive: true, force: true });
    return timed(() =>
      cli(scratch.root, "ihc", "train", "--dataroot=data", "--no-dropout", ...flags),
    );
  };
  await race("two steps of one full-size stain", 3, peer, { milscope: own });
  scratch.remove();
});
