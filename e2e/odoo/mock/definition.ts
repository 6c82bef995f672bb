import { type MockDefinition, unknownRequest } from "dispatch-probe/mocks";
import { Hono } from "hono";
import { z } from "zod";
import { Database, valuesShape } from "./database.ts";
import { accessDenied, exceptionReply, NotImplemented, OdooException } from "./errors.ts";
import type { Preferences } from "./groups.ts";
import { callMethod } from "./methods.ts";

export const DATABASE = "probe";
export const LOGIN = "smithers@example.com";
const UID = 2;

const text = z.string();
const callShape = z.object({ service: text, method: text, args: z.array(z.unknown()) });
const requestShape = z.object({ id: z.unknown().default(null), params: callShape });
const authenticateArgs = z.tuple([text, text, text, z.unknown()]);
const executeArgs = z.tuple([text, z.number(), text, text, text, z.array(z.unknown()), valuesShape.optional()]);

/** An empty Odoo with one user, who has the given API key. */
export function odooMock(
  apiKey: string,
  release: 18 | 19 = 18,
  preferences: Preferences = { lang: "en_US", tz: "Europe/Vienna" },
): MockDefinition {
  const database = new Database();

  function dispatch({ service, method, args }: z.infer<typeof callShape>): unknown {
    switch (`${service}.${method}`) {
      case "common.version":
        return {
          server_version: `${release}.0`,
          server_version_info: [release, 0, 0, "final", 0, ""],
          server_serie: `${release}.0`,
          protocol_version: 1,
        };
      case "common.authenticate": {
        const [name, login, key] = authenticateArgs.parse(args);
        requireDatabase(name);
        return login === LOGIN && key === apiKey ? UID : false;
      }
      case "object.execute_kw": {
        const [name, uid, key, model, modelMethod, positional, kwargs = {}] = executeArgs.parse(args);
        requireDatabase(name);
        if (uid !== UID || key !== apiKey) throw accessDenied();
        if (model === "res.users" && modelMethod === "context_get") return { ...preferences, uid };
        return callMethod(database, { release, model, method: modelMethod, args: positional, kwargs });
      }
      default:
        throw new NotImplemented(`${service}.${method}`);
    }
  }

  const api = new Hono()
    .post("/jsonrpc", async (c) => {
      const { id, params } = requestShape.parse(await c.req.json());
      try {
        return c.json({ jsonrpc: "2.0", id, result: dispatch(params) });
      } catch (error) {
        if (error instanceof OdooException) return exceptionReply(id, error);
        throw error;
      }
    })
    .onError((error) => unknownRequest(explain(error)));

  const state = new Hono()
    .get("/:model", (c) => {
      const model = c.req.param("model");
      return c.json(database.rows(model).map((row) => database.read(model, row)));
    })
    .post("/:model", async (c) => {
      const values = valuesShape.parse(await c.req.json());
      return c.json(database.transaction(() => database.create(c.req.param("model"), values)));
    })
    .onError((error, c) => c.text(explain(error), 400));

  return {
    name: "odoo",
    api,
    state,
    faults: {
      // Throttling comes from the proxy in front of Odoo, so it is not JSON-RPC.
      throttled: () => new Response("Too Many Requests", { status: 429 }),
      "bad-key": ({ body }) => exceptionReply(requestShape.parse(JSON.parse(body)).id, accessDenied()),
    },
  };
}

function requireDatabase(name: string): void {
  if (name !== DATABASE) throw new OdooException("psycopg2.OperationalError", `database "${name}" does not exist`);
}

function explain(error: Error): string {
  if (error instanceof z.ZodError) return `the mock does not implement these arguments: ${z.prettifyError(error)}`;
  return error instanceof NotImplemented ? `the mock does not implement ${error.message}` : error.message;
}
