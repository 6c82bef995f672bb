import { copyFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { isSecretSetting, REDACTED, redactText } from "../../../evidence/secrets.ts";
import { attempt, isObject, type JsonObject, mapValues } from "../../../system/values.ts";
import type { Manifest } from "../plugins/manifest.ts";

const PLACEHOLDER = "dispatch-probe-placeholder-for-a-secret";
/** A plugin may well read the file that a setting names. */
const MAX_COPIED_BYTES = 1_000_000;
const SECRET_SOURCES: unknown[] = ["env", "file", "exec", "store"];

export interface Placeholders {
  settings: JsonObject;
  /** The dotted paths of the settings that were replaced. */
  replaced: string[];
}

/**
 * A plugin's settings with a placeholder for each secret, and a place under `scratch` for each path of this machine.
 * `secrets` are values that are known to be secret wherever they stand.
 */
export function withPlaceholders(
  settings: JsonObject,
  { manifest, secrets, scratch }: { manifest: Manifest | undefined; secrets: string[]; scratch: string },
): Placeholders {
  const marked = markedSecret(manifest);
  const replaced: string[] = [];
  const visit = (value: unknown, path: string[], schema: unknown): unknown => {
    const child = (item: unknown, key: string | number): unknown =>
      visit(item, [...path, String(key)], schemaAt(schema, key));
    if (Array.isArray(value)) return value.map(child);
    if (isObject(value) && !isSecretReference(value)) return mapValues(value, child);
    if (isObject(schema) && ("enum" in schema || "const" in schema)) return value;

    const isSecret = path.some(isSecretSetting) || marked.some((mark) => isUnder(path, mark));
    let placeholder = value;
    if (isObject(value)) placeholder = PLACEHOLDER;
    else if (typeof value === "string")
      placeholder = isSecret
        ? lookalike(value)
        : inScratch(redactText(value, secrets).replaceAll(REDACTED, PLACEHOLDER), scratch);
    if (placeholder !== value) replaced.push(path.join("."));
    return placeholder;
  };
  return {
    settings: mapValues(settings, (value, key) => visit(value, [key], schemaAt(manifest?.configSchema, key))),
    replaced,
  };
}

function isSecretReference({ source, id, provider: _provider, ...rest }: JsonObject): boolean {
  return SECRET_SOURCES.includes(source) && typeof id === "string" && Object.keys(rest).length === 0;
}

function markedSecret(manifest: Manifest | undefined): string[][] {
  const hinted = Object.entries(manifest?.uiHints ?? {}).filter(
    ([, hint]) => isObject(hint) && hint.sensitive === true,
  );
  const inputs = manifest?.configContracts?.secretInputs.paths ?? [];
  return [...hinted.map(([path]) => path), ...inputs.map(({ path }) => path)].map((path) =>
    path.replaceAll("[]", ".*").split("."),
  );
}

function isUnder(path: string[], mark: string[]): boolean {
  return mark.every((part, index) => part === path[index] || (part === "*" && index < path.length));
}

function schemaAt(schema: unknown, key: string | number): unknown {
  if (!isObject(schema)) return undefined;
  if (typeof key === "number") return schema.items;
  return (isObject(schema.properties) ? schema.properties[key] : undefined) ?? schema.additionalProperties;
}

/** Keeps the length, the punctuation and a vendor's prefix such as "sk-", since schemas and plugins check those. */
export function lookalike(secret: string): string {
  const prefix = /^[a-z]{2,4}[-_](?=.{16})/.exec(secret)?.[0] ?? "";
  const rest = secret.slice(prefix.length);
  return prefix + rest.replaceAll(/\p{L}/gu, (letter) => (/[A-Z]/.test(letter) ? "A" : "a")).replaceAll(/\d/g, "0");
}

/** A tool that is called with made-up arguments must not write to the operator's data. A small file is copied, and a program stays. */
export function inScratch(text: string, scratch: string): string {
  if (!isAbsolute(text) || text === "/") return text;
  const found = existsSync(text) ? statSync(text) : undefined;
  const isProgram = found?.isFile() && (found.mode & 0o111) !== 0;
  // A URL's path, such as /api/v1, starts with no folder of this machine.
  if (isProgram || !existsSync(`/${text.split("/")[1]}`)) return text;
  const placeholder = join(scratch, resolve(text));
  mkdirSync(found?.isDirectory() ? placeholder : dirname(placeholder), { recursive: true });
  if (found?.isFile() && found.size <= MAX_COPIED_BYTES) attempt(() => copyFileSync(text, placeholder));
  return placeholder;
}
