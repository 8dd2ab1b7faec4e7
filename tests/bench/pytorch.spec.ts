// The command line beside PyTorch, on the same weights and files. It asserts nothing about time.

import { linkSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import type { Report } from "../browser/support/app";
import { REFERENCE } from "../browser/support/cases";
import { cli } from "../browser/support/cli";
import { Scratch } from "../browser/support/large";
import { needReference } from "../browser/support/real";
import { python } from "./support/python";
import { difference, race, timed } from "./support/race";

/** Races on bags. For one slide PyTorch's start-up counts, and for more it does not. */
async function predict(
  title: string,
  root: string,
  [family, width]: [string, number],
  bags: string[],
): Promise<void> {
  python(root, "models", ["model", family, width]);
  const args = ["predict", "--model", "model.safetensors", ...bags];
  let theirs = { seconds: 0, logits: [[0]] };
  const script = (): void => {
    const printed = python(root, "torch_predict", ["model.safetensors", family, width, ...bags]);
    theirs = JSON.parse(printed) as typeof theirs;
  };
  const peer = (): number => {
    const whole = timed(script);
    return bags.length === 1 ? whole : theirs.seconds;
  };
  await race(title, 3, peer, { milscope: () => timed(() => cli(root, ...args)) });

  const { slides } = JSON.parse(cli(root, ...args, "--json")) as Report;
  const odds = theirs.logits.map(([first, second]) =>
    second === undefined ? first : second - first,
  );
  const expected = odds.map((odds) => 1 / (1 + Math.exp(-odds)));
  const actual = slides.map(({ probabilities }) => probabilities?.[1] ?? NaN);
  expect(difference(actual, expected)).toBeLessThan(1e-4);
}

for (const [patches, width] of [
  [200, 1024],
  [10_000, 1024],
  [100_000, 1024],
]) {
  const title = `predict, one slide, ${patches} x ${width}`;
  test(title, async () => {
    const scratch = new Scratch();
    python(scratch.root, "workloads", ["bag.npy", patches, width]);
    await predict(title, scratch.root, ["abmil", width], ["bag.npy"]);
    scratch.remove();
  });
}

for (const model of [
  ["abmil", 1024],
  ["clam", 384],
] as [string, number][]) {
  const title = `predict, 100 slides, ${model[0]}, 10000 x ${model[1]}`;
  test(title, async () => {
    const scratch = new Scratch();
    // Ten bags are far more than the processor's cache holds.
    python(scratch.root, "workloads", ["cohort", 10_000, model[1], "--slides=10"]);
    mkdirSync(join(scratch.root, "bags"));
    const bags = Array.from({ length: 100 }, (_, slide) => `bags/${100 + slide}.npy`);
    bags.forEach((bag, slide) => {
      linkSync(join(scratch.root, `cohort/features/${slide % 10}.npy`), join(scratch.root, bag));
    });
    await predict(title, scratch.root, model, bags);
    scratch.remove();
  });
}

for (const cohort of ["IDC", "10 bags of 10000 x 1024"]) {
  for (const model of ["attention", "gated_attention"]) {
    const title = `train, ${cohort}, ${model}`;
    test(title, async () => {
      test.slow();
      const scratch = new Scratch();
      const { root } = scratch;
      if (cohort === "IDC") needReference();
      else python(root, "workloads", ["cohort", 10_000, 1024, "--slides=10"]);
      const dataset = cohort === "IDC" ? `${REFERENCE}/idc/cohort` : "cohort";

      let theirs = { seconds: 0, loss: 0 };
      const peer = (): number => {
        const args = [dataset, ...(model === "attention" ? [] : ["--gated"])];
        // On bags as small as IDC's it is faster without.
        if (cohort !== "IDC") args.push("--with-onednn");
        theirs = JSON.parse(python(root, "torch_train", args)) as typeof theirs;
        return theirs.seconds;
      };
      const args = ["train", "--root", dataset, "--model-name", model, "--recipe=reference"];
      const own = (): number => timed(() => cli(root, ...args, "--force"));
      await race(title, 3, peer, { milscope: own });

      // Their random numbers differ, so it is enough that both have learnt about as much.
      const record = readFileSync(join(root, "weights", model, "run.json"), "utf8");
      const { epochs } = JSON.parse(record) as { epochs: { loss: number }[] };
      expect(Math.max(epochs[9].loss, theirs.loss)).toBeLessThan(0.6 * Math.LN2);
      expect(Math.abs(epochs[9].loss - theirs.loss)).toBeLessThan(0.15);
      scratch.remove();
    });
  }
}
