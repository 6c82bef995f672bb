import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import JSON5 from "json5";
import { z } from "zod";
import { messageOf } from "../../../system/errors.ts";
import { isObject, type JsonObject } from "../../../system/values.ts";

export const MANIFEST = "openclaw.plugin.json";

const names = z
  .array(z.unknown())
  .transform((list) => list.flatMap((name) => (typeof name === "string" && name.trim() ? name.trim() : [])));
const lenient = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);

/** Only what the kit needs. Whether the manifest is valid is for the host to say. */
const fields = z.object(
  {
    id: z.string({ error: 'it has no "id"' }).trim().min(1, 'its "id" is empty'),
    kind: lenient(z.union([z.string().transform((kind) => [kind]), names])),
    contracts: lenient(z.looseObject({ tools: lenient(names) })),
    activation: lenient(
      z.object({
        onStartup: lenient(z.boolean()),
        onCapabilities: lenient(names),
        onConfigPaths: lenient(names),
        onAgentHarnesses: lenient(names),
      }),
    ),
    channels: lenient(names),
    providers: lenient(names),
    cliBackends: lenient(names),
    cliCommands: lenient(z.array(z.object({ name: z.string() }))),
    setup: lenient(z.object({ providers: z.array(z.object({ envVars: lenient(names) })) })),
    skills: lenient(names),
    configSchema: z.unknown().optional(),
    uiHints: lenient(z.record(z.string(), z.unknown())),
    configContracts: lenient(z.object({ secretInputs: z.object({ paths: z.array(z.object({ path: z.string() })) }) })),
    channelConfigs: lenient(
      z.record(z.string(), z.looseObject({ schema: z.unknown(), uiHints: z.unknown().optional() })),
    ),
    mcpServers: lenient(z.record(z.string(), z.unknown())),
    toolMetadata: lenient(z.record(z.string(), z.unknown())),
  },
  { error: "it is not an object" },
);

export interface Manifest extends z.output<typeof fields> {
  file: string;
  /** Exactly as saved, byte-order mark included. */
  text: string;
}

/** The manifest in a folder, or why it cannot be read. */
export function readManifest(folder: string): Manifest | { problem: string } {
  const file = join(folder, MANIFEST);
  if (!existsSync(file)) return { problem: `it has no ${MANIFEST}` };
  try {
    const text = readFileSync(file, "utf8");
    const parsed = fields.safeParse(JSON5.parse(text));
    return parsed.success
      ? { ...parsed.data, file, text }
      : { problem: `${MANIFEST} is wrong: ${parsed.error.issues[0]?.message}` };
  } catch (error) {
    return { problem: `${MANIFEST} cannot be read: ${messageOf(error).replace("JSON5: ", "")}` };
  }
}

/** Top-level settings with no value and no default; for one that is partly given, its own such settings. */
export function unsetSettings(schema: unknown, given: unknown): string[] {
  return settingsNotGiven(schema, given, (property) => !("default" in property));
}

/** Those of the settings that were not given which could switch a tool on or off, as a number or a text with a default cannot. */
export function decidingSettings(schema: unknown, given: unknown): string[] {
  const cannotDecide = ({ type, default: byDefault, enum: choices }: JsonObject): boolean =>
    type === "number" || type === "integer" || (typeof byDefault === "string" && byDefault !== "" && !choices);
  return settingsNotGiven(schema, given, (property) => !cannotDecide(property));
}

function settingsNotGiven(schema: unknown, given: unknown, counts: (property: JsonObject) => boolean): string[] {
  if (!isObject(schema) || !isObject(schema.properties)) return [];
  return Object.entries(schema.properties).flatMap(([name, property]) => {
    const value = isObject(given) ? given[name] : undefined;
    if (value !== undefined) return settingsNotGiven(property, value, counts).map((inner) => `${name}.${inner}`);
    return counts(isObject(property) ? property : {}) ? name : [];
  });
}

export function gatedTools({ toolMetadata = {} }: Manifest): string[] {
  return Object.entries(toolMetadata)
    .filter(
      ([, metadata]) =>
        isObject(metadata) && ("authSignals" in metadata || "configSignals" in metadata || "authProviders" in metadata),
    )
    .map(([name]) => name);
}
