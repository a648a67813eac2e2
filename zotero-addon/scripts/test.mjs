// Node 20 cannot run TypeScript, so each test file is bundled first.

import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { buildSync } from "esbuild";

const names = readdirSync("test").filter((name) => name.endsWith(".test.mjs"));
buildSync({
  entryPoints: names.map((name) => `test/${name}`),
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  outdir: ".scaffold/tests",
  outExtension: { ".js": ".mjs" },
});
const files = names.map((name) => `.scaffold/tests/${name}`);
process.exit(
  spawnSync(process.execPath, ["--test", "--test-reporter=spec", ...files], { stdio: "inherit" }).status ?? 1,
);
