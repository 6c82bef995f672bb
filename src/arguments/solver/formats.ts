import { wordsOf } from "../../system/values.ts";

export type AddressKind = "uri" | "email" | "hostname" | "ipv4" | "ipv6";

/** Spellings of one value, best first. `label` is like `probe-name`; `serial` counts from 1 and tells values apart. */
type Sampler = (label: string, serial: number) => string[];

const DAY_MS = 86_400_000;
const FIRST_MOMENT_MS = Date.UTC(2026, 0, 15, 12);

const moment = (serial: number): string => new Date(FIRST_MOMENT_MS + (serial - 1) * (DAY_MS + 1000)).toISOString();
const dateTime: Sampler = (_, serial) => [
  `${moment(serial).slice(0, 19)}Z`,
  moment(serial),
  moment(serial).slice(0, 19),
];
const uri: Sampler = (label, serial) => [
  `https://probe.invalid/${label}`,
  `https://example.com/${label}`,
  ...["https", "http", "wss"].flatMap((scheme) => [`${scheme}://probe.invalid`, `${scheme}://p${serial}.test`]),
  "https://example.com",
];
const email: Sampler = (label, serial) => [
  `${label}@probe.invalid`,
  `${label}@example.com`,
  "probe@example.com",
  `p${serial}@p.test`,
];
const hostname: Sampler = (label, serial) => [
  serial === 1 ? "probe.invalid" : `${label}.invalid`,
  `${label}.invalid`,
  "example.com",
  `${label}.example.com`,
  `p${serial}.test`,
];

/** The formats that mean the same, how a value is spelled in them, and the kind of address that it is. */
export const FORMATS: [names: string[], sample: Sampler, kind?: AddressKind][] = [
  [["uri", "url", "iri", "uri-reference", "iri-reference", "uri-template"], uri, "uri"],
  [["email", "idn-email"], email, "email"],
  [["hostname", "idn-hostname"], hostname, "hostname"],
  [["ipv4"], (_, serial) => [`192.0.2.${serial % 255}`], "ipv4"],
  [["ipv6"], (_, serial) => [`2001:db8::${serial.toString(16)}`], "ipv6"],
  [["cidrv4"], (_, serial) => [`192.0.2.${serial % 255}/32`]],
  [["cidrv6"], (_, serial) => [`2001:db8::${serial.toString(16)}/128`]],
  // 555-0100 to 555-0199 are set aside for fiction.
  [["e164"], (_, serial) => [`+120255501${String(serial % 100).padStart(2, "0")}`]],
  [["date"], (_, serial) => [moment(serial).slice(0, 10)]],
  [["date-time", "iso-date-time"], dateTime],
  [["time", "iso-time"], (_, serial) => [`${moment(serial).slice(11, 19)}Z`, moment(serial).slice(11, 19)]],
  [["duration"], (_, serial) => [`PT${serial}S`]],
  [["uuid", "guid"], (_, serial) => [`00000000-0000-4000-8000-${String(serial).padStart(12, "0")}`]],
  [["byte", "base64"], (label) => [Buffer.from(label).toString("base64")]],
  [["json-pointer"], (label) => [`/${label}`]],
  [["json-pointer-uri-fragment"], (label) => [`#/${label}`]],
  [["relative-json-pointer"], (label) => [`0/${label}`]],
];

const KIND_OF_NAME: [RegExp, AddressKind][] = [
  [/(?:url|\buri|\blink|\bhref|\bendpoint|\bwebsite|\bwebhook)s?$/, "uri"],
  [/(?:email|\bmail|\bb?cc)s?$/, "email"],
  [/\b(?:host|host ?name|domain|domain name)s?$/, "hostname"],
  [/\bipv6$/, "ipv6"],
  [/\bip(?:v4|s)?$/, "ipv4"],
  // `urlToFetch` is an address; `emailSubject` is not.
  [/\burls? (?:to|for|of|from|or|list|string|\d+)\b/, "uri"],
  [/\bemails? (?:to|for|of|from|or|list|string|\d+)\b/, "email"],
];

export function rowsFor(formats: string[]): typeof FORMATS {
  return formats.flatMap((format) => FORMATS.filter(([names]) => names.includes(format)));
}

/** The kind of address that a string is meant to hold, going by its formats or else by its name. */
export function addressKind(name: string, formats: string[]): AddressKind | undefined {
  const [[, sample, kind] = []] = rowsFor(formats);
  if (sample) return kind;
  const phrase = wordsOf(name)
    .join(" ")
    .replace(/ (?:addr|address|addresses|\d+)$|(?<=[a-uw-z])\d+$/, "");
  return KIND_OF_NAME.find(([pattern]) => pattern.test(phrase))?.[1];
}
