// Times Milscope beside a peer. They take turns, so that a slow spell of the machine hits both.

/** Does the work once, and gives the seconds that count. */
export type Runner = () => Promise<number> | number;

export function timed(work: () => unknown): number {
  const started = performance.now();
  work();
  return (performance.now() - started) / 1000;
}

export function median(values: number[]): number {
  return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/** Prints the peer's median time, and for each of `ours` that and the median of the ratios. */
export async function race(
  title: string,
  rounds: number,
  peer: Runner,
  ours: Record<string, Runner>,
): Promise<void> {
  const runners = [peer, ...Object.values(ours)];
  const seconds = runners.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, run] of runners.entries()) seconds[index].push(await run());
  }
  const [theirs, ...own] = seconds;
  const time = (values: number[]): string => `${(1000 * median(values)).toFixed(0)} ms`;
  const results = Object.keys(ours).map((name, index) => {
    const ratio = median(own[index].map((seconds, round) => theirs[round] / seconds));
    return `${name} ${time(own[index])}, ${ratio.toFixed(2)}x`;
  });
  console.log(`| ${[title, `peer ${time(theirs)}`, ...results].join(" | ")} |`);
}

/** The largest difference between two lists, or infinity if they do not match up. */
export function difference(a: number[], b: number[]): number {
  if (a.length !== b.length) return Infinity;
  return a.reduce((most, value, index) => Math.max(most, Math.abs(value - b[index])), 0);
}
