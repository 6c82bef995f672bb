import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { redactRecord } from "../evidence/secrets.ts";
import { defaultHost } from "../hosts/index.ts";
import { buildReport } from "../report/build.ts";
import { placeInGit } from "../report/commit.ts";
import { renderFindings } from "../report/terminal.ts";
import { printable } from "../report/text.ts";
import { writeReport } from "../report/write.ts";
import { findSettingsFile, SETTINGS_FILE } from "../settings/load.ts";
import { exitStatus, UsageError } from "../system/errors.ts";
import { packageFacts } from "../system/package.ts";
import { runOrFail } from "../system/processes.ts";
import { step } from "../system/progress.ts";
import { findPlugins } from "../check/find-plugins.ts";
import { withChecker } from "../check/request.ts";
import {
  COVERAGE_SPEC,
  MOCK_FILE,
  playwrightConfig,
  settingsFile,
  skipLines,
  specFolder,
  standInSettings,
} from "./init/files.ts";
import { handlerSpec } from "./init/handler-probes.ts";
import { mockFile } from "./init/mock.ts";
import { observe } from "./init/observe.ts";
import { specFile } from "./init/probes.ts";
import { print, settingsOfCommand } from "./output.ts";

export interface InitFlags {
  install: boolean;
}

const PLAYWRIGHT = "@playwright/test";

export async function init(folders: string[], flags: InitFlags): Promise<number> {
  const root = process.cwd();
  const settings = await settingsOfCommand(root);
  const [{ host, plugins } = { host: defaultHost, plugins: [] }, other] = await findPlugins(folders, settings);
  if (other)
    throw new UsageError(
      `init writes probes for one host at a time, so name the plugins of ${host.kind.label} or of ${other.host.kind.label}.`,
    );
  const packaged = plugins.find(({ tarball }) => tarball);
  if (packaged) throw new UsageError(`init writes probes for a plugin's folder, but ${packaged.shownAs} is a package.`);

  const request = {
    settings,
    host,
    release: await host.open(undefined, settings.environment),
    plugins,
    standIn: true,
  };
  const { run, project } = await withChecker(request, (checker) => observe(checker, request));
  const { plugins: drafts, mock } = project;

  const ownSettings = findSettingsFile(root);
  const hasOtherConfig = ["ts", "js", "mts", "mjs", "cts", "cjs"].some((ending) =>
    existsSync(`playwright.config.${ending}`),
  );
  const config =
    hasOtherConfig && !existsSync("e2e/coverage.probe.ts") ? "playwright.dispatch.config.ts" : "playwright.config.ts";
  const files: [string, string][] = [
    [ownSettings ? relative(root, ownSettings) : SETTINGS_FILE, settingsFile(project)],
    [
      existsSync("playwright.dispatch.config.ts") ? "playwright.dispatch.config.ts" : config,
      playwrightConfig(drafts, host === defaultHost ? undefined : host.name),
    ],
    ...drafts.map((plugin): [string, string] => [`${specFolder(plugin)}/tools.probe.ts`, specFile(plugin, project)]),
    ...drafts.flatMap((plugin): [string, string][] => {
      const spec = handlerSpec(plugin.handlers, project.secrets);
      return spec ? [[`${specFolder(plugin)}/handlers.probe.ts`, spec]] : [];
    }),
    ["e2e/coverage.probe.ts", COVERAGE_SPEC],
  ];
  if (mock) files.push([MOCK_FILE, mockFile(mock.service, mock.routes)]);
  const lines = files.map(([file, content]) => (create(file, content) ? `created  ${file}` : `kept     ${file}`));
  const additions = standInSettings(project).split("\n").filter(Boolean).map(printable);
  if (ownSettings && additions.length > 0) lines.push("", "The probes need these in your settings:", ...additions);
  const skips = skipLines(drafts).map(printable);
  if (ownSettings && skips.length > 0)
    lines.push(
      "",
      "These tools could not be dispatched. Give them what they need, or add to tools in your settings:",
      ...skips,
    );

  const missing = await installMissing(root, flags);
  const report = buildReport([run], { command: "check", ...placeInGit(root) });
  writeReport(settings.reportFolder, redactRecord(report, settings.secrets));
  const command = `npx playwright test${files[1]?.[0] === "playwright.config.ts" ? "" : ` -c ${files[1]?.[0]}`}`;
  const next = [
    missing.length > 0 ? `Install ${missing.join(" and ")} as development dependencies.` : [],
    report.ok
      ? []
      : "Fix the errors above first. Only check finds some of them, so a suite that passes does not clear them.",
    `Run the probes with:  ${command}`,
  ];
  print([renderFindings(report), lines.join("\n"), next.flat().join("\n")].filter(Boolean).join("\n\n"));
  return report.ok ? exitStatus.ok : exitStatus.findings;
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
