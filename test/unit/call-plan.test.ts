import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { judgeCall } from "../../src/diagnosis/judge-call.ts";
import { planCalls } from "../../src/arguments/plan/call-plan.ts";
import { findHandles } from "../../src/arguments/plan/find-handles.ts";
import { call, crashing, says, schemaOf, subject, TEXT, throws } from "./diagnosis/evidence.ts";

const NUMBER = { type: "integer" };
const text = (description) => ({ type: "string", description });
const tool = (properties, run = (args) => JSON.stringify(args), required = Object.keys(properties)) => ({
  schema: schemaOf(properties, required),
  run,
});
const fail = (message) => {
  throw new Error(message);
};

/** Runs a plan against tools that are plain functions, each round backwards, since its order is not promised. */
function play(tools, { settings = {}, isSealed = true, evidence = () => ({}), about = {}, ownFolder } = {}) {
  const registered = Object.entries(tools).map(([name, { schema, description = "" }]) => ({
    name,
    description,
    schema,
    arity: 2,
    namedInExecutor: [],
    registrations: 1,
  }));
  const plugin = subject({
    manifest: { declaredTools: Object.keys(tools) },
    registration: { tools: registered },
    ...about,
  });
  const rounds = [];
  const uncallable = new Map();
  const surroundings = { workspace: "/scratch", isSealed, ownFolder };
  const plan = planCalls(plugin, { tools: settings, timeoutSeconds: 30 }, surroundings, uncallable);

  function run(planned) {
    const reads = new Set();
    const watched = new Proxy(planned.args, { get: (args, name) => (reads.add(name), args[name]) });
    let outcome;
    try {
      const answer = tools[planned.tool].run(watched);
      outcome = says(typeof answer === "string" ? answer : JSON.stringify(answer));
    } catch (error) {
      outcome = throws(error.message, error.name);
    }
    reads.delete("toJSON");
    const seen = call({ tool: planned.tool, args: planned.args, outcome, reads: [...reads], ...evidence(planned) });
    return { ...planned, answer: outcome.text, judged: judgeCall(seen, plugin) };
  }

  for (let step = plan.next([]); !step.done; step = plan.next(rounds.at(-1).map(({ judged }) => judged)))
    rounds.push(step.value.toReversed().map(run).toReversed());
  const calls = rounds.flat();
  const argsOf = (name) => calls.filter((each) => each.tool === name).map(({ args }) => args);
  return { rounds, calls, argsOf, uncallable, answers: calls.flatMap(({ answer }) => answer ?? []) };
}

const sent = (properties, options, name = "forecast") => play({ [name]: tool(properties) }, options).calls[0];
const unsealed = { isSealed: false };

describe("the first round", () => {
  const forecast = tool({ city: TEXT, days: NUMBER }, undefined, ["city"]);

  test("is all that simple tools need: every parameter, and the required ones alone where that differs", () => {
    const { rounds } = play({ forecast, greet: tool({ name: TEXT }) });
    expect(rounds.map((round) => round.map(({ args }) => args))).toEqual([
      [{ city: "probe-city", days: 1 }, { city: "probe-city" }, { name: "probe-name" }],
    ]);
  });

  test("arguments from the settings make a tool's only call", () => {
    const notes = tool({ action: { enum: ["list", "get"] }, id: TEXT }, undefined, ["action"]);
    const { argsOf } = play(
      { notes, note_create: tool({}, () => "id: n1") },
      { settings: { notes: { args: { days: 1 } } } },
    );
    expect(argsOf("notes")).toEqual([{ action: "list", days: 1 }]);
  });

  test.each([
    ["skipped", { settings: { forecast: { skip: "why" } } }],
    ["undeclared", { about: { manifest: { declaredTools: [] } } }],
    ["not loaded", { about: { failure: { kind: "not-loaded", detail: "why" } } }],
    ["waiting for a setting", { about: { registration: { tools: [], unsetVariables: ["KEY"] } } }],
  ])("a tool that is %s is not called", (_, options) => expect(play({ forecast }, options).calls).toEqual([]));

  test("a schema that nothing satisfies leaves a reason", () => {
    const { calls, uncallable } = play({ forecast: tool({ city: { type: "string", minLength: 1e9 } }) });
    expect(calls).toEqual([]);
    expect([...uncallable.values()]).toEqual([expect.stringContaining("tools.forecast.args")]);
  });
});

