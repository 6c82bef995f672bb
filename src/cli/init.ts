import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { globSync } from "tinyglobby";
import { routeOf } from "../evidence/exchange.ts";
import { redactRecord } from "../evidence/secrets.ts";
import type { HostPlugins } from "../hosts/choice.ts";
import { defaultHost, serverHosts } from "../hosts/index.ts";
import { buildReport } from "../report/build.ts";
import { placeInGit } from "../report/commit.ts";
import type { Report } from "../report/schema.ts";
import { preparationOf } from "../report/snapshot/entries.ts";
import { applySnapshot } from "../report/snapshot/compare.ts";
import { readSnapshot, SNAPSHOT_FILE } from "../report/snapshot/file.ts";
import { renderFindings, summaryLine } from "../report/terminal.ts";
import { printable } from "../report/text.ts";
import { writeReport } from "../report/write.ts";
import { findSettingsFile, SETTINGS_FILE, SUITE_FILE } from "../settings/load.ts";
import { exitStatus, UsageError } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { withChecker } from "../check/request.ts";
import { groupBy } from "../system/group-by.ts";
import { groupsOnHosts, hostsNamed } from "./check-requests.ts";
import type { PluginDraft, ProjectDraft } from "./init/draft.ts";
import {
  COVERAGE_SPEC,
  MOCK_FILE,
  playwrightConfig,
  servicesLine,
  settingsFile,
  skipLines,
  specFolder,
  suiteFile,
  workflowFile,
} from "./init/files.ts";
import { handlerSpec } from "./init/handler-probes.ts";
import { installCommand, installMissing } from "./init/install.ts";
import { furtherMockFile, mockFile } from "./init/mock.ts";
import { observe } from "./init/observe.ts";
import { specFile } from "./init/probes.ts";
import { recordAndRun } from "./init/record.ts";
import { serversLine } from "./init/servers.ts";
import { print, settingsOfCommand } from "./output.ts";
import { updateSnapshot } from "./snapshot.ts";

export interface InitFlags {
  install: boolean;
  update?: boolean;
  mcp?: string[];
  host?: string[];
}

type File = [path: string, content: string];

export async function init(folders: string[], flags: InitFlags): Promise<number> {
  const root = process.cwd();
  const config = configFile();
  if (flags.update && !existsSync(config))
    throw new UsageError("--update adds to a suite, and there is none. Run init first.");
  const settings = await settingsOfCommand(root);
  if (hostsNamed(flags.host ?? []).some(({ release }) => release))
    throw new UsageError("A suite runs on the tested release of an agent, so leave out the @release of --host.");
  const servers = flags.mcp && serversLine(flags.mcp);
  const groups = await groupsOnHosts(folders, { ...flags, standIn: true }, settings);
  const [{ host, plugins } = { host: defaultHost, plugins: [] }, other] = groups;
  if (other && !serverHosts.includes(other.host))
    throw new UsageError(
      `init writes probes for one host at a time, so name the plugins of ${host.kind.label} or of ${other.host.kind.label}.`,
    );
  const packaged = plugins.find(({ tarball }) => tarball);
  if (packaged) throw new UsageError(`init writes probes for a plugin's folder, but ${packaged.shownAs} is a package.`);

  const release = await host.open(undefined, settings.environment);
  const request = { settings, host, release, plugins, standIn: true, inOrder: true, withTheirServers: true };
  const { run, project } = await withChecker({ ...request, forSuite: true }, (checker) => observe(checker, request));
  const snapshot = readSnapshot(root);
  const hasSnapshot = snapshot !== undefined;
  const runs = redactRecord([run], settings.secrets);
  // A probe must not record what the snapshot knows to be broken. New tools are what `--update` is for.
  const how = { root, isWhole: false, isNarrowed: false, isWarm: false, allowsAdditions: true };
  const report = buildReport(snapshot ? applySnapshot(runs, snapshot, how) : runs, {
    command: "check",
    ...placeInGit(root),
  });
  if (!hasSnapshot && !flags.update) await updateSnapshot([request], [run], false);

  const command = `npx playwright test${config === "playwright.config.ts" ? "" : ` -c ${config}`}`;
  const specs = flags.update
    ? newProbes(project)
    : project.plugins.map((plugin) => ({ plugin, path: `${specFolder(plugin)}/tools.probe.ts` }));
  const fresh = specs.filter(({ path }) => !existsSync(path));
  const files: File[] = [
    ...specs.map(({ path, plugin }): File => [path, specFile(plugin, project)]),
    ...(flags.update ? furtherFiles(project, specs) : firstFiles(project, { config, command, groups, servers })),
  ];
  const hadSuiteFile = existsSync(SUITE_FILE);
  const lines = [
    flags.update ? [] : `${hasSnapshot ? "kept   " : "created"}  ${SNAPSHOT_FILE}`,
    files.map(([path, content]) => `${create(path, content) ? "created" : "kept   "}  ${path}`),
  ].flat();
  const skips = hadSuiteFile || flags.update ? skipLines(fresh.map(({ plugin }) => plugin)).map(printable) : [];
  if (skips.length > 0)
    lines.push(
      "",
      "These tools could not be dispatched. Give them what they need, or add to tools in your settings:",
      ...skips,
    );

  const missing = await installMissing(root, flags.install);
  const suite =
    missing.length > 0 || settings.app
      ? undefined
      : await recordAndRun({
          root,
          config,
          tools: new Map(fresh.flatMap(({ plugin }) => plugin.tools.map(({ title, name }) => [title, name]))),
          preparing: report.runs.flatMap((each) =>
            each.plugins.flatMap(({ tools }) => preparationOf(tools).map(routeOf)),
          ),
          rewrite: (recordings) =>
            fresh.forEach(({ path, plugin }) => writeFileSync(path, specFile(plugin, project, recordings))),
        });
  writeReport(settings.reportFolder, report);
  const next = [
    missing.length > 0
      ? `The suite was not run, so its probes assert only the dispatch. Install ${missing.join(" and ")} as development dependencies, delete the probes, and run init again.`
      : [],
    settings.app ? "The suite was not run, since it goes through your app. Read the new probes first." : [],
    report.ok
      ? []
      : "Fix the errors above first. Only check finds some of them, so a suite that passes does not clear them.",
    flags.update && hasSnapshot && fresh.length > 0
      ? "Add the new tools to the snapshot with:  npx dispatch-probe check --update-snapshot"
      : [],
    flags.update && project.mock?.hosts.some((name) => !hadSuiteFile || !readText(SUITE_FILE).includes(name))
      ? printable(
          `The mock must claim each host that the tools ask. Put into ${SUITE_FILE}:  ${servicesLine(project.mock)}`,
        )
      : [],
    `Run the probes with:  ${command}`,
  ];
  print(
    [renderFindings(report), lines.join("\n") || "Each tool has a probe.", describeSuite(suite), next.flat().join("\n")]
      .filter(Boolean)
      .join("\n\n"),
  );
  return report.ok && (!suite || (typeof suite === "object" && suite.ok)) ? exitStatus.ok : exitStatus.findings;
}

