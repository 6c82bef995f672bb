import { randomUUID } from "node:crypto";
import { compileFunction } from "node:vm";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { draftProject } from "../../src/cli/init/draft.ts";
import { playwrightConfig, settingsFile, specFolder, suiteFile, workflowFile } from "../../src/cli/init/files.ts";
import { furtherMockFile, mockFile } from "../../src/cli/init/mock.ts";
import { specFile } from "../../src/cli/init/probes.ts";
import { Secrets } from "../../src/evidence/secrets.ts";
import { defaultHost } from "../../src/hosts/index.ts";
import { isFor, startMock } from "../../src/mocks/index.ts";

/** Runs a generated module with these in place of its imports, and gives what it exports or starts. */
const evaluate = (code, imports) =>
  compileFunction(
    code.replace(/^(?:import .*\n)+/, "").replace(/\nexport (default )?/, "\nreturn "),
    Object.keys(imports),
  )(...Object.values(imports));

const settingsOf = (project, file = suiteFile) => evaluate(file(project), { defineConfig: (given) => given });

const request = (method, url, body, answer, more = {}) => ({
  method,
  url: new URL(url, "https://api.crm.example").href,
  headers: "",
  body: body ? JSON.stringify(body) : "",
  standInAnswer: { status: 200, contentType: "application/json", body: JSON.stringify(answer), ...more },
});

function made(tool, args, { requests = [], verdict = "dispatched", text = "ok", note, ...planned } = {}) {
  const evidence = { tool, args, requests, model: { result: { text } } };
  return {
    planned: { plugin: "crm", tool, args: { ...args }, ...planned },
    judged: { verdict, note, requests, evidence },
  };
}

function draft(calls, { madeUp, id = "crm", background = [], secrets = new Secrets() } = {}) {
  const tools = [
    ...new Map(calls.map(({ planned, judged }) => [planned.tool, { name: planned.tool, ...judged }])).values(),
  ];
  return draftProject({
    plugins: [
      { report: { id, tools }, folder: id, madeUp: madeUp && { pluginConfig: {}, hostConfig: {}, env: {}, ...madeUp } },
    ],
    calls: calls.map(({ planned, judged }) => ({ planned: Object.assign(planned, { plugin: id }), judged })),
    workspace: "/scratch/workspace",
    background,
    services: [],
    secrets,
  });
}

/** `beside` has the other files of its folder, by name. */
async function startMockOf({ mock }, beside = {}) {
  const code = mockFile(mock.service, mock.routes)
    .replace(/^(?:import .*\n)+/, "")
    .replace("import.meta.url", '"file:///e2e/mock.mjs"')
    .replace("await import(", "await load(")
    .replace("\nawait startMock", "\nreturn startMock");
  const server = await evaluate(`return (async () => {${code}})();`, {
    isFor,
    readdirSync: () => Object.keys(beside),
    load: (path) => ({ api: evaluate(beside[path.slice(2)], { isFor }) }),
    startMock: (given) => startMock(given, {}),
  });
  onTestFinished(() => server.stop());
  const send = (method, path, body) => fetch(server.url + path, { method, body: body && JSON.stringify(body) });
  return { send, json: async (...args) => (await send(...args)).json() };
}

/** Runs a generated spec, last probe first. `run` stands for the gateway, and gives a result or a whole call. */
async function runSpec(project, { run = async () => "", code = specFile(project.plugins[0], project) } = {}) {
  const [bodies, calls, files] = [[], [], {}];
  const lenient = Object.assign((value) => (value?.isCall ? { toHaveDispatched() {} } : expect(value)), {
    stringMatching: expect.stringMatching,
    anything: expect.anything,
  });
  const writeFile = (path, text, encoding) => (files[path] = Buffer.from(text, encoding));
  evaluate(code, { test: (_title, body) => bodies.unshift(body), expect: lenient, randomUUID, writeFile });
  const stages = { offered: true, executed: true, audited: true, delivered: true };
  const fixtures = {
    async probe(name, args) {
      calls.push([name, args]);
      const outcome = await run(name, args);
      return { isCall: true, stages, ...(typeof outcome === "string" ? { result: outcome } : outcome) };
    },
    workspace: { path: (...parts) => ["/suite", ...parts].join("/"), write: (path, text) => (files[path] = text) },
    supplied: (source) => project.secrets.values()[source],
  };
  for (const body of bodies) await body(fixtures);
  return { calls, files };
}