describe("actions and options", () => {
  const actions = (played) => played.calls.map(({ args }) => args.action);

  test("parameters that exclude each other are sent one by one", () => {
    const run = ({ tags, addTags }) => (tags && addTags ? fail("Give only one of them") : "ok");
    const { argsOf } = play({ label: tool({ city: TEXT, tags: TEXT, addTags: TEXT }, run, ["city"]) });
    expect(argsOf("label").slice(2)).toEqual([
      { city: "probe-city", tags: "probe-tags" },
      { city: "probe-city", addTags: "probe-addTags" },
    ]);
  });

  test.each([
    ["quotes", "Access denied to probe-scope"],
    ["names", "The scope is not known"],
  ])("a tool that needs one optional parameter is called without another that it %s", (_, refusal) => {
    const run = ({ query, scope }) => (scope ? fail(refusal) : query ? "ok" : fail("Say what to look for"));
    const tools = { recall: tool({ query: TEXT, scope: TEXT }, run, []) };
    expect(play(tools).argsOf("recall").slice(2)).toEqual([{ query: "probe-query" }]);
    expect(play(tools, unsealed).argsOf("recall")).toHaveLength(2);
  });

  test("a number gets a value of its own although its name sounds like an action's", () => {
    expect(sent({ author_id: NUMBER, document_type_id: NUMBER }).args).toEqual({ author_id: 1, document_type_id: 2 });
  });

  test("each action is called, with all its parameters and with the required ones alone", () => {
    const run = ({ action, city }) => (action === "sync" && city ? fail("No such city") : "ok");
    const { calls } = play({
      cities: tool({ action: { enum: ["list", "sync", "ping"] }, city: TEXT }, run, ["action"]),
    });
    expect(calls.slice(2).map(({ args }) => args)).toEqual([
      { action: "sync", city: "probe-city" },
      { action: "ping", city: "probe-city" },
      { action: "sync" },
      { action: "ping" },
    ]);
  });

  test("their number is bounded", () => {
    const values = Array.from({ length: 90 }, (_, index) => `do${index}`);
    expect(play({ many: tool({ action: { enum: values } }) }).calls).toHaveLength(41);
  });

  test.each([
    "One of: list, sync or ping.",
    "What to do: 'list' (the default), 'sync', 'ping'",
    "list | sync | ping",
    "The action (list, sync, ping)",
    "Action:\n- list: shows all\n- sync: copies\n- ping: asks",
  ])("a description can list them: %j", (description) =>
    expect(actions(play({ cities: tool({ action: text(description) }) }))).toEqual(["list", "sync", "ping"]),
  );

  test("a tool that hung is not called again", () => {
    const evidence = () => ({ disruption: { kind: "hung", afterMs: 1 } });
    expect(actions(play({ cities: tool({ action: { enum: ["list", "sync"] } }) }, { evidence }))).toEqual(["list"]);
  });

  test.each([
    ["left a parameter unread", {}, 2],
    ["read every parameter", { reads: ["unit", "city"] }, 2],
    ["needs the network", { blockedHosts: ["api.example:443"] }, 1],
    ["crashed", crashing("x is not a function"), 1],
  ])("other enums, for a tool that %s", (_, seen, calls) => {
    const forecast = tool({ unit: { enum: ["c", "f"] }, city: TEXT }, ({ unit }) => unit);
    expect(play({ forecast }, { evidence: () => seen }).calls).toHaveLength(calls);
  });
});

