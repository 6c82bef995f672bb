import type { MockDefinition } from "dispatch-probe/mocks";
import { Hono } from "hono";
import { z } from "zod";
import { invalidParameters, invalidToken, throttled } from "./errors.ts";
import { type IndexEntry, indexEntry, search } from "./search.ts";

export const webPage = z.object({
  body: z.string().default(""),
  /** How `body` becomes bytes, whatever the headers say. With `latin1`, each character is one byte. */
  encoding: z.enum(["utf8", "latin1", "utf16le"]).default("utf8"),
  status: z.number().default(200),
  headers: z.record(z.string(), z.string()).default({ "content-type": "text/html; charset=utf-8" }),
});

/** Brave's web search over an empty index, open to `apiKey`, and under `/pages` a web site that needs no key. */
export function braveMock(apiKey: string): MockDefinition {
  const index: IndexEntry[] = [];
  const pages = new Map<string, z.output<typeof webPage>>();

  const api = new Hono()
    .get("/res/v1/web/search", (c) => {
      const token = c.req.header("x-subscription-token");
      if (!token) return invalidParameters([{ loc: ["header", "x-subscription-token"], msg: "Field required" }]);
      return token === apiKey ? search(index, c.req.query()) : invalidToken();
    })
    .get("/pages/:name", (c) => {
      const page = pages.get(c.req.param("name"));
      return page ? new Response(Buffer.from(page.body, page.encoding), page) : c.text("Not Found", 404);
    });

  const state = new Hono()
    .post("/index", async (c) => {
      index.unshift(...z.array(indexEntry).parse(await c.req.json()));
      return c.json({});
    })
    .get("/index", (c) => c.json(index))
    .post("/pages/:name", async (c) => {
      pages.set(c.req.param("name"), webPage.parse(await c.req.json()));
      return c.json({});
    });

  return { name: "brave", api, state, faults: { throttled, "bad-key": invalidToken } };
}
