import { z } from "zod";
import { runProcess } from "../../system/processes.ts";
import { jsonIn } from "../../system/values.ts";
import type { PreloadOptions } from "../../tap/node/events.ts";
import type { RunContext } from "../session.ts";
import { hostCommand, needsOfHost } from "./environment.ts";
import type { InstalledRelease } from "./install/release.ts";
import type { StagedPlugin } from "./plugins/stage.ts";

const issue = z.object({ path: z.string(), message: z.string() });
const verdict = z.object({ issues: z.array(issue).default([]) });

export type ConfigIssue = z.output<typeof issue>;

/**
 * A gateway that refuses its config may not say why. This command does, in a fraction of a boot's time. It gives
 * `undefined` if there was no verdict. It may import a plugin, whose files are in `reads`.
 */
export async function validateConfig(
  host: InstalledRelease,
  { confinement }: RunContext,
  { folder, reads = [], guard }: { folder: string; reads?: string[]; guard?: Partial<PreloadOptions> },
): Promise<ConfigIssue[] | undefined> {
  const command = hostCommand(host, folder, ["config", "validate", "--json"], guard);
  const needs = needsOfHost(host);
  const confined = confinement.confine(command, { ...needs, reads: [...needs.reads, ...reads] });
  const { code, output } = await runProcess(confined, 120_000);
  const lines = output.lines();
  const json = lines.slice(
    lines.findIndex((line) => line.startsWith("{")),
    lines.findLastIndex((line) => /^(\{.*)?\}$/.test(line)) + 1,
  );
  const issues = verdict.safeParse(jsonIn(json.join("\n"))).data?.issues ?? [];
  return code === 0 || issues.length > 0 ? issues : undefined;
}

/**
 * What the host has against each plugin. Some releases do not say whose manifest they refuse, so the plugins are then
 * validated by halves. An issue that stays with no plugin loaded is nobody's.
 */
export async function complaintsByPlugin(
  plugins: StagedPlugin[],
  validate: (plugins: StagedPlugin[]) => Promise<ConfigIssue[]>,
): Promise<Map<string, string[]>> {
  const issues = await validate(plugins);
  const about = ({ source: { id } }: StagedPlugin): ConfigIssue[] =>
    issues.filter(({ path }) => path.replace(/\.config(\..*)?$/, "") === `plugins.entries.${id}`);
  const complaints = new Map(
    plugins
      .filter((plugin) => about(plugin).length > 0)
      .map((plugin) => [plugin.source.id, about(plugin).map(describe)]),
  );
  const unclaimed = issues.filter(
    (each) => each.path.startsWith("plugins") && !plugins.some((plugin) => about(plugin).includes(each)),
  );
  const rest = plugins.filter(({ source }) => !complaints.has(source.id));
  if (unclaimed.length === 0 || rest.length === 0) return complaints;

  const [only] = plugins;
  if (only && plugins.length === 1)
    return (await validate([])).length > 0 ? complaints : new Map([[only.source.id, unclaimed.map(describe)]]);
  const middle = Math.ceil(rest.length / 2);
  for (const half of [rest.slice(0, middle), rest.slice(middle)].filter(({ length }) => length > 0)) {
    for (const [id, found] of await complaintsByPlugin(half, validate)) complaints.set(id, found);
  }
  return complaints;
}

function describe({ path, message }: ConfigIssue): string {
  const setting = /\.config\.(.+)/.exec(path)?.[1];
  return `${setting ? `the setting ${setting} ` : ""}${message.replace(/^(invalid config|plugin( \S+)?): /, "")}`;
}
