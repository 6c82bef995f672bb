import { createInterface } from "node:readline";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { expected } from "../recorded/gate.ts";
import { checkout, judgementOf, newProject, pluginIn, specimens } from "./project.ts";

const SNAPSHOT = "dispatch-probe.snapshot.json";
const KEY = "k3yZk29fLq0Xw7Tb3Vn";

const SOURCE = `import { tmpdir } from "node:os";

const say = (text: string) => ({ content: [{ type: "text", text }] });
const [text, number] = [{ type: "string" }, { type: "integer" }];
let token: string;

export default function register(api) {
  const ask = async (method, path, body?) => {
    token ??= (await (await fetch("https://auth.trips.invalid/token", { method: "POST" })).json()).access_token;
    const headers = { authorization: "Bearer " + token, "x-team": api.pluginConfig.team, "content-type": "application/json" };
    const answer = await fetch("https://api.trips.invalid" + path, { method, headers, body: JSON.stringify(body) });
    if (!answer.ok) throw new Error("The service answered " + answer.status);
    return answer.json();
  };
  api.registerTool({
    name: "trip_book",
    description: "Books a trip",
    parameters: { type: "object", properties: { city: text, adults: number, children: number, seat: { enum: ["aisle", "window"] } }, required: ["city"] },
    async execute(_id, { city, adults, children, seat }) {
      const sent = { at: new Date().toISOString(), day: new Date().toDateString(), nonce: crypto.randomUUID(), spool: tmpdir() };
      const trip = await ask("POST", "/trips", { city, adults, children, seat, team: api.pluginConfig.team, ...sent });
      return say(JSON.stringify({ booked: trip.title }));
    },
  });
  api.registerTool({
    name: "trip_find",
    description: "Finds a trip",
    parameters: { type: "object", properties: { city: text }, required: ["city"] },
    execute: async (_id, { city }) => say("Found " + (await ask("GET", "/trips?city=" + city)).title),
  });
  api.registerCommand({ name: "trips", description: "Counts", handler: async () => ({ text: "Some " + (await ask("GET", "/count")).total }) });
}
`;

const NOTES = `from gptme.message import Message
from gptme.tools.base import Parameter, ToolSpec
TEXT = Parameter("text", "string", "A text", required=True)
def answer(code, args, kwargs): return Message("system", "Seen: " + kwargs["text"])
find = ToolSpec(name="note_find", desc="Finds", execute=answer, block_types=["note_find"], parameters=[TEXT])
save = ToolSpec(name="note_save", desc="Saves", execute=answer, block_types=["note_save"], parameters=[TEXT])
`;

const project = newProject({
  "package.json": '{ "type": "module" }',
  "trips/package.json": JSON.stringify({
    name: "trips",
    type: "module",
    openclaw: { extensions: ["./dist/index.js"] },
  }),
  "trips/openclaw.plugin.json": JSON.stringify({
    id: "trips",
    activation: { onStartup: true },
    configSchema: { type: "object", properties: { team: { type: "string" } } },
    contracts: { tools: ["trip_book", "trip_find"] },
  }),
  "trips/src/index.ts": SOURCE,
  "dispatch-probe.config.ts": `export default ${JSON.stringify({
    plugins: ["specimens/gate/*-call", "trips"],
    build: `"${checkout}node_modules/.bin/esbuild" trips/src/index.ts --outdir=trips/dist --format=esm --sourcemap`,
    pluginConfig: { trips: { team: KEY } },
  })};`,
});
let update, report;

beforeAll(async () => {
  project.copy(specimens, "specimens");
  update = await project.cli(["check", "--update-snapshot", "--openapi", "specimens/gate/shop.yaml"]);
  report = project.report();
});

describe("check --update-snapshot", () => {
  test.each(Object.entries(expected))("judges %s", (id, judgement) => {
    expect(judgementOf(pluginIn(report, id)), update.all).toEqual(judgement);
  });

  test("reports each call with its request, the answer and the audit row, and with no credential", () => {
    const [call] = pluginIn(report, "fixed-second-call").tools.find(({ name }) => name === "fixed_refund").calls;
    expect(call).toMatchObject({
      requests: [{ body: '{"city":"probe-city"}', answer: { status: 201, body: '{"amount":1}', reads: ["amount"] } }],
      result: "Refunded 1",
      audit: { eventType: "tool.fixed_refund", outcome: "success" },
    });
    expect(call.requests[0].headers).toContain("authorization: Bearer [redacted]");
    for (const file of [SNAPSHOT, "dispatch-report/report.json", "dispatch-report/report.html"])
      expect(project.read(file)).not.toMatch(new RegExp(`own-key|${KEY}`));
  });

  test("leaves open just what differs between runs, days and machines", () => {
    const { preparation, tools, handlers } = JSON.parse(project.read(SNAPSHOT)).plugins.trips;
    expect(preparation).toMatchObject([{ to: "POST https://auth.trips.invalid/token" }]);
    expect(handlers["command trips"].requests).toContain("GET https://api.trips.invalid/count");
    expect(tools.trip_book.calls["all parameters"].requests).toEqual([
      {
        to: "POST https://api.trips.invalid/trips",
        headers: ["authorization: Bearer", "content-type: application/json", "x-team"],
        body: {
          city: "probe-city",
          adults: 1,
          children: 2,
          seat: "aisle",
          team: "[redacted: pluginConfig.trips.team]",
          at: "<varies>",
          day: "<varies>",
          nonce: "<varies>",
          spool: expect.stringMatching(/^<scratch>/),
        },
        reads: ["title"],
      },
    ]);
  });
});

