// The page thread's work in each frame, from Chromium's own trace.

import type { Page } from "@playwright/test";

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** In microseconds: the start, and the time by the clock and on the processor. */
  ts: number;
  dur?: number;
  tdur?: number;
}

/** Runs `work`, and describes the time that all the page thread's tasks took in each frame. */
export async function frameTimes(page: Page, work: () => Promise<unknown>): Promise<string> {
  const browser = page.context().browser();
  if (!browser) throw new Error("the page has no browser");
  // Keeps frames coming, so that work in a timer is counted in the frame that it delays.
  const ticking = await page.evaluateHandle(() => {
    const ticking = { on: true };
    const tick = (): unknown => ticking.on && requestAnimationFrame(tick);
    tick();
    return ticking;
  });
  const categories = [
    "disabled-by-default-devtools.timeline",
    "disabled-by-default-devtools.timeline.frame",
  ];
  await browser.startTracing(page, { categories });
  await work();
  await page.waitForTimeout(800);
  const trace = JSON.parse((await browser.stopTracing()).toString()) as {
    traceEvents: TraceEvent[];
  };
  await ticking.evaluate((ticking) => (ticking.on = false));

  const events = trace.traceEvents.sort((a, b) => a.ts - b.ts);
  const thread = events.find(({ name }) => name === "BeginMainThreadFrame");
  const frames = [{ clock: 0, processor: 0 }];
  for (const { name, pid, tid, dur = 0, tdur = 0 } of events) {
    if (pid !== thread?.pid || tid !== thread.tid) continue;
    if (name === "BeginMainThreadFrame") frames.push({ clock: 0, processor: 0 });
    if (name !== "RunTask") continue;
    frames[frames.length - 1].clock += dur / 1000;
    frames[frames.length - 1].processor += tdur / 1000;
  }
  const describe = (times: number[]): string =>
    `longest ${Math.max(...times).toFixed(1)} ms, ${times.filter((time) => time >= 16).length} of 16 ms or more`;
  // The first holds the start of the trace itself.
  const counted = frames.slice(1);
  const [processor, clock] = [counted.map((one) => one.processor), counted.map((one) => one.clock)];
  return `${counted.length} frames; on the processor ${describe(processor)}; by the clock ${describe(clock)}`;
}