/** Tools over a store, which say "not found" without flagging a failure. */
function store(thing, { id = TEXT, idOf = (serial) => `${thing[0]}${serial}`, created = (key) => ({ id: key }) } = {}) {
  const keys = new Set();
  let serial = 6;
  const on = (verb, removes) =>
    tool({ id }, ({ id: key }) => (keys.has(key) ? (removes && keys.delete(key), `${verb} ${thing}`) : "Not found"));
  return {
    keys,
    tools: {
      [`app_${thing}_delete`]: on("deleted", true),
      [`app_${thing}_update`]: on("updated"),
      [`app_${thing}_get`]: on("got"),
      [`app_${thing}_list`]: tool({}, () => [...keys].map((key) => ({ id: key }))),
      [`app_${thing}_create`]: tool({ body: TEXT }, ({ body }) =>
        body ? (keys.add(idOf(++serial)), created(idOf(serial))) : fail("No body"),
      ),
    },
    on,
  };
}
const successes = ({ answers }) => answers.filter((answer) => /^(?:got|updated|deleted|archived) /.test(answer));

describe("ids", () => {
  test.each([
    ["JSON", {}],
    ["prose", { created: (id) => `Created note ${id}` }],
    ["a number", { id: NUMBER, idOf: (serial) => serial, created: (id) => `Saved as #${id}.` }],
    ["a list alone", { created: () => "Saved." }],
  ])("create, get, update and delete succeed in order, with an id from %s", (_, options) =>
    expect(successes(play(store("note", options).tools))).toEqual(["got note", "updated note", "deleted note"]),
  );

  test("a task is made in a project, and deleted before it", () => {
    const [projects, tasks] = [store("project"), store("task")];
    const create = tasks.tools.app_task_create.run;
    const remove = projects.tools.app_project_delete.run;
    const played = play({
      ...projects.tools,
      ...tasks.tools,
      app_project_delete: tool({ id: TEXT }, (args) => (tasks.keys.clear(), remove(args))),
      app_task_create: tool(
        { projectId: TEXT, body: TEXT, assigneeId: TEXT },
        (args) => (projects.keys.has(args.projectId) && !args.assigneeId ? create(args) : fail("Nope")),
        ["projectId", "body"],
      ),
    });
    expect(successes(played)).toEqual([
      "got project",
      "got task",
      "updated project",
      "updated task",
      "deleted task",
      "deleted project",
    ]);
  });

  test("each destructive call gets a thing that still exists, and one that clears all comes last", () => {
    const { tools, on, keys } = store("note");
    const played = play({
      app_clear: tool({}, () => (keys.clear(), "ok")),
      ...tools,
      app_note_archive: on("archived", true),
    });
    expect(successes(played).slice(2)).toEqual(["archived note", "deleted note"]);
    expect(played.rounds.at(-1).map((each) => each.tool)).toEqual(["app_clear"]);
  });

  test("actions of one tool hand each other ids", () => {
    const { tools } = store("note");
    const properties = { action: { enum: ["delete", "update", "get", "create"] }, noteId: TEXT, body: TEXT };
    const run = ({ action, noteId, body }) => tools[`app_note_${action}`].run({ id: noteId, body });
    expect(successes(play({ notes: tool(properties, run, ["action"]) }))).toEqual(
      expect.arrayContaining(["got note", "updated note", "deleted note"]),
    );
  });

  test("a key that was set is read and deleted, and a listed name is asked for", () => {
    const keys = new Set();
    const played = play({
      kv_set: tool({ key: TEXT }, ({ key }) => (keys.add(key), "ok")),
      kv_get: tool({ key: TEXT }, ({ key }) => (keys.has(key) ? "got key" : fail("Nope"))),
      kv_delete: tool({ key: TEXT }, ({ key }) => (keys.delete(key) ? "deleted key" : fail("Nope"))),
      list_themes: tool({}, () => "Themes:\n- dusk\n- dawn"),
      show_theme: tool({ name: TEXT }, ({ name }) => (name === "dusk" ? "got theme" : fail("Nope"))),
    });
    expect([...new Set(successes(played))]).toEqual(["got key", "got theme", "deleted key"]);
  });

  test("only valid ids are tried, and only a few", () => {
    const { argsOf } = play({
      list: tool({}, () => ({ other: { id: "x" }, rows: Array.from({ length: 50 }, (_, id) => ({ id: `r${id}` })) })),
      get: tool({ ids: { type: "array", items: { type: "string", pattern: "^r" } } }, ({ ids }) =>
        fail(`Nope: ${ids}`),
      ),
    });
    expect(argsOf("get").slice(1)).toEqual([{ ids: ["r0"] }, { ids: ["r1"] }, { ids: ["r2"] }]);
  });

  test("a call that the stand-in answered needs no real id", () => {
    const requests = [
      { method: "GET", url: "https://a.example/", headers: "", body: "", standInAnswer: { status: 200 } },
    ];
    const { calls } = play(store("note").tools, { evidence: () => ({ requests }) });
    expect(calls).toHaveLength(5);
  });

  test.each([
    ['{"data":{"tasks":[{"id":12,"projectId":"p1"},{"id":"cut', { value: "12", nouns: ["task"] }],
    ['Done: {"ok":true,"tab_id":"abc"}', { value: "abc", nouns: ["tab"] }],
    ["Stored (ID: abc-def).", { value: "abc-def" }],
    ["Queued 123e4567-e89b-42d3-a456-426614174000 at 12:30", { value: "123e4567-e89b-42d3-a456-426614174000" }],
    ["1. [m_42] Buy milk", { value: "m_42" }],
  ])("the first id in %s", (answer, found) => expect(findHandles(answer)[0]).toMatchObject({ kind: "id", ...found }));
});

