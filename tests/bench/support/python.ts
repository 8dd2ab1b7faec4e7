// The scripts that write the workloads and run PyTorch.

import { execFileSync } from "node:child_process";
import { join } from "node:path";

export const PEERS = join(import.meta.dirname, "../peers");

/** Runs one of them in a folder, and gives what it prints. */
export function python(
  cwd: string,
  script: string,
  args: (string | number)[],
  env: Record<string, string> = {},
): string {
  const program = process.env.MILSCOPE_BENCH_PYTHON ?? "python3";
  return execFileSync(program, ["-B", join(PEERS, `${script}.py`), ...args.map(String)], {
    cwd,
    env: { ...process.env, PYTHONPATH: join(PEERS, "../../fixtures"), ...env },
    encoding: "utf8",
    stdio: "pipe",
  });
}
