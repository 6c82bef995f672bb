import { describe, expect, test } from "vitest";
import { applyBaseline } from "../../../src/report/baseline.ts";
import { renderHtml } from "../../../src/report/html/page.ts";
import { renderJunit } from "../../../src/report/junit.ts";
import { renderMarkdown } from "../../../src/report/markdown.ts";
import { mergeReports } from "../../../src/report/merge.ts";
import { reportSchema } from "../../../src/report/schema.ts";
import { renderTerminal, summaryLine } from "../../../src/report/terminal.ts";
import { call, FORM, says, subject, throws } from "./evidence.ts";
import { checked, pluginOf, toolOf, withTools } from "./runs.ts";

const OTHER_FORM = "ollama/direct";
const forms = [FORM, OTHER_FORM];
const ADDRESS = "https://api.weather.com/v1?q=probe-city";
const request = (url = ADDRESS, rest) => ({ method: "GET", url, headers: "", body: "", ...rest });
const answered = request(ADDRESS, { standInAnswer: { status: 200, contentType: "application/json", body: "{}" } });
const aided = (rest) => call({ requests: [answered], ...rest });
const refused = (rest) => call({ outcome: throws("No such city"), ...rest });
const silent = (rest) => call({ outcome: says("Done"), ...rest });
const madeUp = { pluginConfig: { auth: { apiKey: "made-up-key" } }, hostConfig: {}, env: { TOKEN: "made-up-token" } };
const check = (calls, options) => checked(subject(), calls, options);
const merge = (...reports) => mergeReports(reports.map((report, index) => ({ name: `r${index}`, report })));

describe("witnesses that disagree", () => {
  const unaudited = call({ audit: [] });

  test.each([
    ["alone", [unaudited], "unprobed"],
    ["beside a dispatch", [call(), unaudited], "dispatched"],
  ])("%s are a problem of the run, under a baseline and in a merge too", (_, calls, verdict) => {
    const report = check(calls);
    for (const each of [report, applyBaseline(report, report), merge(report)]) {
      expect(each).toMatchObject({ ok: false, problems: [expect.stringMatching(/weather › forecast.*audited/)] });
      expect([toolOf(each).verdict, pluginOf(each).findings]).toEqual([verdict, []]);
    }
  });
});

describe("--strict", () => {
  const everywhere = [call(), call({ form: OTHER_FORM })];
  const shortfalls = [
    ["in one form of two", [call(), refused({ form: OTHER_FORM })], /<failure message="[^"]*not in ollama/],
    ["on the stand-in", [call(), aided({ form: OTHER_FORM })], /<failure message="[^"]*stand-in/],
  ];
  const strictly = (calls) => check(calls, { forms, strict: true });
  const against = (calls, earlier) => applyBaseline(strictly(calls), earlier, { strict: true });

  test("passes a tool that ran in every form", () => expect(strictly(everywhere).ok).toBe(true));

  test.each(shortfalls)("fails a tool that ran %s", (_, calls, failure) => {
    expect(check(calls, { forms }).ok).toBe(true);
    const empty = { ...strictly([]), runs: [] };
    for (const report of [
      strictly(calls),
      merge(strictly(calls)),
      against(calls, strictly(everywhere)),
      against(calls, empty),
    ]) {
      expect(report.ok).toBe(false);
      expect(renderJunit(report)).toMatch(failure);
    }
  });

  test.each(shortfalls)(
    "skips, and does not pass, a tool that ran %s and was no better in the baseline",
    (_, calls) => {
      for (const earlier of [calls, [refused()]]) {
        const report = against(calls, strictly(earlier));
        expect([report.ok, renderJunit(report)]).toEqual([true, expect.stringContaining('skipped="1"')]);
      }
    },
  );
});