function configFile(): string {
  const own = "playwright.dispatch.config.ts";
  const hasOther =
    globSync("playwright.config.{ts,js,mts,mjs,cts,cjs}").length > 0 && !existsSync("e2e/coverage.probe.ts");
  return hasOther || existsSync(own) ? own : "playwright.config.ts";
}

function firstFiles(
  project: ProjectDraft,
  { config, command, groups, servers }: { config: string; command: string; groups: HostPlugins[]; servers?: string },
): File[] {
  const hasAgent = groups.some(({ host }) => host !== defaultHost && serverHosts.includes(host));
  const check = ["check", ...(hasAgent ? groups.map(({ host }) => `--host ${host.name}`) : [])].join(" ");
  const { plugins, mock, secrets } = project;
  const within = placeInGit(".").project ?? "";
  const workflow = join(
    relative(`/${within}`, "/"),
    ".github/workflows",
    `${["dispatch", ...(within.match(/[\w-]+/g) ?? [])].join("-")}.yml`,
  );
  const files: [string, string | undefined][] = [
    ...plugins.map((plugin): [string, string | undefined] => [
      `${specFolder(plugin)}/handlers.probe.ts`,
      handlerSpec(plugin.handlers, secrets),
    ]),
    ["e2e/coverage.probe.ts", COVERAGE_SPEC],
    [MOCK_FILE, mock && mockFile(mock.service, mock.routes)],
    [findSettingsFile(".") ?? SETTINGS_FILE, settingsFile(project, servers)],
    [SUITE_FILE, suiteFile(project)],
    [config, playwrightConfig(plugins, groups)],
    [workflow, workflowFile(within, installCommand(), command, check)],
  ];
  return files.filter((file): file is File => file[1] !== undefined);
}

/** A file for each tool whose name is in no test yet. */
function newProbes({ plugins }: ProjectDraft): { plugin: PluginDraft; path: string }[] {
  const tests = globSync("**/*.{probe,spec}.*", { ignore: ["**/node_modules/**"] }).map(readText);
  const isNew = (name: string): boolean =>
    !tests.some((code) => ['"', "'", "`"].some((mark) => code.includes(mark + name + mark)));
  return plugins.flatMap((plugin) =>
    groupBy(
      plugin.tools.filter(({ name }) => isNew(name)),
      ({ name }) => name,
    ).map((tools) => ({
      plugin: { ...plugin, tools },
      path: `${specFolder(plugin)}/${encodeURIComponent(tools[0].name)}.probe.ts`,
    })),
  );
}

/** The routes that the new probes need. The mock asks such a file only where it has no answer itself. */
function furtherFiles({ mock }: ProjectDraft, specs: { plugin: PluginDraft }[]): File[] {
  const names = specs.flatMap(({ plugin }) => plugin.tools.map(({ name }) => name));
  const routes = mock?.routes.filter(({ requests }) => requests.some(({ tool = "" }) => names.includes(tool))) ?? [];
  const serial =
    Math.max(1, ...globSync("e2e/mock-*.mjs").map((file) => Number(/\d+(?=\.mjs)/.exec(file)?.[0] ?? 0))) + 1;
  if (!mock || routes.length === 0) return [];
  const isFirst = !existsSync(MOCK_FILE);
  return [isFirst ? [MOCK_FILE, mockFile(mock.service, routes)] : [`e2e/mock-${serial}.mjs`, furtherMockFile(routes)]];
}

function describeSuite(suite: Report | string | undefined): string | undefined {
  if (typeof suite !== "object") return suite && `The suite did not run:\n${suite}`;
  return `${suite.ok ? "The suite passes:" : `${renderFindings(suite)}\n\nThe suite fails:`} ${summaryLine(suite)}`;
}

function create(file: string, content: string): boolean {
  if (existsSync(file)) return false;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content, { flag: "wx" });
  return true;
}
