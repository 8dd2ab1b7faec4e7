// The scripts that write the workloads and run PyTorch.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

export const PEERS = join(import.meta.dirname, "../peers");

/** Keeps glibc from giving large arrays back to the kernel, which saves PyTorch up to half its time. */
const KEEP_MEMORY = { MALLOC_MMAP_MAX_: "0", MALLOC_TRIM_THRESHOLD_: "4000000000" };

/** Runs one of them in a folder, and gives what it prints. */
export function python(cwd: string, script: string, args: (string | number)[]): string {
  const program = process.env.MILSCOPE_BENCH_PYTHON ?? "python3";
  return execFileSync(program, ["-B", join(PEERS, `${script}.py`), ...args.map(String)], {
    cwd,
    env: { ...process.env, ...KEEP_MEMORY, PYTHONPATH: join(PEERS, "../../fixtures") },
    encoding: "utf8",
    stdio: "pipe",
  });
}
