// The variables that are made up for a server, so that it gets as far as listing its tools.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { z } from "zod";
import { type Proposal, SettingsSearch } from "../arguments/made-up-settings/search.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import { isKeyName, namedSecretsIn } from "../evidence/secret-names.ts";
import type { OpenSetting } from "../evidence/setting.ts";
import { type ServerEntry, targetIn } from "../settings/mcp.ts";
import { readText } from "../system/files.ts";
import { jsonIn, unique } from "../system/values.ts";
import { type Trial, tryListing } from "./listing.ts";
import { foldersOfServer } from "./entry.ts";
import type { ServerSetup } from "./setup.ts";

const variable = z.looseObject({
  name: z.string(),
  description: z.string().default(""),
  isRequired: z.boolean().optional(),
  isSecret: z.boolean().optional(),
  choices: z.array(z.string()).optional(),
  default: z.string().optional(),
});
const serverFile = z.object({ packages: z.array(z.object({ environmentVariables: z.array(variable).default([]) })) });

const VARIABLE = /\b[A-Z][A-Z\d]*(_[A-Z\d]+)+\b/g;

/** The variables that a server's `server.json` asks for, and those for which its entry has only a reference. */
export function openVariables(entry: ServerEntry, unfilled: Record<string, string>, folder: string): OpenSetting[] {
  const name = targetIn([entry.command ?? "", ...entry.args]).replace(/(?<=.)@.*/, "");
  const packages = globSync("fetched/cache/_npx/*/node_modules", {
    cwd: folder,
    onlyDirectories: true,
    absolute: true,
    expandDirectories: false,
  });
  const folders = packages.length > 0 ? packages.map((path) => join(path, name)) : foldersOfServer(entry);
  const file = folders.map((path) => join(path, "server.json")).find(existsSync);
  const described = serverFile.safeParse(file && jsonIn(readText(file))).data?.packages[0]?.environmentVariables ?? [];
  const referred = Object.entries(unfilled)
    .filter(([each]) => !described.some((other) => other.name === each))
    .map(([each, reference]) => variable.parse({ name: each, isRequired: reference.includes("${input:") }));
  return [...described.filter((each) => each.isRequired || each.isSecret), ...referred]
    .filter((each) => !(each.name in entry.env))
    .map((each) => ({
      part: "env",
      path: [each.name],
      schema: { type: "string", ...(each.choices && { enum: each.choices }) },
      need: each.isRequired ? "required" : "optional",
      isSecret: each.isSecret ?? isKeyName(each.name),
      placeholder: each.default ?? "",
      help: each.description,
    }));
}

/** Tries settings until the server lists its tools. If it never does, `isOverSettings` says that real ones might help. */
export async function listOnMadeUp(
  setup: ServerSetup,
  open: OpenSetting[],
  atRest: PluginEvidence,
  workspace: string,
): Promise<Trial & { madeUp: Proposal; isOverSettings?: boolean }> {
  const { env } = setup.entry;
  const folder = join(workspace, "made-up", encodeURIComponent(atRest.id));
  mkdirSync(folder, { recursive: true });
  const search = new SettingsSearch({
    open,
    code: "",
    folder,
    allowHosts: setup.allowedHosts,
    hasOwnAccess: Object.keys(namedSecretsIn(env)).length > 0,
    hasOwnAddress: /\w:\/\//.test(JSON.stringify(env)),
    prefersNone: false,
  });
  const endings = new Set<string>();
  for (let furthest: (Trial & { madeUp: Proposal }) | undefined, namesVariable = false; ;) {
    const madeUp = search.proposal;
    const trial = await tryListing({ ...setup, madeUp });
    const { listed, lookUps } = trial;
    if ("pages" in listed || listed.kind !== "no-list") return { ...trial, madeUp };
    const { problem } = listed;
    const given = { ...madeUp.env, ...lookUps.madeUpVariables };
    const named = (problem.match(VARIABLE) ?? []).filter((name) => !(name in env));
    namesVariable ||=
      named.some(isKeyName) ||
      [...lookUps.unsetVariables, ...Object.keys(lookUps.madeUpVariables)].some((name) => problem.includes(name));
    endings.add(problem.replaceAll(/\d+/g, ""));
    // The last trial may have nothing made up, and then shows the least.
    if (!furthest || Object.keys(given).length > 0) furthest = { ...trial, madeUp };
    const plugin: PluginEvidence = {
      ...atRest,
      failure: { kind: "unconfigured", detail: problem },
      madeUp: Object.keys(given).length > 0 ? { ...madeUp, env: given } : undefined,
      registration: lookUps.registration && {
        ...lookUps.registration,
        unsetVariables: unique([...lookUps.unsetVariables, ...named]),
      },
    };
    if (!search.learn({ plugin, calls: [] }).goesOn)
      return { ...furthest, isOverSettings: endings.size > 1 || namesVariable };
  }
}
