import { redactText, type Secrets } from "../../evidence/secrets.ts";
import { leavesOf } from "../../system/values.ts";
import { literal } from "./code.ts";

/**
 * The code that stands for each secret in some data, since the files are meant to be committed. Only a whole value can
 * be referred to, so a piece of one is left for the user to fill in.
 */
export function referencesIn(data: unknown, secrets: Secrets): Map<string, string> {
  // The settings come after the `.env` files, and are there in CI too.
  const sources = new Map(Object.entries(secrets.values()).map(([source, value]) => [String(value).trim(), source]));
  const found = leavesOf(data).flatMap((leaf) => {
    const text = String(leaf);
    return secrets.spansIn(text).flatMap(([start, end, source]) => {
      const secret = sources.has(text.trim()) ? text : text.slice(start, end);
      return source === undefined ? [] : secret;
    });
  });
  return new Map(
    found.map((secret) => {
      const source = sources.get(secret.trim());
      return [secret, source === undefined ? literal(redactText(secret, secrets)) : `supplied(${literal(source)})`];
    }),
  );
}

/** The fixtures that a test needs, with `supplied` if its code has a reference. */
export function fixturesFor(code: string, fixtures: string[]): string {
  return `{ ${[...fixtures, ...(code.includes('supplied("') ? ["supplied"] : [])].join(", ")} }`;
}
