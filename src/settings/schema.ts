import { z } from "zod";
import { allForms } from "../evidence/forms.ts";
import { handlerKinds, isHandlerLabel } from "../evidence/handler.ts";
import type { PluginEvidence } from "../evidence/plugin.ts";
import type { JsonObject } from "../system/values.ts";
import { appSchema, modelSchema } from "./app.ts";
import { serverEntries } from "./mcp.ts";

/** What `pluginConfig` may refer to. Every value is as the gateway sees it. */
export interface PluginConfigContext<Service extends string = string> {
  services: Record<Service, { url: string }>;
  /** A scratch folder that probes read and write through the `workspace` fixture. */
  workspace: string;
}

export type PluginConfig = Record<string, JsonObject>;

const text = z.string().min(1);
const reason = z.string().trim().min(1, "give a reason");
const args = z.record(z.string(), z.unknown());
const variables = z.record(z.string(), z.string());
const hostList = z
  .array(z.string().regex(/^[^\s/]+$/, "expected a host, host:port or *.domain, with no scheme or path"))
  .default([]);

export const pluginConfigSchema = z.record(z.string(), args);
const seconds = z.number().positive().max(3600);
export const numberText = z
  .string()
  .transform(Number)
  .pipe(z.number({ error: "expected a number of seconds" }));
export const secondsText = numberText.pipe(seconds);

export const agentsSchema = z.record(
  z.string().regex(/^[a-z0-9][a-z0-9_-]{0,63}$/),
  z.strictObject({ allow: z.array(text).optional(), deny: z.array(text).optional() }),
  {
    error: (issue) =>
      issue.code === "invalid_key" ? "an agent's id has lowercase letters, digits, - and _" : undefined,
  },
);

export const configSchema = z.strictObject({
  /** Plugin folders or globs, relative to the settings file. */
  plugins: z.array(text).default([]),
  /** A command that is run before the plugins are read, and in `--watch` after each save. */
  build: text.optional(),
  /** OpenAPI files, relative to the settings file, that requests and the answers of mocks must fit. */
  openapi: z.union([text.transform((file) => [file]), z.array(text)]).default([]),
  services: z
    .record(
      z.string().regex(/^[A-Za-z][\w-]*$/),
      z.strictObject({
        command: text,
        health: z.string().startsWith("/").default("/health"),
        env: variables.default({}),
        hosts: hostList,
      }),
    )
    .default({}),
  /** MCP servers, by id, as MCP clients keep them. */
  mcpServers: serverEntries.default({}),
  /** The agents and their tool policy. Probes use the first unless they name another. */
  agents: agentsSchema
    .refine((agents) => Object.keys(agents).length > 0, "name at least one agent")
    .default({ smithers: {} }),
  pluginConfig: z
    .union(
      [
        z.custom<(context: PluginConfigContext) => PluginConfig>((value) => typeof value === "function"),
        pluginConfigSchema,
      ],
      {
        error: "expected an object of settings by plugin id, or a function that returns one",
      },
    )
    .default({}),
  tools: z
    .record(
      z.string(),
      z.strictObject({
        /** Arguments for `check`, over those that it makes up. */
        args: args.optional(),
        /** Why the tool must not be called. */
        skip: reason.optional(),
        /** Why a parameter rule does not apply. */
        exempt: z
          .partialRecord(z.enum(["parameter-unread", "parameter-undeclared", "no-parameters"]), reason)
          .optional(),
        /** Why a mutant may survive, by the mutant's name. */
        excuse: z.record(z.string(), reason).optional(),
      }),
    )
    .default({}),
  /** By kind and name, such as "command weather". One that is listed with no `skip` is run even if it can reach real data. */
  handlers: z
    .record(
      z.string().refine(isHandlerLabel),
      z.strictObject({
        /** The text after a command, the JSON body for a route, a method's parameters, or the input of any other. */
        args: z.union([z.string(), args]).optional(),
        /** Why it must not be run. */
        skip: reason.optional(),
      }),
      {
        error: (issue) =>
          issue.code === "invalid_key"
            ? `expected one of ${handlerKinds.join(", ")} and then a name, as in "command weather"`
            : undefined,
      },
    )
    .default({}),
  /** In the suites, a handler that no probe ran is an error. */
  coverHandlers: z.boolean().default(false),
  /** Sends a suite's turns through your own app, whose gateway calls the fake-Ollama at `DISPATCH_PROBE_MODEL_URL`. */
  app: appSchema.optional(),
  /** The name and capabilities with which `fake-ollama` presents itself. */
  model: modelSchema.optional(),
  /** Words that make the scripted model call a tool. */
  triggers: z
    .record(z.string().regex(/^[A-Z][A-Z0-9_]+$/), z.strictObject({ tool: text, args: args.default({}) }))
    .default({}),
  /** Hosts that tools may reach: `host`, `host:port` or `*.domain`. */
  allowHosts: hostList,
  /** Files and folders that tools may read and write, relative to the settings file. */
  allowPaths: z.array(text).default([]),
  /** Programs that tools may start, by name or path, where the kernel cannot close the network to them. */
  allowPrograms: z.array(text).default([]),
  /** Merged into the host's own config, for a plugin that reads a section such as `channels.<id>`. */
  hostConfig: args.default({}),
  /** The gateway's environment variables. It gets none of the user's. */
  env: variables.default({}),
  /** In the suites, parameter warnings and tools with no parameters are errors. */
  strictParameters: z.boolean().default(false),
  /** How long one call may take. */
  timeoutSeconds: seconds.default(30),
  stability: z
    .strictObject({ windowSeconds: z.number().min(0).max(3600).default(30), deadlineSeconds: seconds.default(90) })
    .prefault({}),
});

