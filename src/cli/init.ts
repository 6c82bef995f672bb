import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import type { Checkup } from "../probe/check/checkup.ts";
import { buildReport } from "../report/build.ts";
import type { PluginReport } from "../report/schema.ts";
import { renderFindings } from "../report/terminal.ts";
import { printable } from "../report/text.ts";
import { findSettingsFile, loadSettings, SETTINGS_FILE } from "../settings/load.ts";
import { exitStatus, UsageError } from "../system/errors.ts";
import { packageFacts } from "../system/package.ts";
import { runOrFail } from "../system/processes.ts";
import { step } from "../system/progress.ts";
import { shorten } from "../system/values.ts";
import { findHost, findTargets, withCheckup } from "./examination.ts";
import {
  COVERAGE_SPEC,
  playwrightConfig,
  type PluginDraft,
  settingsFile,
  skipLines,
  specFile,
  specFolder,
  type ToolDraft,
} from "./init-files.ts";

export interface InitFlags {
  install: boolean;
}

const PLAYWRIGHT = "@playwright/test";

export async function init(folders: string[], flags: InitFlags): Promise<number> {
  const root = process.cwd();
  const settings = await loadSettings(root);
  const targets = await findTargets(folders, settings);
  const packaged = targets.find(({ tarball }) => tarball);
  if (packaged)
    throw new UsageError(`init writes probes for a plugin's folder, but ${packaged.source.shownAs} is a package.`);

  const { run, drafts } = await withCheckup(
    { settings, host: await findHost(undefined, settings), targets, standIn: true },
    async (checkup) => {
      await checkup.callEveryTool();
      const report = checkup.report();
      const folderOf = (id: string): string =>
        relative(root, targets.find(({ source }) => source.id === id)?.source.folder ?? root) || ".";
      return {
        run: report,
        drafts: report.plugins.map((plugin): PluginDraft => ({
          id: plugin.id,
          folder: folderOf(plugin.id),
          tools: draftTools(plugin, checkup),
        })),
      };
    },
  );

  const ownSettings = findSettingsFile(root);
  const hasOtherConfig = ["ts", "js", "mts", "mjs", "cts", "cjs"].some((ending) =>
    existsSync(`playwright.config.${ending}`),
  );
  const config =
    hasOtherConfig && !existsSync("e2e/coverage.probe.ts") ? "playwright.dispatch.config.ts" : "playwright.config.ts";
  const files: [string, string][] = [
    [ownSettings ? relative(root, ownSettings) : SETTINGS_FILE, settingsFile(drafts)],
    [existsSync("playwright.dispatch.config.ts") ? "playwright.dispatch.config.ts" : config, playwrightConfig(drafts)],
    ...drafts.map((plugin): [string, string] => [`${specFolder(plugin)}/tools.probe.ts`, specFile(plugin)]),
    ["e2e/coverage.probe.ts", COVERAGE_SPEC],
  ];
  const lines = files.map(([file, content]) => (create(file, content) ? `created  ${file}` : `kept     ${file}`));
  const skips = skipLines(drafts).map(printable);
  if (ownSettings && skips.length > 0)
    lines.push(
      "",
      "These tools could not be dispatched. Give them what they need, or add to tools in your settings:",
      ...skips,
    );

  const missing = await installMissing(root, flags);
  const report = buildReport([run]);
  const command = `npx playwright test${files[1]?.[0] === "playwright.config.ts" ? "" : ` -c ${files[1]?.[0]}`}`;
  const next = [
    missing.length > 0 ? `Install ${missing.join(" and ")} as development dependencies.` : [],
    report.ok ? [] : "The suite will fail until the errors above are fixed.",
    `Run the probes with:  ${command}`,
  ];
  console.log([renderFindings(report), lines.join("\n"), next.flat().join("\n")].filter(Boolean).join("\n\n"));
  return report.ok ? exitStatus.ok : exitStatus.findings;
}

function draftTools({ id, tools }: PluginReport, { tallies }: Checkup): ToolDraft[] {
  return tools.map(({ name, verdict, note = verdict }) => {
    const calls = [...tallies.of(id, name).samples.values()];
    const { args } = (calls.find((call) => call.verdict === verdict) ?? calls[0])?.evidence ?? {};
    const obstacle =
      verdict === "refused"
        ? `It refuses made-up arguments: ${shorten(note, 120)}`
        : verdict === "unprobed"
          ? note
          : undefined;
    return { name, args, obstacle, refused: verdict === "refused" };
  });
}

function create(file: string, content: string): boolean {
  if (existsSync(file)) return false;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { flag: "wx" });
  return true;
}

/** Gives the packages that the user still has to install. */
async function installMissing(root: string, { install }: InitFlags): Promise<string[]> {
  const isMissing = (name: string): boolean =>
    !createRequire(join(root, "index.js"))
      .resolve.paths(name)
      ?.some((folder) => existsSync(resolve(folder, name)));
  const usesNpm = !["pnpm-lock.yaml", "yarn.lock", "bun.lock"].some((lockfile) => existsSync(lockfile));
  if (install && usesNpm && isMissing(PLAYWRIGHT) && !isMissing(packageFacts.name)) {
    const name = `Installing ${PLAYWRIGHT}`;
    await step(name, () =>
      runOrFail({
        name,
        file: "npm",
        args: ["install", "--save-dev", "--no-audit", "--no-fund", PLAYWRIGHT],
        cwd: root,
      }),
    );
  }
  return [packageFacts.name, PLAYWRIGHT].filter(isMissing);
}
