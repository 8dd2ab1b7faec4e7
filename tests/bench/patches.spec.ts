// Patch classifiers beside onnxruntime-web and PyTorch. It asserts nothing about time.

import { join } from "node:path";
import { expect } from "@playwright/test";
import { App, test } from "../browser/support/app";
import { cli } from "../browser/support/cli";
import { SITE } from "../browser/support/host";
import { Scratch } from "../browser/support/large";
import type { Classified } from "../browser/support/patches";
import { hostPeer, runOnPixels } from "./support/onnx";
import { python } from "./support/python";
import { race, timed } from "./support/race";

for (const count of [256, 4096]) {
  test(`patches in the page, ${count}`, async ({ browser, app: { host } }) => {
    test.setTimeout(900_000);
    const scratch = new Scratch();
    python(scratch.root, "patch_classifier", ["write", count]);
    python(scratch.root, "patch_classifier", ["export", join(SITE, "models/pcam.safetensors")]);
    const [peerHost, peerPage] = [await hostPeer(scratch), await browser.newPage()];
    await peerPage.goto(peerHost.url);
    const peer = (patches: number): Promise<number> =>
      runOnPixels(peerPage, peerHost, patches, [32, 3, 96, 96]);
    await peer(32);

    const own = (query: string) => async (): Promise<number> => {
      const app = new App(await browser.newPage(), host);
      await app.page.goto(`${host.url}?engine=cpu${query}#view=patches`);
      await app.page.getByText("Built in").waitFor();
      await app.page.waitForLoadState("networkidle");
      const files = await app.files(["patches.zip"], scratch.root);
      const { seconds, classified } = await files.evaluate(async (files) => {
        const started = performance.now();
        const { classified } = await window.milscope.open(files);
        return { classified, seconds: (performance.now() - started) / 1000 };
      });
      expect((classified as Classified).patches).toHaveLength(count);
      await app.page.close();
      return seconds;
    };
    await race(`built-in classifier, ${count} patches`, 3, () => peer(count), {
      "one worker": own("&workers=1"),
      "all cores": own(""),
    });
    peerHost.stop();
    scratch.remove();
  });
}

for (const [name, count] of [
  ["compact", 8000],
  ["cnn", 1024],
] as const) {
  test(`patch train, ${name}`, async () => {
    test.setTimeout(900_000);
    const scratch = new Scratch();
    python(scratch.root, "patch_classifier", ["write", count]);
    const peer = (): number =>
      (JSON.parse(python(scratch.root, "patch_classifier", ["train", name])) as { seconds: number })
        .seconds;
    const args = ["--root=data", "--model-name", name, "--epochs=1", "--force"];
    const own = (): number => timed(() => cli(scratch.root, "patch", "train", ...args));
    await race(`an epoch of ${name}, ${count} patches`, 3, peer, { milscope: own });
    scratch.remove();
  });
}