export interface Config<Service extends string = string> extends Omit<
  z.input<typeof configSchema>,
  "services" | "pluginConfig"
> {
  /** Processes that are started with `PORT` set, awaited, allowed and stopped. Each answers the requests to its `hosts`. */
  services?: Record<Service, { command: string; health?: string; env?: Record<string, string>; hosts?: string[] }>;
  /** Each plugin's own settings, by plugin id. */
  pluginConfig?: PluginConfig | ((context: PluginConfigContext<Service>) => PluginConfig);
}
export type AgentPolicies = z.output<typeof agentsSchema>;
export type HandlerSettings = z.output<typeof configSchema>["handlers"];
export type ToolSettings = z.output<typeof configSchema>["tools"][string];

/** A server's tool may be named in the settings as the host offers it, or as the server does. */
export function settingsOfTool(
  tools: Record<string, ToolSettings>,
  { server }: Pick<PluginEvidence, "server">,
  name: string,
): ToolSettings {
  const under = (key: string): ToolSettings | undefined => (Object.hasOwn(tools, key) ? tools[key] : undefined);
  // Each host spells the name in its own way, and a tool that is skipped on one must be skipped on all.
  const letters = (text: string): string => text.replaceAll(/^mcp_|[^A-Za-z\d]/g, "");
  const [, { skip } = { skip: undefined }] =
    Object.entries(tools).find(([key, each]) => server && each.skip && letters(key) === letters(name)) ?? [];
  const spellings = [server?.ownNames[name], server?.offeredAs?.[name], name];
  return Object.assign(skip ? { skip } : {}, ...spellings.map((key) => under(key ?? name))) as ToolSettings;
}

/** `all`, or forms separated by commas. */
export const formsSchema = z.union(
  [
    z.literal("all"),
    z
      .string()
      .transform((list) => list.split(",").map((form) => form.trim()))
      .pipe(z.array(z.enum(allForms))),
  ],
  { error: `expected "all", or some of ${allForms.join(", ")} separated by commas` },
);

export type FormChoice = z.output<typeof formsSchema>;

/**
 * Gives `dispatch-probe.config.ts` its types.
 *
 * @example
 * export default defineConfig({ plugins: ["plugins/*"], tools: { crm_wipe: { skip: "empties the backend" } } });
 */
export function defineConfig<Service extends string>(config: Config<Service>): Config<Service> {
  return config;
}
