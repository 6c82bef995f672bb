import { once } from "node:events";
import { Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { MOCK_HEADER } from "../evidence/stand-in.ts";
import { type Address, addressFromEnvironment, listen, type RunningServer } from "../system/http.ts";
import { jsonIn } from "../system/values.ts";

export interface MockDefinition {
  name: string;
  /**
   * The vendor's API, as a Hono app or a function. A request that it does not route, or answers with `undefined` or
   * `unknownRequest`, fails the probe.
   */
  api: Hono | ((request: RecordedRequest) => Response | undefined | Promise<Response | undefined>);
  /** Routes with which tests seed and read the mock's state, through `MockClient.state`. Not recorded. */
  state?: Hono;
  /** The vendor's answers for `MockClient.failNext`, by name. Every mock also has `hang`, which never answers. */
  faults?: Record<string, (request: RecordedRequest) => Response>;
}

export interface RecordedRequest {
  /** Counts from 1 over the life of the mock. */
  number: number;
  method: string;
  path: string;
  query: Record<string, string[]>;
  headers: Record<string, string>;
  body: string;
  /** Why the mock did not know the request. */
  unknown?: string;
}

const NOT_IMPLEMENTED = 501;
const REQUESTS_KEPT = 5000;
const faultOrder = z.object({ fault: z.string(), matching: z.string() });

/** The answer to a request that the mock does not implement, for cases that routing alone cannot tell. */
export function unknownRequest(reason: string): Response {
  return new Response(reason, { status: NOT_IMPLEMENTED });
}

/** Whether a request is for a route such as `GET /notes/*`, and has all the words in its host, query or body. */
export function isFor(
  { method, path, headers, query, body }: RecordedRequest,
  route: string,
  ...words: string[]
): boolean {
  const [steps = [], wanted = []] = [`${method} ${path}`, route].map((each) => each.split("/"));
  const text = `${headers.host} ${JSON.stringify(query)} ${body}`;
  // An escape, as of a line break in JSON, would run into the word after it.
  const said = `${text} ${text.replaceAll(/\\[nrt]|%[\dA-F]{2}/gi, " ")}`.split(/[^\w-]+/);
  const isOnRoute =
    steps.length === wanted.length && wanted.every((step, index) => step === "*" || step === steps[index]);
  return isOnRoute && words.every((word) => said.includes(word));
}

/**
 * Serves a mock with a health check, a request record and faults on demand.
 * Without an address it listens on `PORT` and `HOST`, as the `services` setting expects.
 *
 * @example
 * await startMock({ name: "crm", api: new Hono().get("/contacts", (c) => c.json([])) });
 */
export function startMock(mock: MockDefinition, address: Address = addressFromEnvironment()): Promise<RunningServer> {
  const requests: RecordedRequest[] = [];
  const orders: z.infer<typeof faultOrder>[] = [];
  const faults = new Map(Object.entries(mock.faults ?? {}));
  const api = new Hono()
    .route("/", routesOf(mock))
    .notFound(() => unknownRequest("no route matches it"))
    // A plain 500 would pass for the vendor's own failure, and the tool would be judged by it.
    .onError((error) =>
      error instanceof HTTPException ? error.getResponse() : unknownRequest(`its handler threw ${String(error)}`),
    );
  let count = 0;

  const app = new Hono()
    .use(async (c, next) => {
      await next();
      c.header(MOCK_HEADER, "1");
    })
    // The vendor may have this route too.
    .get("/health", (c, next) =>
      typeof mock.api === "function" && !c.req.header(MOCK_HEADER) ? next() : c.json({ mock: mock.name }),
    )
    .get("/__mock/requests", (c) => {
      const { matching = "", after = "0" } = c.req.query();
      return c.json(requests.filter((request) => request.number > Number(after) && mentions(request, matching)));
    })
    .post("/__mock/faults", async (c) => {
      const { data: order, error } = faultOrder.safeParse(jsonIn(await c.req.text()));
      if (!order) return c.text(z.prettifyError(error), 400);
      if (order.fault !== "hang" && !faults.has(order.fault)) {
        const known = ["hang", ...faults.keys()].join(", ");
        return c.text(`The ${mock.name} mock has no fault "${order.fault}". It has: ${known}.`, 400);
      }
      orders.push(order);
      return c.json(order);
    })
    .route("/__mock/state", mock.state ?? new Hono())
    .all("/__mock/*", (c) => c.text(`The ${mock.name} mock has no route ${c.req.method} ${c.req.path}.`, 404))
    .all("*", async (c) => {
      const body = await c.req.raw.clone().text();
      const { method, path } = c.req;
      const request: RecordedRequest = {
        number: ++count,
        method,
        path,
        query: c.req.queries(),
        headers: c.req.header(),
        body,
      };
      if (requests.push(request) > REQUESTS_KEPT) requests.shift();

      const due = orders.findIndex(({ matching }) => mentions(request, matching));
      const [order] = due === -1 ? [] : orders.splice(due, 1);
      if (order?.fault === "hang") {
        await once(c.req.raw.signal, "abort");
        return c.body(null, 504);
      }
      const fault = order && faults.get(order.fault);
      if (fault) return fault(request);
      const response = await api.fetch(c.req.raw, request);
      if (response.status === NOT_IMPLEMENTED) request.unknown = await response.clone().text();
      return response;
    });
  return listen(app, address);
}

function routesOf({ name, api }: MockDefinition): Hono {
  if (typeof api !== "function") return api;
  return new Hono()
    .all("*", async (c, next) => (await api(c.env as RecordedRequest)) ?? next())
    .get("/health", (c) => c.json({ mock: name }));
}

function mentions({ path, query, body }: RecordedRequest, text: string): boolean {
  return [path, ...Object.values(query).flat(), body].some((part) => part.includes(text));
}
