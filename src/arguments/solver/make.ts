import { createContext, Script } from "node:vm";
import { normalize } from "../../system/schema/normalize.ts";
import { type Schema, UnusableSchema } from "../../system/schema/schema.ts";
import { attempt, isObject, type JsonObject } from "../../system/values.ts";
import { detach, TOP } from "./search.ts";
import { createSearch } from "./values.ts";
import { type Variants, variantsOf } from "./variants.ts";

const DEADLINE_MS = 5_000;
const AN_OBJECT: Schema = { type: ["object"] };
const script = new Script("work()");
const context = createContext({});

/**
 * Invents valid, repeatable arguments for a tool from its JSON Schema, or says in a sentence why there are none.
 *
 * @example
 * makeArguments({ type: "object", properties: { city: { type: "string" } } }); // { args: { city: "probe-city" } }
 */
export function makeArguments(schema: unknown): { args: JsonObject } | { impossible: string } {
  try {
    return withDeadline(DEADLINE_MS, () => {
      const search = createSearch(normalize(schema));
      const { root } = search.document;
      if (root.type && !root.type.includes("object"))
        return {
          impossible: `The schema has the type ${root.type.join(" or ")}, but a tool's arguments are an object.`,
        };
      const args = search.valueFor([root, AN_OBJECT], TOP);
      return isObject(args) ? { args: detach(args) } : { impossible: search.cause?.sentence ?? "" };
    });
  } catch (error) {
    if (error instanceof UnusableSchema) return { impossible: error.message };
    throw error;
  }
}

/** Further valid argument sets, each with one other choice than `base` has. */
export function makeVariants(schema: unknown, base: JsonObject): Variants {
  const work = (): Variants => variantsOf(base, createSearch(normalize(schema)));
  return attempt(() => withDeadline(DEADLINE_MS, work)) ?? { actions: [], options: [] };
}

/** Tells whether a value is valid for the schema. */
export function validatorOf(schema: unknown): (value: unknown) => boolean {
  const search = attempt(() => createSearch(normalize(schema)));
  return (value) =>
    attempt(() => withDeadline(DEADLINE_MS, () => search?.accepts([search.document.root], value))) ?? false;
}

/** Runs synchronous `work`. Only `node:vm` can interrupt a stranger's pattern that backtracks without end. */
export function withDeadline<Result>(deadlineMs: number, work: () => Result): Result {
  context.work = work;
  try {
    return script.runInContext(context, { timeout: deadlineMs }) as Result;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new UnusableSchema(`Checking values against the schema took more than ${deadlineMs} ms.`);
  } finally {
    context.work = undefined;
  }
}
