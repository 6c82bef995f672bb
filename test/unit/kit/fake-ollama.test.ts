import fc from "fast-check";
import { Ollama } from "ollama";
import OpenAI from "openai";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { connectModel } from "../../../src/model/client.ts";
import { turnTag } from "../../../src/model/triggers.ts";
import { startFakeOllama } from "../../../src/hosts/openclaw/fake-ollama.ts";
import { packageRoot } from "../../../src/system/package.ts";
import { startProcess } from "../../../src/system/processes.ts";
import { seeded } from "../seeded.ts";

const triggers = { E2E_FIND: { tool: "crm_find", args: { name: "Acme" } }, E2E_LIST: { tool: "crm_list" } };
const server = await startFakeOllama({ triggers, port: 0 });
const probe = connectModel(server.url);
afterAll(() => server.stop());

const model = "fake";
const schema = { type: "object", properties: { name: { type: "string" } } };
const offer = (name) => ({ type: "function", function: { name, parameters: schema } });
const crmTools = ["crm_find", "crm_list"].map(offer);
const user = (content) => ({ role: "user", content });
const resultFor = (call, content) => ({ role: "tool", tool_call_id: call.id, content });
const ollamaAt = (url) => new Ollama({ host: url });
const openAiAt = (url) => new OpenAI({ baseURL: `${url}/v1`, apiKey: "unused", maxRetries: 0 });

const wires = {
  Ollama: async (messages, tools = crmTools) =>
    (await ollamaAt(server.url).chat({ model, messages, tools, stream: false })).message,
  "Ollama, streamed": async (messages, tools = crmTools) => {
    const chunks = [];
    for await (const chunk of await ollamaAt(server.url).chat({ model, messages, tools, stream: true }))
      chunks.push(chunk.message);
    return {
      role: "assistant",
      content: chunks.map(({ content }) => content).join(""),
      tool_calls: chunks.flatMap(({ tool_calls = [] }) => tool_calls),
    };
  },
  OpenAI: async (messages, tools = crmTools) =>
    (await openAiAt(server.url).chat.completions.create({ model, messages, tools })).choices[0].message,
  "OpenAI, streamed": (messages, tools = crmTools) =>
    openAiAt(server.url).chat.completions.stream({ model, messages, tools }).finalMessage(),
};

const framing = fc.constantFrom("\n", "\r\n", "\n\ndata: [DONE]\n\n", "\u2028", "\0", "\ud800", '"', "\\", " ", "{}");
const anyText = fc.string({ unit: fc.oneof(framing, fc.string({ unit: "binary", maxLength: 3 })) });
const anyArguments = fc
  .dictionary(anyText, fc.oneof(anyText, fc.jsonValue({ stringUnit: "binary", maxDepth: 3 })), { maxKeys: 4 })
  .map((args) => JSON.stringify(args));
const awkwardArguments = '{"__proto__":{"a":1},"text":"E2E_LIST"}';

