import { defineConfig } from "@playwright/test";

export default defineConfig({
  // Software WebGPU compiles and runs shaders slowly.
  timeout: 240_000,
  expect: { timeout: 30_000 },
  workers: 1,
  reporter: "list",
  forbidOnly: Boolean(process.env.CI),
  use: {
    viewport: { width: 1400, height: 860 },
    // It would answer in the place of a host that a test has tampered with.
    serviceWorkers: "block",
    launchOptions: {
      executablePath: process.env.CHROMIUM,
      // Offers a software adapter on machines without a GPU.
      args: ["--enable-unsafe-webgpu"],
    },
  },
  projects: [
    { name: "browser", testDir: "browser" },
    { name: "bench", testDir: "bench" },
    { name: "screenshot", testDir: "screenshot" },
  ],
});
