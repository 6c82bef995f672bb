import { z } from "zod";
import { isKeyName } from "../../../evidence/secret-names.ts";
import type { OpenSetting } from "../../../evidence/setting.ts";
import { resolved as resolvedIn } from "../../../system/references.ts";
import { isObject, type JsonObject, valueAt } from "../../../system/values.ts";
import type { Manifest } from "./manifest.ts";

const MAX_DEPTH = 4;

const hint = z.object({ sensitive: z.boolean(), placeholder: z.string(), help: z.string() }).partial().catch({});
const signals = z.object({
  configSignals: z.array(
    z.object({ rootPath: z.string(), overlayPath: z.string().optional(), required: z.array(z.string()).default([]) }),
  ),
});

interface Section {
  part: "pluginConfig" | "hostConfig";
  /** Where the section stands within its part of the settings. */
  path: string[];
  schema: unknown;
  hints: unknown;
  given: unknown;
  /** Without these the host offers no tool of the plugin. A dot leads into a section. */
  demanded: string[];
}

/** The settings in a manifest, with those of its channels and the variables of its providers, that have no value and no default. */
export function openSettingsOf(
  manifest: Manifest,
  given: { pluginConfig: unknown; hostConfig: JsonObject },
): OpenSetting[] {
  const gates = Object.values(manifest.toolMetadata ?? {}).flatMap(
    (each) => signals.safeParse(each).data?.configSignals[0] ?? [],
  );
  const demandedAt = (root: string): string[] =>
    gates.flatMap(({ rootPath, overlayPath, required }) =>
      rootPath === root ? required.map((name) => (overlayPath ? `${overlayPath}.${name}` : name)) : [],
    );
  const channels = Object.entries(manifest.channelConfigs ?? {});
  const givenChannels = isObject(given.hostConfig.channels) ? given.hostConfig.channels : {};
  // The host looks a provider's variables up itself, where the tap makes none up. Any one of its keys will do.
  const variables = (manifest.setup?.providers ?? []).flatMap(({ envVars = [] }) =>
    envVars.filter((name) => !isKeyName(name) || name === envVars.find(isKeyName)),
  );
  const sections: Section[] = [
    {
      part: "pluginConfig",
      path: [],
      schema: manifest.configSchema,
      hints: manifest.uiHints,
      given: given.pluginConfig,
      demanded: demandedAt(`plugins.entries.${manifest.id}.config`),
    },
    {
      part: "hostConfig",
      path: ["env", "vars"],
      schema: { properties: Object.fromEntries(variables.map((name) => [name, { type: "string" }])) },
      hints: undefined,
      given: valueAt(given.hostConfig, ["env", "vars"]),
      demanded: [],
    },
    // A channel that the user has set up at all is left as it is: its accounts may hold what its top level lacks.
    ...channels
      .filter(([id]) => givenChannels[id] === undefined)
      .map(([id, { schema, uiHints }]): Section => ({
        part: "hostConfig",
        path: ["channels", id],
        schema,
        hints: uiHints,
        given: undefined,
        demanded: demandedAt(`channels.${id}`),
      })),
  ];
  return sections.flatMap((section) => {
    const all = settingsIn(section);
    const isGated = section.part === "hostConfig" && section.demanded.length > 0;
    return isGated ? all.filter(({ need }) => need === "required") : all.map(withChannelOn);
  });
}

/** The host's own set-up turns a channel on in so many words, and a plugin may insist on that. */
function withChannelOn(setting: OpenSetting): OpenSetting {
  const [section, , ...path] = setting.path;
  const isSwitch = setting.part === "hostConfig" && section === "channels" && path.join() === "enabled";
  return isSwitch ? { ...setting, schema: { const: true }, need: "with-siblings" } : setting;
}

function settingsIn({ part, path: start, schema: root, hints, given, demanded }: Section): OpenSetting[] {
  if (!isObject(root)) return [];
  const resolved = (node: unknown): JsonObject => resolvedIn(node, root);

  const within = (object: JsonObject, path: string[], values: unknown, isThere: boolean): OpenSetting[] => {
    const has = (name: string): boolean => isObject(values) && values[name] !== undefined;
    const choices = [object.anyOf ?? [], object.oneOf ?? []].flat().map(resolved);
    const choice = choices.find((each) => namesIn(each.required).some(has)) ?? choices[0] ?? {};
    const branches = [object, choice, ...[object.allOf ?? []].flat().map(resolved)];
    const due = demanded.flatMap((each) =>
      each.startsWith([...path, ""].join(".")) ? (each.split(".")[path.length] ?? []) : [],
    );
    const required = [...branches.flatMap((each) => namesIn(each.required)), ...due];
    const excluded = [object.oneOf ?? []].flat().flatMap((each) => namesIn(resolved(each).required));
    const properties = Object.fromEntries(
      branches.flatMap((each) => (isObject(each.properties) ? Object.entries(each.properties) : [])),
    );

    return [...new Set([...Object.keys(properties), ...required])].flatMap((name): OpenSetting[] => {
      const schema = resolved(properties[name]);
      const isRequired = required.includes(name);
      if (isObject(schema.properties) && path.length < MAX_DEPTH) {
        const inner = within(
          schema,
          [...path, name],
          isObject(values) ? values[name] : undefined,
          has(name) || (isThere && isRequired),
        );
        if (has(name) || !isRequired || inner.some(({ need }) => need !== "optional")) return inner;
      }
      const hasDefault = schema.default !== undefined && schema.default !== "" && schema.default !== null;
      if (has(name) || hasDefault || (!isRequired && excluded.includes(name))) return [];
      const {
        sensitive,
        placeholder = "",
        help = "",
      } = hint.parse(isObject(hints) ? hints[[...path, name].join(".")] : undefined);
      return [
        {
          part,
          path: [...start, ...path, name],
          schema: { ...schema, $defs: root.$defs, definitions: root.definitions },
          need: !isRequired ? "optional" : isThere ? "required" : "with-siblings",
          isSecret: isKeyName(name) || sensitive === true || schema.sensitive === true || schema.writeOnly === true,
          placeholder,
          help: `${typeof schema.description === "string" ? schema.description : ""} ${help}`,
        },
      ];
    });
  };
  return within(root, [], given, true);
}

function namesIn(list: unknown): string[] {
  return Array.isArray(list) ? list.map(String) : [];
}
