import { join } from "node:path";
import { allows } from "../../evidence/allowance.ts";
import type { OpenSetting } from "../../evidence/setting.ts";
import { STAND_IN_HOST, STAND_IN_URL } from "../../evidence/stand-in.ts";
import { digestOf, uuidOf } from "../../system/digest.ts";
import { isObject, unique, wordsOf } from "../../system/values.ts";
import { addressKind } from "../solver/formats.ts";
import { makeArguments, validatorOf } from "../solver/make.ts";

export type Kind = "key" | "address" | "folder" | "file" | "program" | "text" | "other";

/** What is known of a plugin beyond one setting. */
export interface Clues {
  /** What it has said against its settings so far. */
  complaints: string;
  code: string;
  /** A scratch folder of its own. */
  folder: string;
  /** No made-up address may lead to one of these. */
  allowHosts: string[];
}

const ASKED_PREFIX =
  /(?:start|begin)\w* with(?: the prefix)? ["'`“]?([\w.:-]{2,20}?)(?:\.\.\.|…)?["'`”]?(?=[\s,;)]|\.?$|\.\s)|prefix(?:ed with| of|:)? ["'`“]([\w.:-]{2,20})/gi;
const SHOWN_PREFIX = /(?<![\w-])([A-Za-z][A-Za-z\d]{0,9}[-_](?:[a-z\d]{2,6}[-_])?)(?:\.\.|…|x{3}|X{3}|\*|<|YOUR|your)/g;
const ASKED_LENGTH = /(\d{1,3})[ -](?:hex\w* )?(?:char|digit|byte)/gi;
/** Low, so that nothing of the user's listens there. The guard sends it to the stand-in like any other address. */
const LOCAL_URL = "http://localhost:1987";
const JWT = ['{"alg":"none"}', '{"sub":"stand-in","exp":4102444800}', "stand-in"]
  .map((part) => Buffer.from(part).toString("base64url"))
  .join(".");

export function kindOf({ path, schema, isSecret }: OpenSetting): Kind {
  const types = [schema, schema.anyOf ?? [], schema.oneOf ?? []]
    .flat()
    .flatMap((each) => (isObject(each) ? (each.type ?? []) : []));
  if (schema.enum || "const" in schema || (types.length > 0 && !types.includes("string"))) return "other";
  const name = path.at(-1) ?? "";
  const last = wordsOf(name).at(-1) ?? "";
  const address = addressKind(name, typeof schema.format === "string" ? [schema.format] : []);
  if (address === "uri" || address === "hostname" || /^(server|base|origin|instance)$/.test(last)) return "address";
  if (/^(bin|binary|command|cmd|executable|cli)$/.test(last) || /(bin|binary|cli|executable)_?path$/i.test(name))
    return "program";
  if (
    /^(dir|directory|folder|root|vault|home)$/.test(last) ||
    /(dir|folder|vault|root|repo|workspace)_?path$/i.test(name)
  )
    return "folder";
  if (/^(path|file)$/.test(last) && !/(api|base|webhook|url)_?path$/i.test(name)) return "file";
  return isSecret && address === undefined ? "key" : "text";
}

/** The values to try for a setting, likeliest first, all valid for its schema. */
export function valuesFor(setting: OpenSetting, clues: Clues): unknown[] {
  const name = setting.path.at(-1) ?? "";
  const { $defs, definitions } = setting.schema;
  const made = makeArguments({
    type: "object",
    properties: { [name]: setting.schema },
    required: [name],
    $defs,
    definitions,
  });
  const values = [
    ...likelyValues(setting, name, clues).filter(validatorOf(setting.schema)),
    ...("args" in made ? [made.args[name]] : []),
  ];
  return unique(values).filter((value) => !leadsTo(value, clues.allowHosts));
}

/** A key in the form that the clues ask for. `seed` keeps one plugin's keys apart. */
export function keyFor(seed: string, clues: string, length = 40): string {
  const prefixes = [...clues.matchAll(ASKED_PREFIX), ...clues.matchAll(SHOWN_PREFIX)];
  const prefix = prefixes.map(([, asked, quoted]) => asked ?? quoted).find(Boolean) ?? "";
  return (
    prefix +
    digestOf(seed)
      .repeat(16)
      .slice(0, Math.max(length - prefix.length, 8))
  );
}

function likelyValues(setting: OpenSetting, name: string, { complaints, code, folder }: Clues): unknown[] {
  const { placeholder, help, schema } = setting;
  const examples: unknown[] = [schema.examples ?? []].flat();
  const shown = /^[^\s<>…*]+$/.test(placeholder) && !placeholder.includes("..") ? [placeholder] : [];
  switch (kindOf(setting)) {
    case "key": {
      const clues = [complaints, placeholder, help, ...examples].join("\n");
      const lengths = [...clues.matchAll(ASKED_LENGTH)].map(([, digits]) => Number(digits));
      const keys = [...lengths, 40, 64, 32].map((length) => keyFor(name, clues, length));
      const [first, ...rest] = keys;
      const uuid = uuidOf(name);
      const pair = `${keyFor(name, "", 24)}:${keyFor(`${name} secret`, "", 64)}`;
      const asked = [
        /\bjwt\b/i.test(clues) ? JWT : [],
        /\buuid\b/i.test(clues) ? uuid : [],
        /\w>?:<?(secret|pass|token|key)/i.test(clues) ? pair : [],
      ];
      return [...asked.flat(), first, pair, ...shown, ...rest, JWT, uuid];
    }
    case "address": {
      const isBareHost = addressKind(name, []) === "hostname" && !/https?:|\burl\b/i.test(placeholder + help);
      const asked = [...`${complaints} ${help}`.matchAll(/https?:\/\/[\w.-]+(?::\d+)?(?:\/[\w/-]*)?/g)].map(
        ([url]) => url,
      );
      const own = isBareHost ? [STAND_IN_HOST, STAND_IN_URL] : [STAND_IN_URL, STAND_IN_HOST];
      const wantsLocal = /localhost|loopback/i.test(complaints) ? [LOCAL_URL] : [];
      return [own[0], ...wantsLocal, ...shown, ...examples, ...asked, LOCAL_URL, own[1]];
    }
    case "folder":
      return [folder];
    case "file":
      return [join(folder, wordsOf(name).join("-") + (/\.\w{1,6}\b/.exec(placeholder)?.[0] ?? "")), folder];
    case "text": {
      // A plugin may register a tool for one value only.
      const compared = /^[\w$]+$/.test(name)
        ? new RegExp(`(?<!typeof [\\w$.?]*)\\b${name}\\s*[!=]==?\\s*["']([^"'\\n]{1,40})["']`).exec(code)?.[1]
        : undefined;
      return [compared ?? [], examples, shown].flat();
    }
    default:
      return [];
  }
}

function leadsTo(value: unknown, hosts: string[]): boolean {
  // A key, a word or a path leads nowhere, even where every host is allowed.
  if (typeof value !== "string" || !/^(\w+:\/\/|localhost\b|[\w-]+[.:]\w)/.test(value)) return false;
  const address = value.includes("://") ? value : `any://${value}`;
  if (!URL.canParse(address)) return false;
  const { hostname, port } = new URL(address);
  return allows(hosts, hostname, Number(port) || undefined);
}
