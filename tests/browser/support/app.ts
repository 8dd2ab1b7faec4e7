// The page, as tests drive it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test as base, expect, type JSHandle, type Locator, type Page } from "@playwright/test";
import { type Case, FIXTURES, type Settings } from "./cases";
import { Host } from "./host";
import type { Scored } from "./ihc";

export interface Report {
  engine: string;
  slides: {
    name: string;
    patches: number;
    classes: string[];
    probabilities: number[] | null;
    values: number[] | null;
    label: string | null;
    warning: string | null;
    patch_size: number | null;
    coords: number[][] | null;
    scores: number[][];
  }[];
  errors: { file: string; message: string }[];
  unpaired: string[];
  classified?: unknown;
  ihc?: Scored;
}

declare global {
  interface Window {
    milscope: { open(files: File[], settings?: Settings): Promise<Report> };
  }
}

/** A file below a root folder, or that and the name to give it. */
export type Named = string | [path: string, name: string];

export class App {
  constructor(
    readonly page: Page,
    readonly host: Host,
  ) {}

  /** The attention map, which is the last one. */
  get map(): Locator {
    return this.page.locator(".map").last();
  }

  /** The values of the selected patch. */
  get patch(): Locator {
    return this.page.locator(".patch");
  }

  get slideName(): Locator {
    return this.page.locator(".slide-name");
  }

  get status(): Locator {
    return this.page.getByRole("status");
  }

  get alert(): Locator {
    return this.page.getByRole("alert");
  }

  async visit(query = ""): Promise<void> {
    await this.page.goto(this.host.url + query);
  }

  /** `File`s that are backed by the disk, as a user's are. */
  async files(files: Named[], root = FIXTURES): Promise<JSHandle<File[]>> {
    const named = files.map((file) => (typeof file === "string" ? [file, file] : file));
    const input = await this.page.evaluateHandle(() =>
      Object.assign(document.createElement("input"), { type: "file", multiple: true }),
    );
    await input.setInputFiles(named.map(([path]) => join(root, path)));
    return input.evaluateHandle(
      (input, named) => [...(input.files ?? [])].map((file, i) => new File([file], named[i][1])),
      named,
    );
  }

  async open(files: Named[], root = FIXTURES, settings?: Settings): Promise<Report> {
    return (await this.files(files, root)).evaluate(
      (files, settings) => window.milscope.open(files, settings),
      settings,
    );
  }

  /** Opens a case's files and checks the report. */
  async run(one: Case): Promise<Report> {
    const report = await this.open(one.files, one.root, one.settings);
    one.check(report);
    return report;
  }

  /** Drags files onto the page. */
  async drop(files: Named[], root = FIXTURES): Promise<void> {
    const dataTransfer = await (
      await this.files(files, root)
    ).evaluateHandle((files) => {
      const transfer = new DataTransfer();
      for (const file of files) transfer.items.add(file);
      return transfer;
    });
    await this.page.dispatchEvent("h1", "dragenter", { dataTransfer });
    await expect(this.page.getByText("Drop to open")).toBeVisible();
    await this.page.dispatchEvent("h1", "drop", { dataTransfer });
  }

  /** Drops files or folders as the operating system would. */
  async dropFromDisk(...files: string[]): Promise<void> {
    const session = await this.page.context().newCDPSession(this.page);
    const data = { items: [], files, dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"] as const) {
      await session.send("Input.dispatchDragEvent", { type, x: 200, y: 20, data });
    }
  }

  /** Waits until the camera rests and the maps are painted for it. */
  async settled(): Promise<void> {
    await this.page.waitForTimeout(100);
    await expect(this.page.locator(".surface[aria-busy=true]")).toHaveCount(0);
  }

  async showLayer(label: string): Promise<void> {
    await this.page.getByLabel("Layer", { exact: true }).selectOption({ label });
    await this.settled();
  }

  /** Chooses a tab, a tool or a screen. */
  async choose(name: string): Promise<void> {
    await this.page.getByRole("radiogroup").getByText(name, { exact: true }).click();
  }

  /** Opens the sheet of display settings. */
  async display(): Promise<void> {
    await this.page.getByText("Display", { exact: true }).click();
  }

  /** Types into a field and leaves it. */
  async enter(label: string, text: string): Promise<void> {
    const field = this.page.getByLabel(label, { exact: true });
    await field.fill(text);
    await field.press("Enter");
  }

  /** Gives what one of the Export menu's commands saves. */
  async export(command: string): Promise<{ name: string; bytes: Buffer }> {
    await this.page.getByText("Export", { exact: true }).click();
    const saving = this.page.waitForEvent("download");
    await this.page
      .locator(".command", { has: this.page.getByText(command, { exact: true }) })
      .click();
    const download = await saving;
    return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
  }

  /** The bytes of wasm memory of the page and all its workers. Such memory never shrinks. */
  async wasmMemory(): Promise<number> {
    // Starting a module that is running only gives back its exports, and any other has nothing to start.
    const measure = async (scripts: string[]): Promise<number> => {
      const memory = async (script: string): Promise<number> => {
        const module = (await import(script)) as { initSync(): WebAssembly.Exports };
        return (module.initSync().memory as WebAssembly.Memory).buffer.byteLength;
      };
      return Promise.any(scripts.map(memory));
    };
    const fetched = await this.page.evaluate(() =>
      performance.getEntriesByType("resource").map(({ name }) => name),
    );
    const scripts = fetched
      .filter((name) => name.includes("_bg.wasm"))
      .map((name) => name.replace("_bg.wasm", ".js"));
    let bytes = await this.page.evaluate(measure, scripts);
    for (const worker of this.page.workers()) bytes += await worker.evaluate(measure, scripts);
    return bytes;
  }
}

/** Gives each test the page on a host of its own, and fails it if the page's code panics. */
export const test = base.extend<{ app: App }>({
  app: async ({ page }, use) => {
    const host = await new Host().start();
    const panics: string[] = [];
    page.on("pageerror", (error) => {
      if (!/worker-[cg]pu|sabotage/.test(`${error.message} ${error.stack}`)) {
        panics.push(error.message);
      }
    });
    page.on("console", (message) => {
      if (/^panicked at (src|.*(reactive_graph|leptos|tachys))/.test(message.text()))
        panics.push(message.text().slice(0, 400));
    });
    await use(new App(page, host));
    host.stop();
    expect(panics).toEqual([]);
  },
});
