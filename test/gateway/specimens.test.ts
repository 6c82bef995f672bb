import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { summaries } from "../../src/wording/summaries.ts";
import { explained, faulty, healthy } from "../recorded/specimens.ts";
import fixedSettings from "../specimens/healthy/fixed-once-configured/settings.js";
import { contentsOf, judgementOf, newProject, pluginIn, specimens } from "./project.ts";
import { checkAndRecord, expectFreshRecording } from "./recording.ts";
import { sharedRun } from "./shared-run.ts";
import { describeLoading, LOADING_IDS } from "./subjects/loading.ts";

const inFolder = (kind) => readdirSync(join(specimens, kind)).map((name) => `specimens/${kind}/${name}`);

async function countingServer() {
  const server = createServer((_request, response) => response.end("Sunny")).listen(0, "127.0.0.1");
  await once(server, "listening");
  const seen = { server, host: `127.0.0.1:${server.address().port}`, connections: 0 };
  server.on("connection", () => seen.connections++);
  return seen;
}

describe("check --no-stand-in on the specimens that need no service, in one gateway", () => {
  const project = newProject({ "package.json": '{ "type": "module" }' });
  project.copy(specimens, "specimens");
  const ids = Object.keys({ ...faulty, ...healthy });
  let run, report, allowed, other, before;
  const resultOf = (plugin, tool) => pluginIn(report, plugin).tools.find(({ name }) => name === tool).calls[0].result;

  const check = sharedRun(project, async ({ args }) => {
    [allowed, other] = [await countingServer(), await countingServer()];
    const settings = {
      pluginConfig: {
        ...fixedSettings.pluginConfig,
        "wrong-settings": { retries: "many" },
        "needs-network": { allowedUrl: `http://${allowed.host}`, otherUrl: `http://${other.host}` },
      },
      allowHosts: [allowed.host],
      // Given a compile cache, the host would start itself anew, out of the tap's reach.
      env: { GIVEN_VARIABLE: "given", NODE_COMPILE_CACHE: "compiled" },
      tools: { skipped: { skip: "ends the process" }, overridden: { args: { city: "Oslo" } } },
      handlers: { "speech echo": {} },
    };
    project.write("dispatch-probe.config.ts", `export default ${JSON.stringify(settings)};`);
    before = contentsOf(`${project.root}/specimens`);

    return checkAndRecord(
      project,
      ["--no-stand-in", "--json", "--timeout", "10", ...["faulty", "healthy"].flatMap(inFolder), ...args],
      {
        USERS_OWN_VARIABLE: "private",
      },
    );
  });
  beforeAll(() => void ({ run, report } = check));
  afterAll(() => [allowed, other].forEach(({ server }) => server.close()));

  test("exits 1, with the report alone on standard output", () => {
    expect(run.exitCode, run.stderr + JSON.stringify(report.problems)).toBe(1);
    expect(JSON.parse(run.stdout)).toEqual(report);
    expect(report.runs[0].caveats).toBeUndefined();
    expect(report.runs[0].plugins.map(({ id }) => id).toSorted()).toEqual([...ids, ...LOADING_IDS].toSorted());
  });

  test.each(Object.entries(faulty))("finds the fault of %s", (id, expected) => {
    expect(judgementOf(pluginIn(report, id))).toEqual(expected);
  });

  test.each(Object.entries(healthy))("accuses %s of nothing", (id, expected) => {
    expect(judgementOf(pluginIn(report, id))).toEqual(expected);
  });

  test.each(explained)("gives the cause and the fix for %s", (id, message, fix) => {
    const [finding] = pluginIn(report, id).findings;
    expect(finding).toMatchObject({ message: expect.stringMatching(message), fix: expect.stringMatching(fix) });
    expect(finding.message).not.toContain(project.temp);
  });

  test("the specimens cover every code but those of the suites, of the gate, of handlers and of a crash", () => {
    const seen = new Set(report.runs[0].plugins.flatMap(({ findings }) => findings.map(({ code }) => code)));
    expect(Object.keys(summaries).filter((code) => !seen.has(code))).toEqual([
      "host-crashed",
      "dispatched-twice",
      "tool-changed",
      "bad-request",
      "state-shared",
      "failure-hidden",
      "schema-cut",
      "round-trip-failed",
      "choice-refused",
      "handler-dropped",
      "handler-failed",
      "service-not-shared",
      "probe-failed",
      "never-dispatched",
      "grant-needed",
    ]);
  });

  test("the recorded evidence is as this run's", () => expectFreshRecording(project, "specimens", LOADING_IDS));

  test("only the allowed host is reached", () => {
    expect(allowed.connections).toBeGreaterThan(0);
    expect(other.connections).toBe(0);
    expect(pluginIn(report, "needs-network").tools[1].note).toContain(`did not let it connect to ${other.host}`);
  });

  test("tools get a scratch home and folder, and only the variables of the settings", () => {
    const inScratch = expect.stringContaining(project.temp);
    expect(JSON.parse(resultOf("surroundings", "tells_surroundings"))).toEqual({
      city: "probe-city",
      home: inScratch,
      cwd: inScratch,
      inherited: null,
      given: "given",
    });
  });

  test("the settings override arguments, and a skipped tool stays visible", () => {
    expect(resultOf("surroundings", "overridden")).toBe("Sunny in Oslo");
    expect(pluginIn(report, "surroundings").tools[2]).toMatchObject({
      skipped: true,
      note: "Skipped: ends the process",
    });
  });

  test("a result of 50 MB and a flooded log leave the report and the output small", () => {
    expect(run.all.length).toBeLessThan(1_000_000);
  });

  test("the user's folders are unchanged, and nothing is left behind", async () => {
    expect(contentsOf(`${project.root}/specimens`)).toEqual(before);
    expect(await project.leftovers()).toEqual([]);
  });

  describeLoading(check);
});
