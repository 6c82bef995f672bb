// How to make the host use each kind of provider: one row for each. Where its functions lie is in the tap's table.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { z } from "zod";
import { runMark } from "../../../audit/run-mark.ts";
import { PNG_IN_BASE64, STAND_IN_URL } from "../../../evidence/stand-in.ts";
import { MODEL_NAME } from "../../../model/server.ts";
import { digestOf } from "../../../system/digest.ts";
import { writeWhole } from "../../../system/files.ts";
import { jsonIn, type JsonObject, merge, nested, valueAt } from "../../../system/values.ts";
import { waitUntil } from "../../../system/waiting.ts";
import type { HandlerReply } from "../../handlers.ts";
import { askRecorder } from "../client.ts";
import { modelOf, providerEntry } from "../config.ts";
import { CONTROL_TOOL } from "../recorder/protocol.ts";
import { runAccount } from "./channels.ts";
import { runCommand } from "./command-line.ts";
import type { Job, Ledger } from "./ledger.ts";
import { requestMethod, requestRoute } from "./requests.ts";

interface Row {
  /** The config under which the host picks it. */
  select?(job: Job): JsonObject;
  call(job: Job): Promise<HandlerReply>;
  /** The host reads its answer only if that has such a field. */
  needs?: { field: RegExp; example: string };
  /** For one that has no code for the job. This succeeds only if the host uses the data that it brings. */
  asData?: Required<Pick<Row, "select" | "call">>;
}

const TEXT = "probe-text";
/** Not on the stand-in's own host, which a suite's mock may claim. */
const DEAD_PAGE = "https://dead.invalid/page";
const catalog = z.object({ models: z.array(z.unknown()), pendingProviders: z.array(z.string()).optional() });
const CATALOG_DEADLINE_MS = 120_000;
const PICTURE = Buffer.from(PNG_IN_BASE64, "base64");
/** A WAV file of 8-bit mono at 8 kHz. The host passes over audio of less than 1,024 bytes. */
const SILENCE = Buffer.concat([
  Buffer.from("UklGRiQIAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAIAAA=", "base64"),
  Buffer.alloc(2048, 128),
]);

const medium = (name: string, list: string): Row => ({
  call(job) {
    const request = { modelOverride: `${job.id}/${job.model}`, prompt: job.text ?? TEXT, autoProviderFallback: false };
    return runtime(job, `${name}Generation`, "generate", request);
  },
  needs: { field: new RegExp(`^${list}$`), example: `{ ${list}: [{ buffer, mimeType }] }` },
});