describe.each(Object.entries(wires))("over %s", (wire, ask) => {
  const callsOf = ({ tool_calls = [] }) =>
    tool_calls.map(({ function: { name, arguments: args } }) => [
      name,
      wire.startsWith("OpenAI") ? JSON.parse(args) : args,
    ]);

  test("a trigger calls its tool, and the result comes back in the reply", async () => {
    const prompt = user("Please E2E_FIND.");
    const calling = await ask([prompt]);
    expect(callsOf(calling)).toEqual([["crm_find", { name: "Acme" }]]);

    const reply = await ask([prompt, calling, resultFor(calling.tool_calls[0], "Ächmé 株式会社")]);
    expect(reply.content).toBe("crm_find answered: Ächmé 株式会社");
    expect(callsOf(reply)).toEqual([]);
  });

  test("prompts and results may come as parts", async () => {
    const parts = (...texts) => texts.map((text) => ({ type: "text", text }));
    const prompt = user([{ type: "image_url", image_url: { url: "data:," } }, ...parts("Hello", "E2E_LIST")]);
    const calling = await ask([prompt]);
    const reply = await ask([prompt, calling, resultFor(calling.tool_calls[0], parts("one", "two"))]);
    expect(reply.content).toBe("crm_list answered: one\ntwo");
  });

  test.each([
    ["that was answered", [{ role: "assistant", content: "crm_find answered: stale" }]],
    ["that was cut off", []],
  ])("the result of an earlier round %s never answers a new trigger", async (_how, ending) => {
    const calling = await ask([user("E2E_FIND")]);
    const history = [user("E2E_FIND"), calling, resultFor(calling.tool_calls[0], "stale"), ...ending, user("E2E_FIND")];
    const again = await ask(history);
    expect(callsOf(again)).toEqual([["crm_find", { name: "Acme" }]]);
    expect((await ask([...history, again, resultFor(again.tool_calls[0], "fresh")])).content).toBe(
      "crm_find answered: fresh",
    );
  });

  test.each([
    "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>\nThe user said E2E_FIND\n<<<END_OPENCLAW_INTERNAL_CONTEXT>>>\n",
    "Current time: noon",
  ])("a note from the host after the result starts no new round: %j", async (note) => {
    const calling = await ask([user("E2E_FIND")]);
    const reply = await ask([user("E2E_FIND"), calling, resultFor(calling.tool_calls[0], "found"), user(note)]);
    expect(reply.content).toBe("crm_find answered: found");
  });

  test("results that come out of order go to their own calls", async () => {
    const prompt = user("E2E_FIND E2E_LIST");
    const calling = await ask([prompt]);
    const [find, list] = calling.tool_calls;
    const reply = await ask([prompt, calling, resultFor(list, "listed"), resultFor(find, "found")]);
    expect(reply.content).toBe("crm_find answered: found\ncrm_list answered: listed");
  });

  test("any arguments survive an E2E_CALL line", async () => {
    await fc.assert(
      fc.asyncProperty(anyArguments, async (json) => {
        expect(JSON.stringify(callsOf(await ask([user(`E2E_CALL crm_save ${json}`)])))).toBe(`[["crm_save",${json}]]`);
      }),
      { ...seeded(10), examples: [[awkwardArguments]] },
    );
  });

  test("any tool names, arguments and results survive the round trip", async () => {
    const anyCall = fc.record({ name: anyText.filter(Boolean), json: anyArguments, result: anyText });
    const long = { name: "天気", json: JSON.stringify({ text: "🌦é".repeat(30_000) }), result: "🌦é".repeat(2000) };
    const awkward = { name: "__proto__", json: awkwardArguments, result: "" };
    await fc.assert(
      fc.asyncProperty(fc.array(anyCall, { minLength: 1, maxLength: 3 }), async (script) => {
        const offered = script.map(({ name }) => offer(name));
        await probe.register("any", {
          calls: script.map(({ name, json }) => ({ tool: name, args: JSON.parse(json) })),
        });
        const prompt = user(turnTag("any"));
        const calling = await ask([prompt], offered);
        const results = script.map(({ name, result }, index) =>
          wire.startsWith("OpenAI")
            ? resultFor(calling.tool_calls[index], result)
            : { role: "tool", tool_name: name, content: result },
        );
        const reply = await ask([prompt, calling, ...results], offered);
        const { calls } = await probe.take("any");

        expect(callsOf(calling).map(([name, args]) => [name, JSON.stringify(args)])).toEqual(
          script.map(({ name, json }) => [name, json]),
        );
        expect(reply.content).toBe(script.map(({ name, result }) => `${name} answered: ${result}`).join("\n"));
        expect(calls).toMatchObject(
          script.map(({ name, result }) => ({ name, offered: true, result: { text: result } })),
        );
      }),
      { ...seeded(15), examples: [[[long, awkward, awkward]]] },
    );
  });
});

test("both clients find a model that can call tools", async () => {
  expect((await ollamaAt(server.url).list()).models).toMatchObject([{ name: model }]);
  expect((await ollamaAt(server.url).show({ model })).capabilities).toContain("tools");
  expect((await openAiAt(server.url).models.list()).data).toMatchObject([{ id: model }]);
});

test("streams end as each vendor's do, and only Ollama streams by default", async () => {
  const post = (path, more = {}) =>
    fetch(server.url + path, {
      method: "POST",
      body: JSON.stringify({ model, messages: [user("E2E_LIST")], ...more }),
    });
  const lines = (await (await post("/api/chat")).text()).trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).done)).toEqual([false, true]);
  expect((await (await post("/v1/chat/completions")).json()).choices[0].finish_reason).toBe("tool_calls");
  expect(await (await post("/v1/chat/completions", { stream: true })).text()).toMatch(
    /"finish_reason":"tool_calls".*\n\ndata: \[DONE\]\n\n$/,
  );
});

