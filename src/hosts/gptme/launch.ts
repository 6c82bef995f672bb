import { cpSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { stringify } from "smol-toml";
import { isBelowAny } from "../../confinement/policy.ts";
import { projectAround, reachedAt } from "../../confinement/readable.ts";
import type { Form } from "../../evidence/forms.ts";
import { FAILURE, ID_START } from "../../evidence/stand-in.ts";
import { MODEL_NAME } from "../../model/server.ts";
import { writeJson, writeWhole } from "../../system/files.ts";
import { builtFile } from "../../system/package.ts";
import { isWithin, realPathOf } from "../../system/paths.ts";
import type { Command } from "../../system/processes.ts";
import { isPythonEnvironment } from "../../system/source-files.ts";
import { merge, unique } from "../../system/values.ts";
import type { TapOptions, TappedPlugin } from "../../tap/python/events.ts";
import type { SessionPlan } from "../session.ts";
import { FORM_MARK } from "./dialect.ts";
import { CONTROL_TOOL, isBefore } from "./facts.ts";
import type { InstalledRelease } from "./install/release.ts";
import { importFolders } from "./plugins/needs.ts";
import { NOT_SOURCE, type PluginSource } from "./plugins/source.ts";

export interface GptmePlan extends SessionPlan {
  plugins: PluginSource[];
}

export interface Launch {
  command: Command;
  /** Where the launcher writes what the kernel refuses. */
  denialsFile: string;
}

/** Copies the plugins into the session's folder, lists them in the workspace's `gptme.toml`, and gives the command for each format. */
export function prepareLaunch(release: InstalledRelease, plan: GptmePlan): (form: Form) => Launch {
  const { run, folder, plugins, setup } = plan;
  const tapped = plugins.map((plugin, index) => stage(plugin, join(folder, "plugins", String(index))));
  const paths = tapped.flatMap(({ root, isBuiltin, entryPoints }, index) => {
    if (!plugins[index]?.needsParentListed) return isBuiltin ? [] : root;
    // With only its parent listed, gptme looks for no hooks/ or commands/ in it.
    return entryPoints.length > 0 ? dirname(root) : [dirname(root), root];
  });
  const installed = join(folder, "installed");
  for (const [index, plugin] of plugins.entries())
    declareEntryPoints(plugin, join(installed, `plugin${index}.dist-info`));
  const own = plugins.flatMap(({ id }) => (setup.pluginConfig[id] ? [[id, setup.pluginConfig[id]] as const] : []));
  const given = merge(run.settings.hostConfig, own.length > 0 ? { plugin: Object.fromEntries(own) } : {});
  writeWhole(join(run.workspace, "gptme.toml"), stringify(merge(given, { plugins: { paths } })));

  const { handlers } = run.settings;
  const ownHosts = [new URL(run.modelUrl).host];
  const unproxied = [run.settings.env.no_proxy ?? run.settings.env.NO_PROXY ?? [], "127.0.0.1,localhost"].flat().join();
  return (form) => {
    const [home, temporary, optionsFile] = [
      join(folder, form, "home"),
      join(folder, form, "tmp"),
      join(folder, form, "tap.json"),
    ];
    for (const path of [home, temporary]) mkdirSync(path, { recursive: true, mode: 0o700 });
    writeJson(optionsFile, {
      plugins: tapped,
      builtins: plugins.flatMap(({ builtins = [] }) => builtins),
      commandLine: [
        "-n",
        "--no-stream",
        "--name",
        "run",
        "-m",
        `local/${MODEL_NAME}`,
        "--tool-format",
        form,
        "-w",
        run.workspace,
        "Hello.",
      ],
      controlTool: CONTROL_TOOL,
      formMark: FORM_MARK,
      skipped: Object.keys(handlers).filter((label) => plan.madeUpCalls && handlers[label]?.skip),
      needsTokenTable: isBefore(release.version, "0.32.1"),
      ...run.confinement.duties,
      ownHosts,
      allowedHosts: plan.allowedHosts,
      claims: plan.claims,
      standIn: plan.madeUpCalls?.standIn ?? false,
      failure: FAILURE,
      idStart: ID_START,
      clockShiftMs: run.settings.environment.DISPATCH_PROBE_CLOCK_SHIFT_MS ?? 0,
    } satisfies TapOptions);
    const imports = plugins.flatMap(({ needs, sitePackages }) => [...importFolders(needs), sitePackages ?? []].flat());
    const env = {
      ...(plan.madeUpCalls && { TZ: "UTC" }),
      ...run.settings.env,
      PATH: [dirname(release.python), process.env.PATH].join(delimiter),
      HOME: home,
      TMPDIR: temporary,
      LANG: "C.UTF-8",
      NO_COLOR: "1",
      COLUMNS: "500",
      PYTHONPATH: unique([builtFile("tap/python"), installed, ...imports]).join(delimiter),
      PYTHONUNBUFFERED: "1",
      // gptme would read a `.env` in any folder above the cache.
      PYTHON_DOTENV_DISABLED: "1",
      GIT_CEILING_DIRECTORIES: run.scratch,
      OPENAI_BASE_URL: `${run.modelUrl}/v1`,
      // With no such variable, Python takes a Mac's system proxy, even for loopback.
      ...Object.fromEntries(["NO_PROXY", "no_proxy"].map((name) => [name, unproxied])),
      GPTME_CHECK: "false",
      GPTME_TIKTOKEN_TIMEOUT: "0",
    };
    const args = ["-m", "dispatch_probe_tap", optionsFile];
    const command = { name: `gptme ${release.version}`, file: release.python, args, cwd: run.workspace, env };
    const denialsFile = join(folder, form, "denials.jsonl");
    const reads = [...imports, ...plugins.flatMap((plugin) => (plugin.builtins ? [] : projectAround(plugin.folder)))];
    const needs = { reads, hosts: [...ownHosts, ...plan.allowedHosts], denialsFile };
    return { command: run.confinement.confine({ ...command, withChannel: true }, needs), denialsFile };
  };
}

/** As an installer would, so that gptme itself loads them. */
function declareEntryPoints({ entryPoints = {} }: PluginSource, folder: string): void {
  const lines = Object.entries(entryPoints).flatMap(([group, entries]) => [
    `[${group}]`,
    ...Object.entries(entries).map((entry) => entry.join(" = ")),
  ]);
  if (lines.length > 0) writeWhole(join(folder, "entry_points.txt"), lines.join("\n"));
}

/** Each copy stands alone in its parent, so that the parent can be listed. */
function stage(plugin: PluginSource, parent: string): TappedPlugin {
  const { id, folder, packages, builtins, madeUp, needsParentListed } = plugin;
  const entryPoints = Object.values(plugin.entryPoints ?? {}).flatMap(Object.keys);
  // gptme passes over an entry point whose plugin has the name of a folder in its paths.
  const root = join(parent, needsParentListed && entryPoints.length > 0 ? `${id}-source` : id);
  const own = [folder, ...projectAround(folder)];
  const isSource = (path: string, copy: string): boolean => {
    const real = realPathOf(path);
    // A link that leads elsewhere stays one, so that the confinement decides what may be read through it.
    if (real && !isBelowAny(own, real) && reachedAt(real).length === 0) return (symlinkSync(real, copy), false);
    if (real && path !== folder && isWithin(real, realPathOf(dirname(path)) ?? "")) return false;
    const stats = statSync(path, { throwIfNoEntry: false });
    const isCopyable = stats?.isFile() || (stats?.isDirectory() && !isPythonEnvironment(path));
    return path === folder || (!NOT_SOURCE.test(basename(path)) && Boolean(isCopyable));
  };
  if (!builtins) cpSync(folder, root, { recursive: true, dereference: true, filter: isSource });
  return {
    id,
    root,
    packages,
    entryPoints,
    isBuiltin: builtins !== undefined,
    variables: madeUp?.env ?? {},
    anyKey: madeUp?.anyKey,
  };
}
