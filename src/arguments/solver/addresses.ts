import { isIPv6 } from "node:net";
import { isReservedHost } from "../../evidence/reserved-hosts.ts";
import { type AddressKind, addressKind } from "./formats.ts";

const HOSTS_IN_TEXT = [
  /(?::|^)\/\/(?:[^\s/?#]*@)?(\[[^\]]*\]|[^\s/?#:]+)/g,
  /\S@([\w-]+(?:\.[\w-]+)*\.[a-z]{2,})/gi,
  /(?<![\w.])(\d{1,3}(?:\.\d{1,3}){3})(?![\w.])/g,
  // Other endings cannot be told from file names such as README.md.
  /^((?:[\w-]+\.)+(?:com|net|org|edu|gov|io|ai|co|dev|app|info|local|internal)|localhost)(?:[:/]|$)/gi,
];

/** Whether a tool that took the strings in `value` for addresses would reach nobody. */
export function isHarmless(value: unknown, kind?: AddressKind): boolean {
  if (typeof value === "string") return hostsIn(value, kind).every(isReservedHost);
  if (Array.isArray(value)) return value.every((item) => isHarmless(item, kind));
  if (typeof value !== "object" || value === null) return true;
  return Object.entries(value).every(([name, child]) => isHarmless(child, addressKind(name, [])));
}

function hostsIn(text: string, kind: AddressKind | undefined): string[] {
  if (isIPv6(text)) return [text];
  const hosts = HOSTS_IN_TEXT.flatMap((pattern) => [...text.matchAll(pattern)].map(([, host = ""]) => host));
  if (hosts.length > 0 || kind === undefined) return hosts;
  // Where an address is expected, a dotted word is a host, and for a host name any word is.
  const [start = ""] = text.split(/[:/]/);
  return /\.[a-z]{2,}\.?$/i.test(start) || (kind === "hostname" && start !== "") ? [start] : [];
}