test("each E2E_CALL line is one call, whatever the line endings", async () => {
  const { tool_calls } = await wires.Ollama([user('E2E_CALL first {"a":1}\r\nE2E_CALL second\r\nThanks')]);
  expect(tool_calls.map((call) => call.function)).toMatchObject([
    { name: "first", arguments: { a: 1 } },
    { name: "second", arguments: {} },
  ]);
});

test.each([
  ["E2E_CALL crm_find {broken", 'after "E2E_CALL crm_find" must be one JSON object'],
  ["E2E_CALL crm_find [1]", "must be one JSON object"],
  ["E2E_FINDER constructor toString", "no trigger"],
])("%j calls nothing, and the reply says why", async (prompt, why) => {
  expect(await wires.Ollama([user(prompt)])).toEqual({ role: "assistant", content: expect.stringContaining(why) });
});

test("a trigger in the system prompt calls nothing", async () => {
  const reply = await wires.Ollama([{ role: "system", content: "E2E_FIND" }, user("Hello")]);
  expect(reply.content).toContain("no trigger");
});

describe("the record", () => {
  test("has a registered turn's requests, its offer and its whole result, and is handed over once", async () => {
    const long = "x".repeat(200_000);
    await probe.register("kept", { calls: [{ tool: "crm_find", args: { name: "B" } }, { tool: "crm_hidden" }] });
    const prompt = user(turnTag("kept"));
    const calling = await wires.OpenAI([prompt]);
    await wires.OpenAI([prompt, calling, ...calling.tool_calls.map((call) => resultFor(call, long))]);

    const { requests, calls } = await probe.take("kept");
    const request = { form: "openai/direct", model, offeredTools: ["crm_find", "crm_list"] };
    expect(requests).toMatchObject([request, request]);
    expect(calls).toMatchObject([
      {
        id: calling.tool_calls[0].id,
        args: { name: "B" },
        offered: true,
        offeredSchema: schema,
        result: { text: long },
      },
      { name: "crm_hidden", offered: false },
    ]);
    await expect(probe.take("kept")).rejects.toThrow("no such turn");
  });

  test("goes to the newer turn when two messages arrive as one", async () => {
    await probe.register("older", { calls: [{ tool: "crm_find" }] });
    await probe.register("newer", { calls: [{ tool: "crm_list" }] });
    await wires.Ollama([user(`${turnTag("older")}\n\n${turnTag("newer")}`)]);
    expect((await probe.take("newer")).calls).toMatchObject([{ name: "crm_list" }]);
    expect((await probe.take("older")).requests).toEqual([]);
  });

  test("keeps requests of no turn apart", async () => {
    await wires.Ollama([user("a stray message")]);
    const requests = await (await fetch(`${server.url}/probe/requests`)).json();
    expect(requests.at(-1)).toMatchObject({ form: "ollama/direct", prompt: "a stray message" });
  });
});

test("a model with a name and capabilities has them in every route by which an app finds it", async () => {
  const looks = { name: "library/qwen3:8b", capabilities: ["completion", "tools", "vision"] };
  const named = await startFakeOllama({ model: looks, port: 0 });
  onTestFinished(() => named.stop());
  const [ollama, { models }] = [ollamaAt(named.url), openAiAt(named.url)];

  expect([await ollama.list(), await ollama.ps()]).toMatchObject([{ models: [looks] }, { models: [looks] }]);
  expect((await ollama.show({ model: looks.name })).capabilities).toEqual(looks.capabilities);
  expect((await ollama.version()).version).toMatch(/^\d+\.\d+\.\d+$/);
  expect([...(await models.list()).data, await models.retrieve(looks.name)]).toMatchObject([
    { id: looks.name },
    { id: looks.name },
  ]);
  await expect(models.retrieve("fake")).rejects.toMatchObject({ status: 404 });
});

describe.each(Object.entries(wires))("a fault over %s", (wire, ask) => {
  async function askWith(fault) {
    await probe.register("faulty", { fault });
    return ask([user(turnTag("faulty"))]);
  }
  const status = wire.startsWith("Ollama") ? "status_code" : "status";

  test.each([
    [{ kind: "error" }, 500, "has failed"],
    [{ kind: "error", status: 503 }, 503, "has failed"],
    [{ kind: "rate-limit" }, 429, "Rate limit"],
  ])("%j is an error that the client can show", async (fault, code, words) => {
    await expect(askWith(fault)).rejects.toMatchObject({ [status]: code, message: expect.stringContaining(words) });
  });

  test("a stream that breaks off is no answer, and the model recovers after so many times", async () => {
    await expect(askWith({ kind: "broken-stream", times: 1 })).rejects.toThrow("terminated");
    expect((await ask([user(turnTag("faulty"))])).content).toBe("The model has recovered.");
    expect(await probe.progress("faulty")).toMatchObject({ requests: 2, faults: 1 });
  });
});