/** Runs the probe that is written from a recording against a later call. */
function replay(recording, call) {
  const project = draft([made("add", {})]);
  const code = specFile(project.plugins[0], project, new Map([["add is dispatched", recording]]));
  return runSpec(project, { code, run: () => call });
}

describe.each(["a\"b'c", "`${a}`\\", "a\nb(", "a\r\nb(", "a\u2028b(\u2029c(", "*/ a(", "../../a", "__proto__", "$&"])(
  "%j stays text",
  (text) => {
    const args = { [text]: text };
    const inWorkspace = (folder) => ({ [text]: `${text}${folder}/${text}` });

    test("in the settings", () => {
      const madeUp = { pluginConfig: inWorkspace("/scratch/workspace"), env: args, hostConfig: args };
      const project = draft([made(text, args, { verdict: "unprobed", note: text })], { id: text, madeUp });
      const settings = settingsOf(project);
      expect(settingsOf(project, settingsFile)).toEqual({ plugins: [text] });
      expect(Object.entries(settings.tools)).toEqual([[text, { skip: text }]]);
      expect(JSON.stringify([settings.pluginConfig({ workspace: "/suite" }), settings.env])).toBe(
        JSON.stringify([{ [text]: inWorkspace("/suite") }, { TZ: "UTC", ...args }]),
      );
    });

    test("in the projects and their folders", () => {
      const { projects } = evaluate(playwrightConfig([{ id: text }], [{ host: defaultHost, plugins: [] }]), {
        withDispatchProbe: (given) => given,
      });
      expect(projects).toEqual([{ name: text, plugins: [text], testDir: expect.stringMatching(/^e2e\/[\w-]+$/) }]);
    });

    test.each(["dispatched", "refused", "unprobed"])("in the probe of a tool that was %s", async (verdict) => {
      const project = draft([made(text, args, { verdict }), made("other", {})]);
      const code = specFile(project.plugins[0], project).replaceAll(/\n\/\/ (?!Skipped)/g, "\n");
      expect(JSON.stringify((await runSpec(project, { code })).calls[1])).toBe(JSON.stringify([text, args]));
    });

    test("before an id in an answer", async () => {
      const create = made("create", {});
      const after = [{ call: create.planned, answer: `x ${text} n1`, gave: { parameter: "id", value: "n1" } }];
      const { calls } = await runSpec(draft([create, made("get", { id: "n1" }, { after })]), {
        run: () => `x ${text} n2`,
      });
      expect(calls[1]).toEqual(["get", { id: "n2" }]);
    });

    test("in what a probe expects", async () => {
      const requests = [{ body: args }];
      const recording = { requests, result: `${text}<varies>${text}` };
      await replay(recording, { requests, result: `${text}7${text}` });
      await expect(replay(recording, { requests, result: "7" })).rejects.toThrow("expected '7'");
    });

    test("in the mock", async () => {
      const mock = await startMockOf(draft([made(text, {}, { requests: [request("GET", "/a", undefined, args)] })]));
      expect(await (await mock.send("GET", "/a")).text()).toBe(JSON.stringify(args));
    });

    test("in the workflow", () => {
      expect(parse(workflowFile(text, "npm ci", "npx playwright test")).jobs.probes.defaults).toEqual({
        run: { "working-directory": text },
      });
    });
  },
);

