// Checks src/api.ts against the service's OpenAPI description, read from standard input.
// For each route that the add-on uses it writes the service's types out, and has the compiler compare the two.

import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

const description = JSON.parse(readFileSync(0, "utf8"));
const routes = [...readFileSync("src/api.ts", "utf8").matchAll(/^ {2}"(GET|POST) (\S+)":/gm)];
const named = new Map();

/** A reply holds every property, even those with a default. */
function type(schema, side) {
  if (schema.$ref) {
    const name = `${side}_${schema.$ref.split("/").pop().replace(/\W/g, "_")}`;
    if (!named.has(name)) {
      named.set(name, "");
      named.set(name, type(description.components.schemas[schema.$ref.split("/").pop()], side));
    }
    return name;
  }
  const union = schema.anyOf ?? schema.oneOf ?? schema.prefixItems;
  const members = union && `(${union.map((each) => type(each, side)).join(" | ")})`;
  if (schema.type === "array") return `${members ?? type(schema.items ?? {}, side)}[]`;
  if (members) return members;
  if ("const" in schema || schema.enum) return (schema.enum ?? [schema.const]).map((v) => JSON.stringify(v)).join("|");
  if (schema.properties) {
    const optional = (name) => (side === "Body" && !schema.required?.includes(name) ? "?" : "");
    const lines = Object.entries(schema.properties).map(([name, v]) => `"${name}"${optional(name)}: ${type(v, side)}`);
    return `{ ${lines.join("; ")} }`;
  }
  if (schema.type === "object") return `Record<string, ${type(Object(schema.additionalProperties), side)}>`;
  return { integer: "number" }[schema.type] ?? schema.type ?? "unknown";
}

const checks = routes.map(([, method = "", path]) => {
  const operation = description.paths[`/api/v1${path}`]?.[method.toLowerCase()];
  if (!operation) {
    console.error(`The service has no route ${method} ${path}.`);
    process.exit(1);
  }
  const json = (part) => part?.content["application/json"].schema ?? { properties: {} };
  const ours = `Routes["${method} ${path}"]`;
  const [reply, body] = [type(json(operation.responses[200]), "Reply"), type(json(operation.requestBody), "Body")];
  return [
    `((reply: ${reply}): ${ours}["reply"] => reply);`,
    `((body: ${ours}["body"]): ${body} => body);`,
    // The service refuses keys that it does not know.
    `((key: keyof ${ours}["body"]): keyof ${body} => key);`,
  ].join("\n");
});

mkdirSync(".scaffold/contract", { recursive: true });
const types = [...named].map(([name, definition]) => `type ${name} = ${definition};`);
const source = ['import type { Routes } from "../../src/api";', ...types, ...checks].join("\n");
writeFileSync(".scaffold/contract/check.ts", source);
const compilerOptions = { strict: true, noEmit: true, types: [], module: "ESNext", moduleResolution: "bundler" };
writeFileSync(".scaffold/contract/tsconfig.json", JSON.stringify({ compilerOptions }));
const { status } = spawnSync("tsc -p .scaffold/contract", { shell: true, stdio: "inherit" });
if (status === 0 && routes.length) console.log(`${routes.length} routes match the service's description.`);
else process.exit(1);
