import { statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, UsageError } from "../system/errors.ts";
import { expandHome } from "../system/paths.ts";
import { isObject, type JsonObject } from "../system/values.ts";

const MAX_MEGABYTES = 100;

/** An OpenAPI file as one document, with the files that it refers to. Nothing is fetched. */
export async function readDescription(root: string, name: string): Promise<JsonObject> {
  const { $RefParser } = await import("@apidevtools/json-schema-ref-parser");
  const file = resolve(root, expandHome(name));
  // The library's own parser is much faster, and takes YAML's merge key for a name.
  const merging = {
    order: 150,
    canParse: ({ data }: { data: unknown }) => /^[ -]*<<: /m.test(String(data)),
    parse: async ({ data }: { data: unknown }): Promise<unknown> =>
      (await import("yaml")).parse(String(data), { merge: true, maxAliasCount: -1 }),
  };
  const options = { resolve: { http: false }, parse: { merging } };
  try {
    if (statSync(file).size > MAX_MEGABYTES * 1e6) throw new Error(`it is larger than ${MAX_MEGABYTES} MB`);
    const document: unknown = await new $RefParser().parse(file, options);
    if (!isObject(document) || !/^3\b/.test(String(document.openapi)) || !isObject(document.paths))
      throw new Error(
        isObject(document) && document.swagger
          ? "it is Swagger 2, so convert it first"
          : 'it lacks "openapi": "3.…" or "paths"',
      );
    // Bundling is slow on a large file, and gives up at one broken reference, which here costs only the check that needs it.
    const hasOtherFiles = /"\$ref":"(?!#|https?:)/.test(JSON.stringify(document));
    return hasOtherFiles ? ((await new $RefParser().bundle(file, document, options)) as JsonObject) : document;
  } catch (error) {
    const cause = messageOf(error).includes("null byte") ? "it is not saved as UTF-8" : messageOf(error);
    throw new UsageError(`${name} cannot be used as an OpenAPI 3 description: ${cause}`);
  }
}