describe("what a verdict rests on", () => {
  test.each([
    ["the stand-in's answer", [aided()], true],
    ["a refusal of its answer", [aided({ outcome: throws("Odd answer") })], true],
    ["a real service's answer", [call({ requests: [request()] })], undefined],
    ["one dispatch with it and one without", [aided(), call()], undefined],
    ["a refusal without it", [aided(), refused()], true],
    ["a dispatch without it in another form only", [aided(), call({ form: OTHER_FORM })], true],
  ])("standIn for %s", (_, calls, standIn) => {
    expect(toolOf(check(calls)).standIn).toBe(standIn);
    if (toolOf(check(calls)).verdict === "dispatched")
      expect(toolOf(merge(...calls.map((each) => check([each])))).standIn).toBe(standIn);
  });

  test("made-up settings mark the tool, and the plugin has their names alone", () => {
    const report = checked(subject({ madeUp }), [call()]);
    for (const each of [report, reportSchema.parse(merge(report))]) {
      expect(pluginOf(each).madeUp).toEqual({ pluginConfig: ["auth.apiKey"], hostConfig: [], env: ["TOKEN"] });
      expect(toolOf(each).standIn).toBe(true);
    }
  });

  test.each([
    ["nowhere", [silent()], true],
    ["in a result", [silent(), call()], undefined],
    ["in a request", [silent({ requests: [request()] })], undefined],
    ["nowhere, beside a call with none", [silent(), silent({ args: {} })], true],
    ["nowhere because there were none", [silent({ args: {} })], undefined],
  ])("weakProof for arguments that show %s", (_, calls, weakProof) => {
    expect(toolOf(check(calls)).weakProof).toBe(weakProof);
    expect(toolOf(merge(...calls.map((each) => check([each])))).weakProof).toBe(weakProof);
  });
});

describe("requests", () => {
  test("are distinct over all calls, with all that they carried", () => {
    const post = (body) => call({ requests: [request("https://api.weather.com/", { method: "POST", body })] });
    const expected = [{ method: "POST", url: "https://api.weather.com/", carries: ["city"] }];
    expect(toolOf(check([post(""), post("probe-city")])).requests).toEqual(expected);
    expect(toolOf(merge(check([post("")]), check([post("probe-city")]))).requests).toEqual(expected);
  });

  test("are bounded in number and length", () => {
    const many = Array.from({ length: 500 }, (_, page) => request(`${ADDRESS}&page=${page}&x=${"y".repeat(5000)}`));
    const { requests } = toolOf(check([call({ requests: many })]));
    expect(requests).toHaveLength(20);
    expect(requests[0].url.length).toBeLessThan(550);
  });

  test("show no secret", () => {
    const url = "https://me:pw@h.com/botknown-secret/x?key=a&api%5Fkey=b&X-Amz-Signature=c&q=1#access_token=d";
    const made = call({ requests: [request(url)] });
    const secrets = [{ value: "known-secret", source: "env.BOT" }];
    expect(toolOf(check([made], { secrets })).requests[0].url.replaceAll("[redacted]", "*")).toBe(
      "https://me:*@h.com/bot[redacted: env.BOT]/x?key=*&api%5Fkey=*&X-Amz-Signature=*&q=1#access_token=*",
    );
  });
});

describe("the output", () => {
  const names = Array.from({ length: 148 }, (_, index) => `tool_${index}`);
  const behaviourOf = (index) =>
    index < 140 ? aided : index < 145 ? silent : (rest) => refused({ requests: [answered], ...rest });
  const report = checked(
    withTools(names, { madeUp }),
    names.map((tool, index) => behaviourOf(index)({ tool })),
  );

  test("ends with how far the tools got", () => {
    expect(summaryLine(report)).toBe(
      "145 of 148 tools dispatched on OpenClaw 2026.9.6, 3 refused: 145 dispatched on the stand-in, 3 refused after sending a request, 5 with weaker proof",
    );
  });

  test("of a large plugin is a few lines in the terminal", () => {
    const text = renderTerminal(report);
    expect(text).toContain("made up: auth.apiKey, $TOKEN");
    expect(text).toMatch(/weaker proof: 5 tools .*tool_140/);
    // Four of them warn that it has more tools than one request may offer.
    expect(text.split("\n").length).toBeLessThan(16);
  });

  test.each([
    [renderHtml, `<pre>GET ${ADDRESS}`],
    [renderMarkdown, `GET ${ADDRESS} (carries city)`],
  ])("has the marks and the requests (%#)", (render, request) => {
    const text = render(report).replaceAll("\\", "");
    for (const part of ["auth.apiKey", "dispatched (stand-in; weaker proof)", request]) expect(text).toContain(part);
  });

  test("does not say that nothing was proven of tools that sent their requests", () => {
    const sent = check([refused({ requests: [answered] })]);
    expect(pluginOf(sent).findings).toMatchObject([
      { code: "nothing-proven", message: expect.stringContaining("1 of 1 tool sent a request") },
    ]);
    expect(summaryLine(sent)).toMatch(/1 refused: 1 refused after sending a request$/);
  });
});
