import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  { ignores: [".scaffold", "typings/messages.d.ts"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    // tsc checks the names in the source, against the globals that Zotero has.
    rules: { "no-undef": "off", eqeqeq: "error", "no-eval": "error", "no-new-func": "error" },
  },
  {
    // Zotero calls these functions by name, and the bundle assigns the variable.
    files: ["addon/bootstrap.js"],
    rules: { "@typescript-eslint/no-unused-vars": ["error", { vars: "local" }], "no-unassigned-vars": "off" },
    languageOptions: { sourceType: "script" },
  },
);
