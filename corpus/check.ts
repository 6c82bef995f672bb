import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { execa } from "execa";
import { pythonPrograms } from "../scripts/python-programs.ts";
import { readReport } from "../src/report/read.ts";
import type { PluginReport } from "../src/report/schema.ts";
import { builtFile } from "../src/system/package.ts";
import { labelOf, type Row, type Table } from "./table.ts";

const UV = "uv==0.14.0";
const SERVERS_FILE = "servers.json";
/** Many servers start at once, and on a small machine they miss the host's own limits. */
const PATIENCE = { connectionTimeoutMs: 120_000, requestTimeoutMs: 120_000 };

/** Checks the packages with one run of the built command. `trouble` is why that run proves nothing. */
export async function checkTogether(
  rows: Row[],
  { openclaw, dependenciesAsOf }: Omit<Table, "packages">,
  { cwd, out }: { cwd: string; out: string },
): Promise<{ plugins: PluginReport[] } | { trouble: string }> {
  const mcpServers = Object.fromEntries(rows.flatMap(serverEntryOf));
  writeFileSync(join(cwd, SERVERS_FILE), JSON.stringify({ mcpServers }));
  const words = [
    ...rows.flatMap(wordsOf),
    ...(Object.keys(mcpServers).length > 0 ? ["--mcp-config", SERVERS_FILE, "--allow-writes"] : []),
    ...(rows.some(({ kind }) => kind === "gptme-builtins") ? [] : ["--openclaw", openclaw]),
  ];
  const uv = rows.some(({ kind }) => kind === "pypi-server") ? [await pythonPrograms([UV])] : [];
  const env = {
    PATH: [...uv, process.env.PATH].join(delimiter),
    // A pinned package still takes the newest of its dependencies, whose releases would change its figures.
    npm_config_before: dependenciesAsOf,
    UV_EXCLUDE_NEWER: dependenciesAsOf,
  };
  const args = [builtFile("cli/main.js"), "check", ...words, "--out", out];
  const { exitCode, signal, stdout } = await execa(process.execPath, args, {
    cwd,
    env,
    stderr: "inherit",
    reject: false,
  });
  if (exitCode !== 0 && exitCode !== 1) return { trouble: `check ended with ${exitCode ?? signal}.\n${stdout}` };
  return { plugins: readReport(join(out, "report.json")).runs.flatMap(({ plugins }) => plugins) };
}

function wordsOf(row: Row): string[] {
  if (row.kind === "gptme-builtins") return ["--gptme", row.version, "--builtin", row.args.join()];
  return row.kind === "openclaw-plugin" ? [labelOf(row)] : [];
}

function serverEntryOf(row: Row): [string, object][] {
  if (row.kind !== "npm-server" && row.kind !== "pypi-server") return [];
  const [command, ...flags] = row.kind === "npm-server" ? ["npx", "--yes"] : ["uvx"];
  return [[row.id, { command, args: [...flags, labelOf(row), ...row.args], env: row.env, ...PATIENCE }]];
}