describe("where a way leads to real data, a plugin", () => {
  test("gets no id and no further action", () => {
    const { tools, keys } = store("note");
    keys.add("real1");
    const admin = tool({ action: { enum: ["purge", "sync", "status"] } });
    const remove = tool({ id: text("The id, e.g. 'real1'"), before: TEXT }, undefined, ["id"]);
    const { calls, argsOf } = play({ ...tools, admin, remove }, unsealed);
    expect(calls.filter(({ args }) => args.id === "real1")).toEqual([]);
    expect(argsOf("admin")).toEqual([{ action: "status" }]);
    expect(argsOf("remove")).toEqual([{ id: "probe-id", before: "probe-before" }]);
    expect(argsOf("app_note_delete")).toEqual([{ id: "probe-id" }]);
  });

  test.each([
    ["id", NUMBER],
    ["id", { ...NUMBER, examples: [42] }],
    ["id", { ...NUMBER, default: 42 }],
    ["id", { type: "string", pattern: "^[0-9]+$", example: "42" }],
    ["ids", { type: "array", items: NUMBER, examples: [[42]] }],
    ["id", { $ref: "#/$defs/Positive" }],
    ["ticket_number", NUMBER],
  ])("gets no %s that is likely to be a record's, for %j", (name, rules) => {
    const schema = { ...schemaOf({ [name]: rules }, [name]), $defs: { Positive: NUMBER } };
    const [{ args }] = play({ delete_ticket: { schema, run: () => "Deleted" } }, unsealed).calls;
    expect(Number(args[name])).toBeGreaterThan(1e9);
  });

  test.each([
    ["status_update", { ...NUMBER, examples: [42] }],
    ["find_and_replace", { ...NUMBER, default: 42 }],
    ["delete_nested", { ...schemaOf({ id: NUMBER }, ["id"]), examples: [{ id: 42 }] }],
    ["delete_shared", { $ref: "#/$defs/Note" }],
    ["delete_bounded", { ...NUMBER, maximum: 999_999 }],
  ])("gives %s no id that is likely to be a record's", (name, id) => {
    const schema = { ...schemaOf({ id }, ["id"]), $defs: { Note: { ...TEXT, examples: ["n42"], default: "n42" } } };
    const [{ args }] = play({ [name]: { schema, run: () => "Done" } }, unsealed).calls;
    expect(JSON.stringify(args)).not.toMatch(/42|:1\b/);
  });

  test("gives a schema's example of an id only to a tool that reads", () => {
    const id = { ...TEXT, examples: ["C-1042"] };
    const ids = ["get_contact", "delete_contact"].map((name) => sent({ id }, unsealed, name).args.id);
    expect(ids).toEqual(["C-1042", "probe-id"]);
  });
});

