// The scaffold insists on a repository address in package.json. It is a reserved name, and nothing built uses it.
export default {
  source: ["src", "addon"],
  name: "Tagwright",
  id: "addon@tagwright.invalid",
  namespace: "tagwright",
  // Zotero requires an update address. Nobody can own this one; updates come from `tagwright addon`.
  updateURL: "https://tagwright.invalid/updates.json",
  logLevel: "WARN",
  build: {
    assets: ["addon/**/*.*"],
    fluent: { prefixFluentMessages: false, prefixLocaleFiles: false, dts: "typings/messages.d.ts" },
    prefs: { prefix: "extensions.tagwright", dts: false },
    esbuildOptions: [
      {
        entryPoints: ["src/index.ts"],
        bundle: true,
        globalName: "Tagwright",
        target: "firefox115",
        banner: { js: "// Built from zotero-addon/src by `npm run build`. Do not edit." },
        outfile: ".scaffold/build/addon/content/tagwright.js",
      },
    ],
  },
};
