// The page beside onnxruntime-web, on the same weights and files. It asserts nothing about time.

import { type Browser, expect, type Page, test } from "@playwright/test";
import { App } from "../browser/support/app";
import { Host } from "../browser/support/host";
import { Scratch } from "../browser/support/large";
import { Line } from "../browser/support/line";
import { type Bag, hostPeer, type Run, score, start } from "./support/onnx";
import { python } from "./support/python";
import { difference, race, type Runner } from "./support/race";

/** One model and one bag, and a host for each side. */
class Contest {
  private readonly scratch = new Scratch();
  private readonly bag: Bag;
  private readonly pages: Page[] = [];
  private readonly scores: number[][] = [];
  own!: Host;
  peer!: Host;

  constructor(
    private readonly browser: Browser,
    family: string,
    [patches, width]: number[],
    format: string,
  ) {
    const type = format === "npy" ? "float32" : "float16";
    this.bag = { file: `bag.${format}`, patches, width, type };
    python(this.scratch.root, "models", ["model", family, width]);
    python(this.scratch.root, "workloads", [this.bag.file, patches, width]);
  }

  async start(): Promise<this> {
    [this.own, this.peer] = [await new Host().start(), await hostPeer(this.scratch)];
    // With no example, the page just asks for files.
    this.own.withheld = /^example\//;
    return this;
  }

  /** A page in a browser profile of its own. */
  async visit(address: string, waitUntil: "commit" | "networkidle"): Promise<Page> {
    const page = await this.browser.newPage({ serviceWorkers: "allow" });
    this.pages.push(page);
    await page.goto(address, { waitUntil });
    return page;
  }

  /** From `File` to painted map. */
  async map(page: Page, withModel: boolean): Promise<Run> {
    const names = [
      this.bag.file,
      ...(this.bag.type === "float32" ? ["bag_coords.npy"] : []),
      ...(withModel ? ["model.safetensors"] : []),
    ];
    const files = await new App(page, this.own).files(names, this.scratch.root);
    await page.waitForFunction(() => "milscope" in window);
    const run = await files.evaluate(async (files) => {
      const started = performance.now();
      const { slides } = await window.milscope.open(files);
      const now = performance.now();
      return { scores: slides[0].scores[0], seconds: (now - started) / 1000, finished: now / 1000 };
    });
    this.scores.push(run.scores);
    return run;
  }

  /** From `File` to scores, in the peer. */
  async score(page: Page): Promise<Run> {
    const run = await score(page, this.peer, this.scratch.root, this.bag);
    this.scores.push(run.scores);
    return run;
  }

  async closePages(): Promise<void> {
    for (const page of this.pages.splice(0)) await page.close();
  }

  /** Checks that every run gave the same scores. */
  async finish(): Promise<void> {
    await this.closePages();
    for (const host of [this.own, this.peer]) host.stop();
    this.scratch.remove();
    for (const scores of this.scores) expect(difference(scores, this.scores[0])).toBeLessThan(1e-4);
  }
}

for (const patches of [200, 10_000, 100_000]) {
  for (const family of ["abmil", "clam"]) {
    for (const width of [384, 1024, 2560]) {
      for (const format of ["npy", "h5"]) {
        const title = `warm, ${family}, ${patches} x ${width}, ${format}`;
        test(title, async ({ browser }) => {
          const contest = await new Contest(browser, family, [patches, width], format).start();
          const warmed = async (query: string): Promise<Runner> => {
            const page = await contest.visit(`${contest.own.url}?${query}`, "networkidle");
            await contest.map(page, true);
            return async () => (await contest.map(page, false)).seconds;
          };
          const page = await contest.visit(contest.peer.url, "networkidle");
          const peer = async (): Promise<number> => (await contest.score(page)).seconds;
          await peer();
          await race(title, patches < 100_000 ? 7 : 3, peer, {
            "one worker": await warmed("engine=cpu&workers=1"),
            "all cores": await warmed("engine=cpu"),
          });
          await contest.finish();
        });
      }
    }
  }
}

for (const patches of [200, 10_000]) {
  for (const isFirstVisit of [false, true]) {
    const title = `${isFirstVisit ? "first visit" : "cold"}, abmil, ${patches} x 1024, npy`;
    test(title, async ({ browser }) => {
      const contest = await new Contest(browser, "abmil", [patches, 1024], "npy").start();
      const afresh = (host: Host, query: string, run: (page: Page) => Promise<Run>): Runner => {
        if (isFirstVisit) host.line = new Line(20e6, 20);
        return async () => {
          const page = await contest.visit(
            host.url + query,
            isFirstVisit ? "commit" : "networkidle",
          );
          const { seconds, finished } = await run(page);
          await contest.closePages();
          return isFirstVisit ? finished : seconds;
        };
      };
      const peer = afresh(contest.peer, "", async (page) => {
        if (!isFirstVisit) await start(page, contest.peer);
        return contest.score(page);
      });
      const own = afresh(contest.own, "?engine=cpu", (page) => contest.map(page, true));
      // The hosts compress each file when it is first asked for.
      await peer();
      await own();
      await race(title, 5, peer, { "all cores": own });
      await contest.finish();
    });
  }
}
