import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { Hono } from "hono";
import { messageOf } from "../system/errors.ts";
import { listen, type RunningServer } from "../system/http.ts";
import { withoutRunnerCommands } from "../system/runner-commands.ts";
import { type RunApi, RUNNER_VARIABLE } from "./protocol.ts";
import type { Runner } from "./runner.ts";

/** The methods that can be called from another process. */
export type Api = Omit<Runner, "suite" | "ready" | "results" | "breakdown" | "close"> & RunApi;
type Reply = { value?: unknown; error?: string };

const NOT_TOLD =
  "The kit's reporter is not part of this run. Where PW_TEST_REPORTER is set, use --add-reporter in place of --reporter.";

let ownProject = "";

/** A worker serves one project, whose host its requests are for. */
export function askAsProject(name: string): void {
  ownProject = name;
}

export async function serveRunner(runnerOf: (project: string) => Partial<Api>): Promise<RunningServer> {
  const secretPath = `/${randomUUID()}`;
  const app = new Hono().post(`${secretPath}/:method`, async (c) => {
    const api = runnerOf(c.req.query("project") ?? "");
    const method = Reflect.get(api, c.req.param("method")) as ((...args: unknown[]) => Promise<unknown>) | undefined;
    if (!method) return c.json({ error: NOT_TOLD } satisfies Reply);
    const args = await c.req.json<unknown[]>();
    const reply: Reply = await method.apply(api, args).then(
      (value) => ({ value }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    return c.json(reply);
  });
  const server = await listen(app);
  return { ...server, url: server.url + secretPath };
}

/** Not `fetch`, which gives up after five minutes: a probe may queue for longer behind other workers' config changes. The global agent may have a proxy. */
export async function askRunner<Method extends keyof Api>(
  method: Method,
  ...args: Parameters<Api[Method]>
): Promise<Awaited<ReturnType<Api[Method]>>> {
  const url = process.env[RUNNER_VARIABLE];
  if (!url)
    throw plainError(
      "No gateway was started for this run. Wrap the config in playwright.config.ts with withDispatchProbe(…).",
    );
  const [response] = (await once(
    request(`${url}/${method}?project=${encodeURIComponent(ownProject)}`, { method: "POST", agent: false }).end(
      JSON.stringify(args),
    ),
    "response",
  )) as [IncomingMessage];
  const { value, error } = (await json(response)) as Reply;
  if (error !== undefined) throw plainError(error);
  return value as Awaited<ReturnType<Api[Method]>>;
}

/** An error that Playwright prints as its message alone, with no stack or excerpt of the kit. */
export function plainError(text: string): Error {
  const message = withoutRunnerCommands(text);
  return Object.assign(new Error(message), { stack: `Error: ${message}` });
}
