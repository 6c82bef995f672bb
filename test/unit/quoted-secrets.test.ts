// Places where a report quotes something that it has worked out from a value, and not the value itself.
import { expect, test } from "vitest";
import { withholdHandlerAnswers } from "../../src/check/operator/real-data.ts";
import { redactRecord, Secrets } from "../../src/evidence/secrets.ts";
import { answered, call, subject } from "./diagnosis/evidence.ts";
import { checked, pluginOf } from "./diagnosis/runs.ts";

const KEY = "Zk29fLq0Xw7Tb3Vn";

test("a call's title has no value that the user supplied", () => {
  const secrets = new Secrets();
  secrets.add("tools.x.args.command", KEY);
  expect(redactRecord({ action: `command=${KEY}` }, secrets)).toEqual({
    action: "command=[redacted: tools.x.args.command]",
  });
});

test("an address that is shown decoded has no key in its query", () => {
  const request = answered(`https://api.example/s?q=[object%20Object]&access_token=${KEY}`);
  const [found] = pluginOf(checked(subject(), [call({ printed: ["[object Object]"], requests: [request] })])).findings;
  expect(found.message).toContain("q=[object Object]&access_token=[redacted]");
  expect(JSON.stringify(found)).not.toContain(KEY);
});

test("the answers of an installation's two copies of a plugin are withheld", () => {
  const said = (text, failed) => ({ text, failed, requests: 0, wroteFile: false });
  const [unstarted, started] = [said("No ledger is open", true), said("Account 17 owes 4200", false)];
  const about = subject({
    copyDifferences: [{ of: { kind: "tool", name: "forecast" }, args: {}, unstarted, started }],
  });
  const secrets = new Secrets();

  withholdHandlerAnswers(secrets, about.plugin);

  const { findings } = pluginOf(checked(about, [call()], { secrets: secrets.list() }));
  expect(findings).toMatchObject([{ code: "service-not-shared" }]);
  expect(JSON.stringify(findings)).not.toMatch(/owes|ledger/);
});