describe("a value that the user supplied", () => {
  const secrets = new Secrets();
  secrets.add("pluginConfig.crm", { hook: "https://eo1x9z7k.crm.example/hooks/my-alerts", team: "night-shift" });
  secrets.add("tools.find.args", { name: "Acme Holdings", account: 4_200_815 });
  const VALUES = /eo1x9z7k|my-alerts|night-shift|Acme|4200815/;
  const args = { name: "Acme Holdings", account: 4_200_815, note: "for night-shift only" };
  const body = { ...args, team: "night-shift" };
  const requests = [request("POST", "https://eo1x9z7k.crm.example/hooks/my-alerts/find", body, { echo: body })];
  const find = made("find", args, { requests });
  const after = [{ call: find.planned, answer: "Acme Holdings: n1", gave: { parameter: "id", value: "n1" } }];
  const refused = made("wipe", {}, { verdict: "refused", note: "Not for night-shift" });
  const project = draft([find, made("get", { id: "n1" }, { after }), refused], { secrets });

  test("is in no file", () => {
    const { plugins, mock } = project;
    const files = [
      settingsFile(project),
      suiteFile(project),
      specFile(plugins[0], project),
      mockFile("api", mock.routes),
      furtherMockFile(mock.routes),
    ];
    expect(files.join()).not.toMatch(VALUES);
    expect(settingsOf(project).services.api.hosts).toEqual(["*.crm.example"]);
  });

  test("is sent by the probes all the same, and answered by the mock", async () => {
    const { send } = await startMockOf(project);
    const run = async (name, given) => {
      if (name === "find") expect((await send("POST", "/hooks/my-alerts/find", given)).status).toBe(200);
      return "Acme Holdings: n2";
    };
    const { calls } = await runSpec(project, { run });
    expect(calls).toEqual([
      ["wipe", {}],
      ["find", args],
      ["get", { id: "n2" }],
      ["find", args],
    ]);
  });
});

test("each plugin has a folder of its own", () => {
  const folders = ["a-b", "a.b", "a/b", "天气", "邮件"].map((id) => specFolder({ id }));
  expect(folders[0]).toBe("e2e/a-b");
  expect(new Set(folders).size).toBe(5);
});

test("a plugin that needs nothing gets no mock and no further settings", () => {
  const project = draft([made("forecast", { city: "probe-city" })]);
  expect(project.mock).toBeUndefined();
  expect(settingsOf(project)).toEqual({ env: { TZ: "UTC" } });
});

test("the settings have what was made up, and the mock claims the hosts", () => {
  const madeUp = { pluginConfig: { url: "https://stand-in.invalid/v1" }, env: { DATA: "/scratch/workspace/data" } };
  const project = draft([made("me", {}, { requests: [request("GET", "/me", undefined, {})] })], { madeUp });
  expect(settingsOf(project)).toMatchObject({
    services: { api: { command: "node e2e/mock.mjs", hosts: ["api.crm.example"] } },
    pluginConfig: { crm: madeUp.pluginConfig },
    env: { DATA: "./data" },
  });
});

test("the workflow runs the check and then the suite on each pull request, and may only read", () => {
  const { on, permissions, jobs } = parse(workflowFile("", "npm ci", "npx playwright test"));
  expect([on, permissions, jobs.probes.defaults.run]).toEqual([
    "pull_request",
    { contents: "read" },
    { "working-directory": "." },
  ]);
  expect(jobs.probes.steps.flatMap((step) => (step.if ? [] : (step.run ?? [])))).toEqual([
    "npm ci",
    "npm run build --if-present",
    "npx dispatch-probe check",
    "npx playwright test",
  ]);
});

