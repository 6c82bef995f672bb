import { fileURLToPath } from "node:url";
import { severityOf } from "../../../src/rules/table/index.ts";
import { format } from "../../../src/wording/format.ts";
import { buildReport } from "../../../src/report/build.ts";
import { readReport } from "../../../src/report/read.ts";

export const FORM = "openai/tool-search";
export const OTHER_FORM = "ollama/direct";

export const referenceFile = fileURLToPath(new URL("reference-run.json", import.meta.url));
/** Written by a real run of the suites over the six reference plugins. */
export const reference = readReport(referenceFile);

export const tool = (name, verdict = "dispatched", rest = {}) => ({ name, verdict, ...rest });
export const plugin = (id, tools, findings = []) => ({ id, tools, findings });
export const run = (plugins, version = "2026.9.6", rest = {}) => ({
  host: { name: "openclaw", version },
  plugins,
  ...rest,
});
export const reportOn = (...plugins) => buildReport([run(plugins)]);
export const found = (code, name, rest = {}) => ({
  code,
  severity: severityOf(code),
  tool: name,
  message: `${JSON.stringify(name ?? "it")} has a fault.`,
  fix: "mend it",
  ...rest,
});
export const neverDispatched = (name) =>
  format({ code: "never-dispatched", severity: "error", tool: name, args: { cause: "tool" } });
export const brokenPlugin = (id, name, code = "tool-crashed", rest = {}) =>
  plugin(id, [tool(name, "broken")], [found(code, name, rest)]);

/** The reference run, rewritten as if five manifests had no contracts, on a release that minds and one that does not. */
export function upgradeReport() {
  const on = (version, drops) => {
    const plugins = reference.runs[0].plugins.map((each) => {
      if (each.id === "pinchy-files") return each;
      const names = each.tools.map(({ name }) => name);
      const stages = {
        registered: true,
        declared: false,
        offered: !drops,
        executed: !drops,
        audited: !drops,
        delivered: !drops,
      };
      const findings = names.map((name) =>
        found("undeclared-tool", name, {
          severity: drops ? "error" : "warning",
          message: `index.ts registers "${name}", but openclaw.plugin.json does not list it${drops ? `, so OpenClaw ${version} drops it` : ""}.`,
          fix: `add  "contracts": { "tools": ${JSON.stringify(names)} }  to openclaw.plugin.json`,
          stages,
          location: { file: `plugins/${each.id}/openclaw.plugin.json`, line: 1 },
        }),
      );
      const log = [`[plugins] ${each.id} loaded`];
      return { ...each, findings, log, tools: drops ? names.map((name) => tool(name, "broken")) : each.tools };
    });
    return run(plugins, version, { forms: [FORM] });
  };
  return buildReport([on("2026.4.9", false), on("2026.5.3", true)]);
}

export const MARKUP = `<img src=x onerror="document.title='ran'"></pre></script>]]>&amp; a|b\\|c \`d\` **e** _f_ [g](h) ~~i~~ {0} www.a.test`;
export const CONTROLS = "\x1b[31m\x07\0\x9b\u202e\uffff\ud800";
export const SPELLED = "\\u001b[31m\\u0007\\u0000\\u009b\\u202e\\uffff\\ud800";

/** A report with `text` wherever a plugin, a host or a config chooses the words. */
export function reportSaying(text) {
  const call = { ...reference.runs[0].plugins[0].tools[0].calls[0], agent: text, arguments: { text }, result: text };
  const working = [
    tool(text, "dispatched", { description: text, calls: [call] }),
    tool("shy", "refused", { note: text }),
  ];
  const error = found("tool-crashed", text, { message: text, fix: text, location: { file: text } });
  const agents = [{ id: text, tools: [{ plugin: text, tool: text, callable: false, hiddenBy: text }] }];
  const runs = [
    run([{ ...plugin(text, working), log: [text] }], "2026.4.9"),
    run([plugin(text, [tool(text, "broken")], [error])], "2026.5.3", { agents }),
  ];
  return buildReport(runs, { problems: [text] });
}

/** 500 tools in 5 plugins, of which the second release loses 100. */
export function largeReport(messageOf = (name) => `"${name}" has a fault.`) {
  const [{ calls }] = reference.runs[0].plugins[0].tools;
  const plugins = (lost) =>
    [0, 1, 2, 3, 4].map((index) => {
      const names = Array.from({ length: 100 }, (_, number) => `tool_${index}_${number}`);
      const findings =
        index === lost ? names.map((name) => found("tool-crashed", name, { message: messageOf(name) })) : [];
      const tools = names.map((name) => tool(name, index === lost ? "broken" : "dispatched", { calls }));
      return plugin(`plugin-${index}`, tools, findings);
    });
  return buildReport([run(plugins(), "2026.8.2"), run(plugins(3))]);
}

export function agentsReport() {
  const entry = (name, hiddenBy) => ({ plugin: "crm", tool: name, callable: !hiddenBy, hiddenBy });
  const agents = [
    { id: "smithers", tools: [entry("crm_find"), entry("crm_wipe")] },
    { id: "intern", tools: [entry("crm_find"), entry("crm_wipe", "tools.deny")] },
  ];
  return buildReport([run([plugin("crm", [tool("crm_find"), tool("crm_wipe")])], "2026.9.6", { agents })]);
}