describe("values", () => {
  test.each([
    ["timeoutMs", NUMBER, 5000],
    ["timeout", { ...NUMBER, description: "In seconds", default: 600 }, 5],
    ["timeout", { ...NUMBER, maximum: 60_000 }, 5000],
    ["timeout_ms", { ...NUMBER, maximum: 2000 }, 2000],
    ["delayMs", { ...NUMBER, default: 60_000 }, 10],
    ["since", text("ISO timestamp"), "2026-01-15T12:00:00Z"],
    ["endDate", TEXT, "2026-01-16"],
    ["to", { type: "string", format: "date-time" }, "2026-01-16T12:00:00Z"],
    ["after", { ...NUMBER, description: "Unix time in milliseconds" }, Date.UTC(2026, 0, 15, 12)],
    ["due", text("As YYYY-MM-DD"), "2036-01-15"],
    ["source_timezone", text("IANA name"), "UTC"],
    ["time", text("In 24-hour format (HH:MM)"), "12:00"],
    ["repo", text("The repository, e.g. 'owner/repo'"), "owner/repo"],
    ["repo", { ...text("e.g. 'owner/repo'"), examples: ["a/b"] }, "a/b"],
    ["repo", { ...text("e.g. 'owner/repo'"), maxLength: 5 }, "probe"],
    ["site", text("e.g. https://github.com"), "probe-site"],
    ["topic", text("A subject, e.g. what to cook"), "probe-topic"],
    ["status", text("Filter by status: active, done"), "active"],
    ["ports", { type: "array", items: TEXT, description: "e.g. ['80:80']" }, ["80:80"]],
    ["filter", text('JSON object such as {"done": true}'), '{"done": true}'],
    ["rows", text("A JSON array"), '["probe-rows"]'],
    ["path", text("The API path"), "probe-path"],
  ])("%s %j", (name, schema, value) => expect(sent({ [name]: schema }).args[name]).toEqual(value));

  test("a tool that runs long on purpose gets a short duration", () => {
    const duration = { ...NUMBER, description: "In seconds", default: 60 };
    expect(sent({ duration }, {}, "longRunningJob").args).toEqual({ duration: 1 });
  });

  test("a path leads to a file or folder that suits its description", () => {
    const { args, files } = sent({ path: text("Absolute path of a CSV file"), dir: TEXT }, {}, "load");
    expect(args).toEqual({ path: "/scratch/probe-load-path.csv", dir: "probe-load-dir" });
    expect(files).toMatchObject({ "probe-load-path.csv": expect.stringContaining(","), "probe-load-dir/": "" });
  });

  test("a plugin that is bound to a made-up folder finds a relative path there too", () => {
    const { files } = sent({ path: TEXT, file: text("Absolute path") }, { ownFolder: "made-up/vault" }, "load");
    expect(Object.keys(files).filter((path) => path.startsWith("made-up/"))).toEqual([
      "made-up/vault/probe-load-path.txt",
    ]);
  });

  test("a repository is one that git accepts, with a commit", () => {
    const { args, files } = sent({ repo_path: TEXT }, {}, "git_log");
    const folder = mkdtempSync(join(tmpdir(), "repository-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    for (const [path, content] of Object.entries(files).filter(([each]) => !each.endsWith("/"))) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    }
    const git = (...words) => execFileSync("git", words, { cwd: join(folder, args.repo_path), encoding: "utf8" });
    expect([git("fsck", "--strict"), git("log", "--format=%s")]).toEqual(["", "probe-text\n"]);
  });

  test("each call gets an output path that nothing has", () => {
    const { calls } = play({ render: tool({ outputPath: TEXT, size: NUMBER }, undefined, ["outputPath"]) });
    expect(calls.map(({ args, files }) => files ?? args.outputPath)).toEqual([
      "probe-render-output-path.txt",
      "probe-render-output-path-2.txt",
    ]);
  });
});

test.each([
  ["deploy_status", { enum: ["rollback", "get"] }, "get"],
  ["mail", { enum: ["send", "list"], default: "send" }, "list"],
])("where real data may be reached, %s with the action %j is only called with %s", (name, action, harmless) => {
  const sent = [];
  play({ [name]: tool({ action, topic: TEXT }, (args) => (sent.push(args.action), "ok"), []) }, { isSealed: false });
  expect([...new Set(sent)]).toEqual([harmless]);
});
