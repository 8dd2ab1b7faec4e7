// A static host that serves the built site from a sub-path, with no special headers.

import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";
import type { Line } from "./line";

export const SITE = process.env.MILSCOPE_SITE ?? join(import.meta.dirname, "../../../pkg/site");
const SUB_PATH = "/lab/tools/milscope/";
const TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".mjs": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export class Host {
  /** The folder that is served. */
  site = SITE;
  /** The path of every request so far. */
  readonly requests: string[] = [];
  /** Changes to make to files as they are served, by name. `undefined` is a missing file. */
  readonly edits = new Map<string, (text: string) => string | undefined>();

  /** The content type for each extension. */
  readonly types = { ...TYPES };
  /** Files that are missing. */
  withheld?: RegExp;
  /** What responses go through, if not the loopback at its full speed. */
  line?: Line;

  private readonly server = createServer((request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://host");
    this.requests.push(pathname);
    const name = pathname.replace(SUB_PATH, "") || "index.html";
    void this.content(pathname.startsWith(SUB_PATH) ? name : "").then((content) => {
      const type = this.types[extname(name)] ?? "application/octet-stream";
      response.statusCode = content === undefined ? 404 : 200;
      response.setHeader("content-type", type);
      if (this.line) void this.line.send(request, response, content ?? "");
      else response.end(content);
    });
  });

  get url(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${SUB_PATH}`;
  }

  async start(): Promise<this> {
    await new Promise<void>((resolve) => this.server.listen(0, "127.0.0.1", resolve));
    return this;
  }

  stop(): void {
    this.server.closeAllConnections();
    this.server.close();
  }

  /** Runs `script` in a worker before the worker's own code. */
  sabotage(worker: "cpu" | "gpu", script: string): void {
    for (const variant of ["", "-relaxed"]) {
      this.edits.set(`worker-${worker}${variant}.js`, (text) => `{${script}}\n${text}`);
    }
  }

  private async content(name: string): Promise<Buffer | string | undefined> {
    if (this.withheld?.test(name)) return undefined;
    const bytes = await readFile(join(this.site, decodeURIComponent(name))).catch(() => undefined);
    const edit = this.edits.get(name);
    return bytes && edit ? edit(bytes.toString()) : bytes;
  }
}
