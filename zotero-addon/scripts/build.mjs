// Builds the add-on into the Python package, from which `tagwright addon` packs it without Node.
// With --check it writes nothing there, and fails if what is there is stale.

import { cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

// The scaffold's own shutdown command kills every process named zotero.
process.env.ZOTERO_PLUGIN_KILL_COMMAND ??= "exit 0";
// Its library is used rather than its command line, which looks for updates on the network.
const { Build, Config } = await import("zotero-plugin-scaffold");

const BUILT = ".scaffold/build/addon";
const BUNDLE = "../service/tagwright/web/addon/bundle";

await new Build(await Config.loadConfig({})).run();

// Every bundle that differs from the one before gets the next build number, so that an installed add-on can tell
// whether it is the service's own, and which of the two is newer.
const manifest = JSON.parse(readFileSync(`${BUILT}/manifest.json`, "utf8"));
const last = Number(JSON.parse(readFileSync(`${BUNDLE}/manifest.json`, "utf8")).version.split(".")[3] ?? 0);
const stamp = (/** @type {number} */ build) =>
  writeFileSync(
    `${BUILT}/manifest.json`,
    JSON.stringify({ ...manifest, version: `${manifest.version}.${build}` }, null, 2),
  );

stamp(last);
const [built, bundled] = [contents(BUILT), contents(BUNDLE)];
const stale = Object.keys({ ...built, ...bundled }).filter((name) => built[name] !== bundled[name]);
if (stale.length && process.argv.includes("--check")) {
  console.error(`${BUNDLE} is stale (${stale.join(", ")}). Run "npm run build" and commit the result.`);
  process.exit(1);
} else if (stale.length) {
  stamp(last + 1);
  rmSync(BUNDLE, { recursive: true, force: true });
  cpSync(BUILT, BUNDLE, { recursive: true });
}

function contents(folder) {
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}
