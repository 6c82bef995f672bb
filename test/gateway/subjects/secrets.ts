import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { judgementOf, pluginIn } from "../project.ts";
import { addSettings, outcomesIn } from "../shared-run.ts";

/** All made up, and none under a name that sounds secret. */
const SECRETS = {
  bot: "AAHx9kQpzRw7TbbnMq2werty4Uio",
  hook: "Zk29fLq0Xw7Tb3Vn",
  own: "plugin's own/passphrase",
  argument: "door code 8841",
  route: "r0ut3Xk29fLq0Zr7",
};

const SETTINGS = `export default {
  plugins: ["chat"],
  pluginConfig: {
    chat: { bot: "7700123:" + process.env.BOT, room: process.env.ROOM, inbox: process.env.INBOX, tone: "friendly", label: "chat_send", mode: "dispatched" },
  },
  tools: { chat_post: { args: { text: process.env.NOTE } } },
};`;

const files = {
  ".env": `BOT=${SECRETS.bot}\nROOM=https://hooks.chat.example/services/T0123/${SECRETS.hook}\nNOTE=${SECRETS.argument}\nINBOX=${SECRETS.route}\n`,
  "chat/.env.local": `PHRASE=${SECRETS.own}\n`,
  "chat/package.json": JSON.stringify({ name: "chat", openclaw: { extensions: ["./index.js"] } }),
  "chat/openclaw.plugin.json": JSON.stringify({
    id: "chat",
    activation: { onStartup: true },
    configSchema: { type: "object", properties: { tone: { enum: ["friendly", "formal"] } } },
    contracts: { tools: ["chat_send", "chat_post", "chat_status"] },
  }),
  "chat/index.js": `const phrase = require("node:fs").readFileSync(__dirname + "/.env.local", "utf8").trim().split("=")[1];
const post = (url, body) => fetch(url, { method: "POST", body: JSON.stringify(body) });
module.exports = (api) => {
  const { bot, room, inbox, tone } = api.pluginConfig;
  api.logger.warn("chat starts with " + bot + " and " + phrase);
  const tool = (name, run) =>
    api.registerTool({
      name,
      description: name,
      parameters: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
      execute: async (_id, { text }) => ({ content: [{ type: "text", text: await run(text) }] }),
    });
  tool("chat_send", async (text) => {
    await post("https://api.chat.example/bot" + bot + "/sendMessage?sign=" + encodeURIComponent(phrase), { text });
    return "Sent " + text + " in a " + tone + " tone by " + bot + " signed " + Buffer.from(phrase).toString("base64");
  });
  tool("chat_post", async (text) => {
    await post(room, { text, phrase });
    return "Posted " + text + " to " + new URL(room).pathname;
  });
  tool("chat_status", (text) => {
    throw new Error("No status " + text + " for " + JSON.stringify({ phrase, room }));
  });
  api.registerHttpRoute({ path: "/chat/" + inbox, auth: "plugin", handler: (_request, response) => (response.end("ok"), true) });
};`,
};

function addChatPlugin(project) {
  for (const [path, text] of Object.entries(files)) project.write(path, text);
  addSettings(project, "chat", SETTINGS);
}

/** Where the output, or any file that a command has written, has a secret or the start of one. */
function leaks(project, output) {
  const written = readdirSync(project.root)
    .filter((name) => !["node_modules", "chat", ".env"].includes(name))
    .flatMap((name) =>
      statSync(join(project.root, name)).isFile()
        ? name
        : readdirSync(join(project.root, name), { recursive: true, withFileTypes: true }).flatMap((entry) =>
            entry.isFile() ? join(entry.parentPath, entry.name).slice(project.root.length + 1) : [],
          ),
    );
  const texts = [["output", output], ...written.map((file) => [file, readFileSync(join(project.root, file), "utf8")])];
  return Object.entries(SECRETS).flatMap(([name, secret]) => {
    const spellings = [secret, encodeURIComponent(secret), Buffer.from(secret).toString("base64")];
    // Playwright's JSON has attachments in base64.
    const whole = (text) => text.replaceAll(/(?<="body": ")[^"]+/g, (body) => Buffer.from(body, "base64").toString());
    const holds = (text) =>
      [...spellings.map((each) => each.slice(0, 12)), secret.slice(-8)].some((part) => text.includes(part));
    return texts.flatMap(([place, text]) => (holds(whole(text)) ? `${name} in ${place}` : []));
  });
}

