// A network between a browser and a host that gzips and lets files be cached, as GitHub Pages does.

import type { IncomingMessage, ServerResponse } from "node:http";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";

const PACKET = 16 << 10;
/** In milliseconds. A timer that fires this late costs the line no time. */
const LEEWAY = 4;

export class Line {
  /** When all that has been given to the line will have been carried. */
  private free = 0;
  private readonly gzipped = new Map<string | undefined, Buffer>();

  /** All responses share the bandwidth. The `latency` is in milliseconds for each. */
  constructor(
    private readonly bitsPerSecond: number,
    private readonly latency: number,
  ) {}

  async send(
    request: IncomingMessage,
    response: ServerResponse,
    content: Buffer | string,
  ): Promise<void> {
    const body = this.gzipped.get(request.url) ?? gzipSync(content);
    this.gzipped.set(request.url, body);
    await setTimeout(this.latency);
    const etag = `"${body.length}"`;
    response.setHeader("etag", etag).setHeader("cache-control", "max-age=600");
    if (request.headers["if-none-match"] === etag) return void response.writeHead(304).end();

    response.setHeader("content-encoding", "gzip");
    for (let start = 0; start < body.length; start += PACKET) {
      const packet = body.subarray(start, start + PACKET);
      const time = (8000 * packet.length) / this.bitsPerSecond;
      this.free = Math.max(this.free, performance.now() - LEEWAY) + time;
      await setTimeout(Math.max(0, this.free - performance.now()));
      response.write(packet);
    }
    response.end();
  }
}