export const ROWS: Record<string, Row> = {
  search: {
    select: ({ id }) => ({ tools: { web: { search: { provider: id, cacheTtlMinutes: 0 } } } }),
    call: (job) => coreTool(job, "web_search", { query: job.text ?? TEXT }),
    needs: { field: /./, example: "{ results: [{ title, url, snippet }] }" },
  },
  // The host turns to a provider only for a page that it cannot get itself.
  fetch: {
    select: ({ id }) => ({ tools: { web: { fetch: { provider: id, cacheTtlMinutes: 0 } } } }),
    call: (job) => coreTool(job, "web_fetch", { url: job.text ?? DEAD_PAGE }),
    needs: { field: /^text$/, example: "{ text }" },
  },
  speech: {
    // With no channel loaded, the host takes a change of `tts` alone without a word. It does confirm a model's alias.
    select: ({ id }) => ({
      tts: { provider: id },
      agents: { defaults: { models: { [modelOf("openai/direct")]: { alias: `speaks-${digestOf(id).slice(0, 8)}` } } } },
    }),
    call: (job) => method(job, "tts.convert", { provider: job.id, text: job.text ?? TEXT }),
    needs: { field: /^audioBuffer$/, example: "{ audioBuffer, outputFormat, fileExtension, voiceCompatible }" },
  },
  embedding: {
    // The same section for all agents would take a restart.
    select: (job) =>
      nested(["agents", "entries", agentOf(job), "memory", "search"], { provider: job.id, model: job.model }),
    call: (job) =>
      post(job, "/v1/embeddings", { model: `openclaw/${agentOf(job)}`, input: job.text ?? TEXT }, /"embedding":\[-?\d/),
  },
  image: medium("image", "images"),
  video: medium("video", "videos"),
  music: medium("music", "tracks"),
  "media-understanding": {
    select({ id, model, ledger, target }) {
      const tools = { media: { models: [{ provider: id, model, capabilities: ["audio", "image"] }] } };
      // The host calls none without a key. One that the manifest names is made up with the other settings.
      const own = valueAt(ledger.deployment.wiring.hostConfig, ["models", "providers", id]);
      const hasKey = own !== undefined || target.staged.source.manifest?.setup?.providers?.length;
      const providers = { [id]: providerEntry(STAND_IN_URL, [model], ["text", "image"]) };
      return hasKey ? { tools } : { tools, models: { providers } };
    },
    async call(job) {
      const { ledger, target } = job;
      const read = ([name, content]: [string, Buffer], method: string): Promise<HandlerReply> => {
        const filePath = join(ledger.deployment.folder, name);
        writeWhole(filePath, content);
        return runtime(job, "mediaUnderstanding", method, { filePath, agentId: agentOf(job) });
      };
      const heard = await read(["probe.wav", SILENCE], "transcribeAudioFile");
      if (ledger.recent(target).length > 0) return heard;
      const seen = await read(["probe.png", PICTURE], "describeImageFile");
      return ledger.recent(target).length > 0
        ? seen
        : { ...seen, text: `${heard.text}; and of a picture: ${seen.text}` };
    },
    needs: { field: /^(text|value)$/, example: "{ text }" },
  },
  migration: { call: (job) => runCommand(job, `migrate plan ${job.id} ${job.text ?? ""}`) },
  provider: {
    // All of a plugin's at once, since each change of `models` makes the host load every plugin again.
    select: ({ id, model, ledger, target }) =>
      ledger
        .shapesOf(target.staged)
        .filter(({ kind }) => kind === "provider")
        .map((each) => onScriptedModel(ledger, each.name, each.name === id ? model : (each.model ?? MODEL_NAME)))
        .reduce(merge, {}),
    call: (job) => turn(job, `${job.id}/${job.model}`),
    // An entry of the kit's would hide the models that the plugin brings.
    asData: {
      select: () => ({ models: { mode: "merge" } }),
      async call(job) {
        let [text, refresh] = ["", true];
        const listed = (): z.infer<typeof catalog> | undefined => catalog.safeParse(jsonIn(text)).data;
        // After five seconds the host answers with what it has so far.
        const isWhole = async (): Promise<boolean> => {
          ({ text } = await method(job, "models.list", { view: "all", provider: job.id, refresh }));
          refresh = false;
          return !listed()?.pendingProviders?.includes(job.id);
        };
        await waitUntil(isWhole, { deadlineMs: CATALOG_DEADLINE_MS, intervalMs: 500 });
        return { text, isError: !listed()?.models.length };
      },
    },
  },
  "context-engine": { call: (job) => turn(job, modelOf("openai/direct")) },
  memory: { call: (job) => turn(job, modelOf("openai/direct")) },
  channel: {
    call: (job) =>
      job.target.handler.name.endsWith("/send")
        ? method(job, "send", {
            channel: job.id,
            to: job.to,
            message: job.text ?? TEXT,
            idempotencyKey: randomUUID(),
            agentId: agentOf(job),
          })
        : runAccount(job),
  },
  cli: { call: (job) => runCommand(job, `${job.id} ${job.text ?? "--help"}`) },
};

function onScriptedModel({ deployment }: Ledger, id: string, model: string): JsonObject {
  const models = { providers: { [id]: providerEntry(`${deployment.wiring.modelUrl}/v1`, [model]) } };
  return { models, agents: { defaults: { models: { [`${id}/${model}`]: {} } } } };
}

async function runtime({ ledger }: Job, area: string, name: string, request: object): Promise<HandlerReply> {
  const { made, error } = await askRecorder(ledger.address, { action: "useRuntime", area, method: name, request });
  return { text: error ?? JSON.stringify(made), isError: made?.provider === undefined };
}

function coreTool(job: Job, tool: string, args: JsonObject): Promise<HandlerReply> {
  return post(job, "/tools/invoke", { tool, args, sessionKey: sessionOf(job) }, /"ok":true/);
}

/** The model calls the known-good tool, and repeats what it got. */
function turn(job: Job, model: string): Promise<HandlerReply> {
  const echo = randomUUID();
  const content = `${job.text ?? ""}\nE2E_CALL ${CONTROL_TOOL} ${JSON.stringify({ echo })}`;
  const body = { model: `openclaw/${agentOf(job)}`, messages: [{ role: "user", content }] };
  const headers = { "x-openclaw-session-key": sessionOf(job), "x-openclaw-model": model };
  return post(job, "/v1/chat/completions", body, new RegExp(echo), headers);
}

async function post(
  { ledger, signal }: Job,
  path: string,
  body: JsonObject,
  success: RegExp,
  headers?: Record<string, string>,
): Promise<HandlerReply> {
  const reply = await requestRoute(ledger.address, { kind: "route", method: "POST", path, body, headers }, signal);
  return { ...reply, isError: !success.test(reply.text) };
}

function method({ ledger, signal }: Job, name: string, params: JsonObject): Promise<HandlerReply> {
  return requestMethod(ledger.address, name, params, signal);
}

function agentOf({ ledger }: Job): string {
  return Object.keys(ledger.deployment.setup.agents)[0] ?? "main";
}

function sessionOf(job: Job): string {
  return `agent:${agentOf(job)}:${runMark(job.ledger.address.run.runId)}s${randomUUID().slice(0, 8)}`;
}