describe("the mock", () => {
  const mockOf = (args, ...requests) =>
    startMockOf(draft(requests.map((each, index) => made(`t${index}`, args, { requests: [each].flat() }))));

  test("answers for any id with all that any tool read, and knows no other route", async () => {
    const mock = await mockOf(
      { id: "probe-id" },
      request("GET", "/contacts/probe-id", undefined, { owner: { name: "a" } }),
      request("GET", "/contacts/probe-id", undefined, { owner: { mail: "b" } }),
      request("GET", "/contacts/count", undefined, { count: 1 }),
      request("DELETE", "/contacts/probe-id", undefined, undefined, { status: 204, body: "" }),
    );
    expect(await mock.json("GET", "/contacts/7")).toEqual({ owner: { name: "a", mail: "b" } });
    expect(await mock.json("GET", "/contacts/count")).toEqual({ count: 1 });
    expect((await mock.send("DELETE", "/contacts/7")).status).toBe(204);
    expect((await mock.send("PUT", "/contacts/7")).status).toBe(501);
  });

  test("tells the requests of one route apart, also those of one call", async () => {
    const query = (text, answer) => request("POST", "/graphql", { query: text }, answer);
    const mock = await mockOf(
      {},
      [query("{ issue { id } }", 1), query("{ issues { id } }", 2)],
      query("{ issue { id title } }", 3),
    );
    const answers = ["{ issue { id } }", "{ issues { id } }", "{ issue { id title } }"].map((text) =>
      mock.json("POST", "/graphql", { query: text }),
    );
    expect(await Promise.all(answers)).toEqual([1, 2, 3]);
  });

  test("has one branch for a route that one answer serves, and none of the stand-in's errors", () => {
    const requests = [
      request("GET", "/a?page=first", undefined, { name: "a" }),
      request("GET", "/a?sort=name", undefined, { mail: "b" }),
      request("GET", "/a", undefined, { error: "rejected" }, { status: 400 }),
    ];
    const code = mockFile("api", draft([made("list", {}, { requests })]).mock.routes);
    expect(code.match(/isFor\(.*|Response.*/g)).toEqual([
      'isFor(request, "GET /a")) {',
      'Response.json({ name: "a", mail: "b" });',
    ]);
  });

  test("asks the files that init --update has added, where it has no answer itself", async () => {
    const answering = (answer, ...paths) =>
      draft([made("a", {}, { requests: paths.map((path) => request("GET", path, undefined, answer)) })]);
    const further = furtherMockFile(answering("new", "/a", "/b").mock.routes);
    const mock = await startMockOf(answering("old", "/a"), { "mock-2.mjs": further, "helper.mjs": "(" });
    expect([await mock.json("GET", "/a"), await mock.json("GET", "/b")]).toEqual(["old", "new"]);
  });

  test("gives a JSON-RPC answer the id of its request", async () => {
    const mock = await mockOf({}, request("POST", "/rpc", { jsonrpc: "2.0", id: 4 }, { id: 4, result: true }));
    expect(await mock.json("POST", "/rpc", { jsonrpc: "2.0", id: 9 })).toEqual({ id: 9, result: true });
  });

  test("serves what a plugin asks as it starts, even under the path of the health check", async () => {
    const mock = await startMockOf(
      draft([made("a", {})], { background: [request("GET", "/health", undefined, "up")] }),
    );
    expect(await mock.json("GET", "/health")).toBe("up");
  });

  test("serves a token that only another call asked for", async () => {
    const list = request("GET", "/list", undefined, []);
    const first = made("list", {}, { requests: [request("POST", "/token", undefined, "t"), list], verdict: "refused" });
    const mock = await startMockOf(draft([first, made("list", {}, { requests: [list] })]));
    expect(await mock.json("POST", "/token")).toBe("t");
  });
});

describe("a probe", () => {
  test("is left out for a tool that needs approval", () => {
    const wipe = made("wipe", {});
    wipe.judged.evidence.approval = "granted";
    expect(settingsOf(draft([wipe])).tools).toEqual({ wipe: { skip: expect.stringContaining("approval") } });
  });

  const [token, get, post] = ["/token", "/notes/7", "/notes"].map((url) => ({ url, body: { at: 1, title: "a" } }));
  const recorded = (...requests) => ({
    requests: requests.map((each) => ({ ...each, body: { ...each.body, at: "<varies>" } })),
    json: { id: "note-<varies>" },
  });
  const json = { id: "note-7" };

  test.each([
    ["what varies is another", recorded(post), [post]],
    ["its requests come in another order", recorded(get, post), [post, get]],
    ["it is the one that fetches a token", { ...recorded(post), mayHaveOthers: true }, [token, post]],
  ])("passes if %s", async (_, recording, requests) => {
    expect((await replay(recording, { requests, json })).calls).toHaveLength(1);
  });

  test.each([
    ["it sends nothing", recorded(post), { requests: [] }],
    ["a field is lost", recorded(post), { requests: [{ ...post, body: { at: 1 } }] }],
    ["a field that varies is lost", recorded(post), { requests: [{ ...post, body: { title: "a" } }] }],
    ["one of two requests is another", recorded(get, post), { requests: [get, token] }],
    ["it sends a further request", recorded(get, post), { requests: [get, post, token] }],
    ["its result is another", recorded(post), { requests: [post], json: { key: "note-7" } }],
  ])("fails if %s", async (_, recording, call) => {
    await expect(replay(recording, { json, ...call })).rejects.toThrow(/^expected /);
  });

  test("asserts only the made-up values of a long result", async () => {
    const recording = { requests: [], result: `${"word ".repeat(1000)}stand-in-title` };
    await replay(recording, { result: "stand-in-title" });
    await expect(replay(recording, { result: "word" })).rejects.toThrow("stand-in-title");
  });

  test("is written for each action that succeeds", async () => {
    const calls = ["add", "list", "wipe"].map((action) =>
      made("notes", { action }, { action, verdict: action === "wipe" ? "refused" : "dispatched" }),
    );
    const ran = await runSpec(draft(calls.toReversed()));
    expect(ran.calls.map(([, { action }]) => action)).toEqual(["add", "list"]);
  });

  test.each([
    ["JSON", (id) => JSON.stringify({ owner: { id: 1 }, note: { id } }), 7, 12],
    ["prose", (id) => `Created note ${id}.`, "n7", "n12"],
    ["a list", (id) => `2 notes:\n1. ${id} (new)`, "a/7.md", "b/12.md"],
  ])("first makes the call that gave its id, in %s", async (_, answerWith, then, now) => {
    const create = made("create", { body: "probe-body" });
    const after = [{ call: create.planned, answer: answerWith(then), gave: { parameter: "id", value: String(then) } }];
    const project = draft([
      create,
      made("get", { id: "probe-id" }, { text: "Not found" }),
      made("get", { id: then }, { after }),
    ]);
    expect((await runSpec(project, { run: () => answerWith(now) })).calls.slice(0, 2)).toEqual([
      ["create", { body: "probe-body" }],
      ["get", { id: now }],
    ]);
  });

  test("takes a name that no other probe has", async () => {
    const set = made("set", { key: "probe-key" });
    const after = [{ call: set.planned, answer: "Set probe-key", gave: { parameter: "key", value: "probe-key" } }];
    const { calls } = await runSpec(draft([set, made("get", { key: "probe-key" }, { after })]));
    const [setUp, asked, own] = calls.map(([, { key }]) => key);
    expect(asked).toBe(setUp);
    expect(own).not.toBe(setUp);
  });

  test("writes its files into the suite's workspace", async () => {
    const files = { "in/": "", "in/a.txt": "text", "b.png": new Uint8Array([255]) };
    const ran = await runSpec(draft([made("load", { path: "/scratch/workspace/b.png" }, { files })]));
    expect(ran).toEqual({
      calls: [["load", { path: "/suite/b.png" }]],
      files: { "in/a.txt": "text", "/suite/b.png": Buffer.from([255]) },
    });
  });
});

test("a mock finds a word that follows an escape", () => {
  const sent = { method: "POST", path: "/graphql", headers: {}, query: {} };
  expect(isFor({ ...sent, body: JSON.stringify("mutation {\n\tcreateNote }") }, "POST /graphql", "createNote")).toBe(
    true,
  );
});