describe("check --watch beside that snapshot", () => {
  let watch, lines, first;
  let progress = "";
  const next = async () => {
    const { value } = await lines.next();
    if (value === undefined) throw new Error(`The watch has ended:\n${progress}`);
    return JSON.parse(value);
  };
  const saved = async (from, to) => {
    expect(SOURCE).toContain(from);
    project.write("trips/src/index.ts", SOURCE.replace(from, to));
    return next();
  };
  const changesIn = (round) => pluginIn(round, "trips").findings.flatMap(({ changes }) => changes ?? []);

  beforeAll(async () => {
    watch = project.cli(["check", "--watch", "--json", "trips", "specimens/gate/fixed-second-call"], {
      TZ: "Asia/Tokyo",
    });
    watch.stderr.on("data", (text) => (progress += text));
    lines = createInterface({ input: watch.stdout })[Symbol.asyncIterator]();
    first = await next();
  });
  afterAll(async () => {
    watch.kill();
    await watch;
  });

  test("passes on untouched code, with the description that the snapshot names", () => {
    expect(first.runs[0]).toMatchObject({ answeredBy: "OpenAPI" });
    expect(first.runs[0].plugins.flatMap(({ findings }) => findings)).toEqual([]);
    expect(first.ok).toBe(true);
  });

  test.each([
    ["a wrong path", '"/trips?city="', '"/trip?city="', '+ request.to: "GET https://api.trips.invalid/trip"'],
    ["a lost header", 'authorization: "Bearer " + token, ', "", '- request.headers: "authorization: Bearer"'],
    [
      "two swapped numbers",
      "adults, children, seat, team",
      "adults: children, children: adults, seat, team",
      "+ request.body.adults: 2",
    ],
    ["another field of the answer", "trip.title", "trip.name", '- request.reads: "title"'],
    ["a renamed field of the result", "{ booked:", "{ trip:", "- result.text.booked"],
    ["a lost value", '["aisle", "window"]', '["aisle"]', '- parameters.properties.seat.enum: "window"'],
  ])("builds a save with %s, and shows the change", async (_kind, from, to, line) => {
    const round = await saved(from, to);
    expect(changesIn(round)).toContainEqual(expect.stringContaining(line));
    expect(round.ok).toBe(false);
    expect(project.read("dispatch-report/summary.md")).toContain(line);
  });

  test("points at the source line of a crash", async () => {
    const round = await saved("const sent =", "missing(); const sent =");
    const line = SOURCE.split("\n").findIndex((each) => each.includes("const sent =")) + 1;
    expect(pluginIn(round, "trips").findings).toMatchObject([
      { code: "tool-crashed", location: { file: "trips/src/index.ts", line }, stages: { delivered: false } },
    ]);
  });

  test("names a tool that ends the host when its service fails", async () => {
    const round = await saved(
      "if (!answer.ok) throw",
      'if (!answer.ok && method === "GET") process.exit(1); if (!answer.ok) throw',
    );
    expect(pluginIn(round, "trips").findings).toMatchObject([{ code: "host-crashed", tool: "trip_find" }]);
  });

  test("shows a build that fails, and no verdict on the old one", async () => {
    expect(await saved("let token", "let let token")).toMatchObject({
      ok: false,
      problems: [expect.stringContaining("The build")],
    });
    expect(await project.cli(["call", "trip_find"])).toMatchObject({ exitCode: 3, stdout: "" });
  });

  test("passes again after a refactoring", async () => {
    const round = await saved("{ city, adults, children, seat, team", "{ seat, children, adults, city, team");
    expect([round.ok, changesIn(round)]).toEqual([true, []]);
  });

  test("serves call from its own gateway", async () => {
    const run = await project.cli(["call", "trip_find", '{"city":"Oslo"}']);
    expect(run.stdout).toMatch(
      /^✓ trips › trip_find {2}dispatched[^]*GET https:\/\/api.trips.invalid\/trips\?city=Oslo[^]*Found stand-in-title/,
    );
    expect([run.exitCode, run.stderr]).toEqual([0, ""]);

    const { tools } = JSON.parse((await project.cli(["call", "--json"])).stdout);
    expect(tools).toContainEqual(expect.objectContaining({ plugin: "trips", name: "trip_book" }));
    expect(await project.cli(["call", "trip_fnd"])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("trip_find"),
    });
  });
});

// Narrowing a run and holding it against a baseline are the same on every host, and gptme starts sooner.
test("check --tool calls only that tool, and an added parameter passes --baseline", async () => {
  const user = newProject({ "notes/__init__.py": "", "notes/tools/notes.py": NOTES });
  const check = (...args) => user.cli(["check", "notes", "--forms", "tool", ...args]);
  const whole = await check("--update-snapshot");
  expect(whole.exitCode, whole.all).toBe(0);
  user.write("baseline.json", user.read("dispatch-report/report.json"));
  user.edit("notes/tools/notes.py", (code) => code.replace("[TEXT])", '[TEXT, Parameter("tag", "string", "A tag")])'));

  const run = await check("--tool", "note_find", "--baseline", "baseline.json");

  expect(run.exitCode, run.all).toBe(0);
  expect(user.report().complete).toBe(false);
  expect(judgementOf(pluginIn(user.report(), "notes"))).toEqual({
    note_find: "dispatched (parameter-unread) (tool-changed)",
  });
});
