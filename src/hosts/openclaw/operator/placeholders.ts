import { copyFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isSecretSetting, namedSecretsIn } from "../../../evidence/secret-names.ts";
import { isRandom, placedKeysIn, URL_PASSWORD } from "../../../evidence/secret-parts.ts";
import { MIN_SECRET_LENGTH } from "../../../evidence/spellings.ts";
import { isLocalPath } from "../../../system/paths.ts";
import { attempt, isObject, type JsonObject, mapValues } from "../../../system/values.ts";
import type { Manifest } from "../plugins/manifest.ts";

const PLACEHOLDER = "dispatch-probe-placeholder-for-a-secret";
/** A plugin may well read the file that a setting names. */
const MAX_COPIED_BYTES = 1_000_000;
const SECRET_SOURCES: unknown[] = ["env", "file", "exec", "store"];

/**
 * A plugin's settings with a placeholder for each secret, and a place under `scratch` for each path of this machine.
 * `keys` are values that are known to be secret wherever they stand. `replaced` has the dotted paths of what changed.
 */
export function withPlaceholders(
  settings: JsonObject,
  { manifest, keys, scratch }: { manifest: Manifest | undefined; keys: string[]; scratch: string },
): { settings: JsonObject; replaced: string[] } {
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
    else if (typeof value === "number" && Object.keys(namedSecretsIn({ [path.at(-1) ?? ""]: value })).length > 0)
      placeholder = Number("1".repeat(String(value).length));
    else if (typeof value === "string")
      placeholder = isSecret ? lookalike(value) : inScratch(withoutKeys(value, keys), scratch);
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

/** Whatever a value is named, the keys in it are replaced. Its plain words stay, since they steer the plugin. */
export function withoutKeys(text: string, known: string[]): string {
  if (isLocalPath(text)) return text;
  return [...known, ...placedKeysIn(text)]
    .filter((key) => key.length >= MIN_SECRET_LENGTH)
    .reduce((rest, key) => rest.replaceAll(key, lookalike), text)
    .replaceAll(URL_PASSWORD, lookalike)
    .replaceAll(/[\w+-]{16,}/g, (word) => (isRandom(word) ? lookalike(word) : word));
}

/** A tool that is called with made-up arguments must not write to the operator's data. A small file is copied, and a program stays. */
export function inScratch(text: string, scratch: string): string {
  if (!isLocalPath(text)) return text;
  const found = existsSync(text) ? statSync(text) : undefined;
  const isProgram = found?.isFile() && (found.mode & 0o111) !== 0;
  if (isProgram) return text;
  const placeholder = join(scratch, resolve(text));
  mkdirSync(found?.isDirectory() ? placeholder : dirname(placeholder), { recursive: true });
  if (found?.isFile() && found.size <= MAX_COPIED_BYTES) attempt(() => copyFileSync(text, placeholder));
  return placeholder;
}
