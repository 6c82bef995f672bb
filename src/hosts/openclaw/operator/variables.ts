import { isObject, mapValues } from "../../../system/values.ts";

export type Variables = Record<string, string | undefined>;

const REFERENCE = /(\$?)\$\{([A-Z_][A-Z0-9_]*)\}/g;

/** Adds those of the config's own `env` block, which fill only the gaps. */
export function withInlineVariables(variables: Variables, block: unknown): Variables {
  if (!isObject(block)) return variables;
  const inline = Object.entries({ ...(isObject(block.vars) ? block.vars : {}), ...block }).flatMap(([name, value]) =>
    typeof value === "string" && value.search(REFERENCE) === -1 && !variables[name]?.trim()
      ? [[name, value] as const]
      : [],
  );
  return { ...variables, ...Object.fromEntries(inline) };
}

/** Fills in `${NAME}`. As on the host, one that is unset or empty stays as written, and `$${NAME}` is a literal. */
export function substitute(data: unknown, variables: Variables): { data: unknown; used: Variables } {
  const used: Variables = {};
  const fill = (reference: string, escape: string, name: string): string =>
    escape ? reference.slice(1) : ((used[name] = variables[name] || undefined) ?? reference);
  return { data: mapTexts(data, (text) => text.replaceAll(REFERENCE, fill)), used };
}

/** Keeps the gateway from substituting a second time. */
export function escapeReferences<Data>(data: Data): Data {
  return mapTexts(data, (text) => text.replaceAll(REFERENCE, "$$$&")) as Data;
}

export function mapTexts(data: unknown, change: (text: string) => string): unknown {
  if (typeof data === "string") return change(data);
  if (Array.isArray(data)) return data.map((item) => mapTexts(item, change));
  return isObject(data) ? mapValues(data, (item) => mapTexts(item, change)) : data;
}