describe("a fault", () => {
  const ask = (signal?) =>
    openAiAt(server.url).chat.completions.create({ model, messages: [user(turnTag("faulty"))] }, { signal });

  test("that is a rate limit says when to try again", async () => {
    await probe.register("faulty", { fault: { kind: "rate-limit", seconds: 7 } });
    expect((await ask().catch((error) => error)).headers.get("retry-after")).toBe("7");
  });

  test("that is a stall lasts its seconds, or until the client leaves", async () => {
    await probe.register("faulty", { fault: { kind: "stall", seconds: 1 } });
    const startedAt = performance.now();
    expect((await ask()).choices[0].message.content).toBe("The model has recovered.");
    expect(performance.now() - startedAt).toBeGreaterThan(990);

    await probe.register("faulty", { fault: { kind: "stall" } });
    await expect(ask(AbortSignal.timeout(300))).rejects.toThrow("aborted");
  });

  test.each([401, 402, 403])("with the status %i is refused, since it would outlast its probe", async (status) => {
    await expect(probe.register("faulty", { fault: { kind: "error", status } })).rejects.toThrow(
      "disables the model's key",
    );
  });
});

describe("a registered turn", () => {
  test("ends when the host has dropped the call to a tool that it does not offer, and asks again", async () => {
    await probe.register("dropped", { calls: [{ tool: "crm_hidden" }] });
    const ask = () => wires.OpenAI([user(turnTag("dropped"))]);

    expect((await ask()).tool_calls).toHaveLength(1);
    expect((await probe.progress("dropped")).hasEnded).toBe(false);
    expect((await ask()).content).toContain("not offered");
    expect(await probe.progress("dropped")).toEqual({ requests: 2, faults: 0, hasEnded: true });
    expect((await probe.take("dropped")).calls).toMatchObject([{ name: "crm_hidden", offered: false }]);
  });

  test("is neither ended nor changed when an app shows its message to a model with no tools", async () => {
    await probe.register("titled", { calls: [{ tool: "crm_find" }] });
    await wires.OpenAI([user(turnTag("titled"))]);
    await wires.OpenAI([user(`Write a title for: ${turnTag("titled")}`)], []);

    expect((await probe.progress("titled")).hasEnded).toBe(false);
    expect((await probe.take("titled")).calls).toMatchObject([{ name: "crm_find", offered: true }]);
  });
});

test("a bad request is a 400 that each client can show", async () => {
  const refusal = { message: expect.stringMatching(/not a chat request.*messages/s) };
  await expect(wires.Ollama([{ content: "no role" }])).rejects.toMatchObject({ ...refusal, status_code: 400 });
  await expect(wires.OpenAI("no list")).rejects.toMatchObject({ ...refusal, status: 400 });
  expect((await fetch(`${server.url}/api/chat`, { method: "POST", body: "{" })).status).toBe(400);
  await expect(probe.register("bad", { calls: [{ tool: "crm_find", args: [] }] })).rejects.toThrow("400");
});

test("the standalone process takes named triggers from the message, else from its environment", async () => {
  const standalone = startProcess({
    name: "fake-Ollama",
    file: "node_modules/.bin/jiti",
    args: ["e2e/shared/fake-ollama/main.ts"],
    cwd: packageRoot,
    env: { PATH: process.env.PATH, PORT: "0", HOST: "", E2E_DOCS_LIST_TOOL: "1", E2E_EMAIL_LIST_TOOL: "false" },
  });
  onTestFinished(() => standalone.stop());
  const url = () => /listens on (\S+)/.exec(standalone.output.tail())?.[1];
  await standalone.waitUntil("listening", () => url() !== undefined, 50_000);
  expect(url()).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);

  const ask = async (...messages) => (await ollamaAt(url()).chat({ model, messages })).message;
  const calling = await ask(user("Hello"));
  expect(calling.tool_calls).toMatchObject([{ function: { name: "docs_list" } }]);
  expect((await ask(user("Hello"), calling, { role: "tool", content: "a.md" })).content).toBe(
    "docs_list answered: a.md",
  );
  expect((await ask(user("E2E_FILES_LS_TOOL"))).tool_calls).toMatchObject([{ function: { name: "pinchy_ls" } }]);
});
