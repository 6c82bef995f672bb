import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import { allows } from "../evidence/allowance.ts";
import { mayHoldData } from "../evidence/real-data.ts";
import { isObject } from "../system/values.ts";

/** Where a run's settings may lead. */
export interface Bounds {
  /** The hosts that are allowed, those of the services, and those that they claim. */
  realHosts: string[];
  scratch: string;
}

/** What a plugin starts from. */
export interface Leads {
  /** The values that the user gave it, and its defaults. */
  settings: unknown;
  code: string;
}

/** Whether a plugin's settings or code name a real service or a path outside the scratch folders. */
export function leadsOutside({ settings, code }: Leads, { realHosts, scratch }: Bounds): boolean {
  const isRealHost = (text: string): boolean => {
    const url = [text, `x://${text}`]
      .map((each) => (URL.canParse(each) ? new URL(each) : undefined))
      .find((each) => each?.hostname);
    return url !== undefined && allows(realHosts, url.hostname, Number(url.port) || undefined);
  };
  const isRealPath = (text: string): boolean => {
    const path = text.replace(/^\w+:(\/\/)?(?=\/)/, (scheme) => (/^(file|sqlite)/.test(scheme) ? "" : scheme));
    if (path.split("/").includes("..")) return true;
    // A URL's path, such as /api/v1, starts with no folder of this machine.
    return /^\/[^/]/.test(path) && existsSync(`/${path.split("/")[1]}`) && !resolve(path).startsWith(scratch + sep);
  };
  return (
    pathsIn(code).some((path) => mayHoldData(path) && existsSync(path)) ||
    textsIn(settings).some((text) => isRealHost(text) || isRealPath(text)) ||
    realHosts.some((host) => code.includes(host.replace(/^\*/, "").replace(/:(80|443)$/, "")))
  );
}

/** The defaults of a schema that are paths which exist. */
export function existingDefaults(schema: unknown): string[] {
  if (!isObject(schema)) return [];
  const own = textsIn(schema.default).filter((text) => mayHoldData(text) && existsSync(text));
  return [...own, ...Object.values(isObject(schema.properties) ? schema.properties : {}).flatMap(existingDefaults)];
}

function pathsIn(code: string): string[] {
  const withoutComments = code.replaceAll(/^[ \t]*(\/\/|\/?\*).*/gm, "");
  return [...withoutComments.matchAll(/(?<=["'`])\/[\w./ -]+/g)].map(([path]) => resolve(path));
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