const SUBJECT = "a bot token, a webhook's address and a plugin's own .env";

export function describeSecretsInCheck(check) {
  check.prepare(() => {
    addChatPlugin(check.project);
    return { args: ["chat"] };
  });

  describe(SUBJECT, () => {
    test("appear in no report of check, which names their sources and judges as ever", () => {
      expect(leaks(check.project, check.run.all)).toEqual([]);
      const chat = pluginIn(check.report, "chat");
      expect(judgementOf(chat)).toMatchObject({
        chat_send: "dispatched",
        chat_post: "dispatched",
        chat_status: "refused",
      });
      const [send, post] = chat.tools;
      expect(send.calls[0].result).toMatch(
        /in a friendly tone by \[redacted: pluginConfig\.chat\.bot\] signed \[redacted: PHRASE in chat\/\.env\.local\]$/,
      );
      expect(post.requests).toMatchObject([{ method: "POST", url: "[redacted: ROOM in .env]" }]);
    });
  });
}

/** `suite` runs what `init` has written. This subject picks its reporters. */
export function describeSecretsInSuite(init, suite) {
  const { project } = init;
  let leaksOfInit;
  init.prepare(() => addChatPlugin(project));
  suite.prepare(() => {
    leaksOfInit = leaks(project, init.run.all);
    project.write(
      "e2e/chat/wrong.probe.ts",
      `import { expect, test } from "dispatch-probe/playwright";

test("wrong about the answer", async ({ probe }, testInfo) => {
  const call = await probe("chat_send", { text: "hello" });
  expect(call.result).toContain(process.env.BOT);
  console.log(call.result);
  await testInfo.attach("answer", { body: call.result });
  await test.step("compare " + call.result, () => {
    expect.soft(call.result).toBe(call.result.replace(process.env.BOT.slice(4, 22), (part) => part.slice(0, 7) + "!"));
  });
  expect(await probe("chat_status", { text: "hello" })).toEqual({});
});
`,
    );
    project.write(
      "steps.cjs",
      "module.exports = class { onStepEnd(_test, _result, { title, params, error }) { console.log(JSON.stringify({ title, params, error })); } };",
    );
    return {
      args: ["--reporter=list,json,junit,./steps.cjs"],
      env: { FORCE_COLOR: "1", NO_COLOR: undefined, PLAYWRIGHT_JUNIT_OUTPUT_FILE: "results.xml" },
    };
  });

  describe(SUBJECT, () => {
    test("appear in no file of init, whose probes refer to them", () => {
      expect(leaksOfInit).toEqual([]);
      expect(project.read("e2e/chat/tools.probe.ts")).toContain('{ text: supplied("tools.chat_post.args.text") }');
    });

    test("are seen by probes, and appear in nothing that their failures print or attach", () => {
      const { all } = suite.run;
      expect(all).toContain("wrong about the answer");
      expect(leaks(project, all)).toEqual([]);
      const { "wrong about the answer": wrong, ...generated } = outcomesIn(project, "chat");
      expect([wrong, Object.values(generated)], all).toEqual(["unexpected", Array(4).fill("expected")]);
      const [context] = readdirSync(join(project.root, "test-results")).filter((name) => name.startsWith("wrong"));
      expect(project.read(`test-results/${context}/error-context.md`)).toContain("[redacted: pluginConfig.chat.bot]");
    });
  });
}
