import { randomUUID } from "node:crypto";
import { startMock } from "dispatch-probe/mocks";
import { afterAll, beforeEach, describe, expect, test, vi } from "vitest";
import { connectGmailMock } from "../../e2e/email/mock/client.ts";
import { notFound } from "../../e2e/email/mock/errors.ts";
import { gmailMock } from "../../e2e/email/mock/gmail.ts";
import plugin from "../../plugins/pinchy-email/index.ts";
import manifest from "../../plugins/pinchy-email/openclaw.plugin.json" with { type: "json" };
import { losses, lossyProxy } from "./lossy-proxy.ts";
import { hostOf } from "./reference-plugins.ts";

const accessToken = "ya29.right-token";
const definition = gmailMock(accessToken);
const faults = { ...definition.faults, deleted: notFound, html: () => new Response("<html>", { status: 502 }) };
const server = await startMock({ ...definition, faults }, {});
const gmail = connectGmailMock(server.url);
afterAll(() => server.stop());

let unique;
beforeEach(() => {
  unique = randomUUID().replaceAll("-", "");
});

const { call, testManifest, testParameters, testUnknownParameter } = hostOf(plugin, () => ({
  baseUrl: server.url,
  accessToken,
}));
const letter = (fields = {}) => ({ to: ["ada@example.com"], subject: unique, body: "Hi", ...fields });

testManifest(manifest);
testUnknownParameter();
testParameters(async () => letter({ id: (await gmail.seed({})).id, query: unique }));

describe("listing", () => {
  test.each(["email_list", "email_search"])("%s pages, newest first, while mail arrives", async (name) => {
    const label = `Label_${unique}`;
    const older = await gmail.seed({ subject: `Invoice ${unique}`, labelIds: [label] });
    const newer = await gmail.seed({ subject: `Invoice für ${unique}`, text: "At noon.", labelIds: [label] });
    await gmail.seed({ subject: `Lunch ${unique}` });
    const filter = name === "email_list" ? { label } : { query: `subject:invoice ${unique}` };

    const first = await call(name, { ...filter, limit: 1 });
    expect(first.messages).toMatchObject([
      { id: newer.id, from: "ada@example.com", subject: `Invoice für ${unique}`, snippet: "At noon.", labels: [label] },
    ]);
    await gmail.seed({ subject: `Invoice ${unique}`, labelIds: [label] });
    expect(await call(name, { ...filter, limit: 1, pageToken: first.nextPageToken })).toEqual({
      messages: [expect.objectContaining({ id: older.id })],
    });
  });

  test("a snippet is plain text, though Gmail escapes it for HTML", async () => {
    const text = `It's "R&D" <now>, not &amp;`;
    await gmail.seed({ subject: unique, text });
    expect((await call("email_search", { query: unique })).messages).toMatchObject([{ snippet: text }]);
  });

  test("the default is the inbox", async () => {
    const { id } = await gmail.seed({ labelIds: ["INBOX"] });
    await gmail.seed({});
    expect((await call("email_list", {})).messages).toMatchObject([{ id }]);
  });

  test("a page holds ten messages by default, in order", async () => {
    const ids = [];
    while (ids.length < 11) ids.unshift((await gmail.seed({ subject: unique })).id);
    expect((await call("email_search", { query: unique })).messages.map(({ id }) => id)).toEqual(ids.slice(0, 10));
  });

  test("no match is an empty list", async () => {
    expect(await call("email_search", { query: unique })).toEqual({ messages: [] });
  });

  test("a message deleted after it was listed is left out", async () => {
    const kept = await gmail.seed({ subject: unique });
    await gmail.failNext("deleted", { matching: (await gmail.seed({ subject: unique })).id });
    expect((await call("email_search", { query: unique })).messages).toMatchObject([{ id: kept.id }]);
  });

  test("any other failure on one message fails the list", async () => {
    await gmail.failNext("throttled", { matching: (await gmail.seed({ subject: unique })).id });
    await expect(call("email_search", { query: unique })).rejects.toThrow("429");
  });
});

describe("email_read", () => {
  test("decodes headers and text, and names attachments", async () => {
    const { id } = await gmail.seed({
      from: "Zoë <zoe@example.com>",
      cc: "Team: a@example.com, b@example.com;",
      subject: "請求書",
      text: "Total: 12 €",
      html: "<b>Total</b>",
      attachments: [{ filename: "invoice.pdf", content: "%PDF" }],
    });
    expect(await call("email_read", { id })).toMatchObject({
      from: '"Zoë" <zoe@example.com>',
      cc: "a@example.com, b@example.com",
      subject: "請求書",
      body: expect.stringContaining("Total: 12 €"),
      bodyType: "text/plain",
      truncated: false,
      attachments: [{ filename: "invoice.pdf", mimeType: "application/pdf" }],
    });
  });

  test("gives the HTML of a message that has no plain text, up to the limit", async () => {
    const { id } = await gmail.seed({ html: "<p>long</p>".repeat(3000) });
    const message = await call("email_read", { id });
    expect(message).toMatchObject({ bodyType: "text/html", truncated: true });
    expect(message.body).toHaveLength(20_000);
  });

  test("gives the HTML of a message whose plain text is only white space", async () => {
    const { id } = await gmail.seed({ text: " \r\n\u00a0\r\n", html: "<p>Total</p>" });
    expect(await call("email_read", { id })).toMatchObject({
      body: expect.stringContaining("<p>Total</p>"),
      bodyType: "text/html",
    });
  });

  test.each([
    ["abc123", "Gmail answered 404"],
    ["invented", "Gmail answered 400: Invalid id value"],
    ["../drafts", "not a Gmail message id"],
    ["", "not a Gmail message id"],
  ])("refuses the id %j", (id, reason) => expect(call("email_read", { id })).rejects.toThrow(reason));
});

describe.each([
  ["email_send", "SENT"],
  ["email_draft", "DRAFT"],
])("%s", (name, label) => {
  test("stores a reply in its thread", async () => {
    const original = await gmail.seed({ subject: `Grüße aus 東京 ${unique}`, references: "<first@example.com>" });
    const subject = `Re: Grüße aus 東京 ${unique}`;
    const to = ["Zoë <zoe@example.com>", "ada@example.com"];
    const body = "Danke schön!\nBis bald.\n";
    const result = await call(name, { to, cc: ["grace@example.com"], subject, body, inReplyTo: original.id });

    const [stored, ...earlier] = await gmail.messages(unique);
    expect(earlier).toEqual([original]);
    expect(stored).toMatchObject({
      labelIds: [label],
      to: [{ name: "Zoë", address: "zoe@example.com" }, { address: "ada@example.com" }],
      cc: [{ address: "grace@example.com" }],
      subject,
      text: body,
    });
    expect(result).toEqual({ draftId: stored.draftId, id: stored.id, threadId: original.threadId });
  });

  test.each([
    ['"Lovelace, Ada" <ada@example.com>', "ada@example.com"],
    ['"Ada \\"<@home>\\"" <ada@example.com>', "ada@example.com"],
    ["Ada L. (Sales)<ada@example.com>", "ada@example.com"],
    [" o'hara+news@example.com ", "o'hara+news@example.com"],
  ])("takes the recipient %s", async (recipient, address) => {
    await call(name, letter({ to: [recipient] }));
    expect(await gmail.messages(unique)).toMatchObject([{ to: [{ address }] }]);
  });

  test.each(losses)("after %s, warns that Gmail may have the message", async (_what, lose) => {
    const config = { baseUrl: await lossyProxy(server.url, "/", lose) };
    await expect(call(name, letter(), { config })).rejects.toThrow("may still have taken the message");
    expect(await gmail.messages(unique)).toHaveLength(1);
    // A reply first reads the original, and that changes nothing.
    await expect(call(name, letter({ inReplyTo: "abc" }), { config })).rejects.toThrow(/^(?!.*taken)/);
  });

  test("does not warn when Gmail refuses the message or cannot be reached", async () => {
    await expect(call(name, letter(), { config: { accessToken: "wrong" } })).rejects.toThrow(/401(?!.*taken)/);
    const gone = await startMock(definition, {});
    await gone.stop();
    await expect(call(name, letter(), { config: { baseUrl: gone.url } })).rejects.toThrow(/ECONNREFUSED(?!.*taken)/);
  });

  test("starts a thread otherwise", async () => {
    const { id, threadId } = await call(name, letter({ body: "Noon suits me.\n" }));
    expect(threadId).toBe(id);
    expect(await gmail.messages(unique)).toMatchObject([{ cc: [], text: "Noon suits me.\n" }]);
  });

  test.each([
    [{ subject: "Hi\r\nBcc: eve@example.com" }, '"subject" contains a line break'],
    [{ to: ["ada@example.com\nBcc: eve@example.com"] }, '"to" contains a line break'],
    [{ cc: ["ada@example.com\r"] }, '"cc" contains a line break'],
    [{ to: ["ada@example.com", "Grace"] }, "must be one mail address"],
    [{ to: ["ada@example.com, eve@example.com"] }, "must be one mail address"],
    [{ to: ["Ada <ada@example.com> Bob <bob@example.com>"] }, "must be one mail address"],
    [{ cc: ["bob@example.com <ada@example.com>"] }, "must be one mail address"],
    [{ to: ["<ada@example.com> bob@example.com"] }, "must be one mail address"],
    [{ to: ['"Ada" <ada@example.com> "Bob" <bob@example.com>'] }, "must be one mail address"],
    [{ to: ["ada@example.com/bob@example.com"] }, "must be one mail address"],
    [{ to: ["ada@"] }, "must be one mail address"],
    [{ inReplyTo: "abc\n" }, "not a Gmail message id"],
  ])("refuses %j before any request", async (fields, reason) => {
    const before = await gmail.requests();
    await expect(call(name, letter(fields))).rejects.toThrow(reason);
    expect(await gmail.requests()).toHaveLength(before.length);
  });
});

describe("failures", () => {
  test.each(manifest.contracts.tools)("%s without a token names the setting", async (name) => {
    await expect(call(name, {}, { config: { accessToken: undefined } })).rejects.toThrow("set accessToken");
  });

  test("an agent's own token is used instead of the shared one", async () => {
    const config = { agents: { stranger: { accessToken: "wrong-token" } } };
    await expect(call("email_send", letter(), { config, agent: "stranger" })).rejects.toThrow("Gmail answered 401");
    expect(await gmail.messages(unique)).toEqual([]);
    await call("email_send", letter(), { config });
  });

  test.each([
    ["throttled", "Gmail answered 429: Too many"],
    ["bad-key", "Gmail answered 401: Invalid Credentials"],
    ["html", "Gmail answered 502"],
  ])("the fault %s is an error", async (fault, reason) => {
    await gmail.failNext(fault, { matching: unique });
    await expect(call("email_search", { query: unique })).rejects.toThrow(reason);
  });

  test("a send that times out warns that the message may have gone", async () => {
    await gmail.failNext("hang", { matching: "/messages/send" });
    await expect(call("email_send", letter(), { config: { timeoutMs: 1000 } })).rejects.toThrow(
      "Gmail timed out after 1000 ms. It may still have taken the message",
    );
  });

  test("the host's abort ends a request under way", async () => {
    await gmail.failNext("hang", { matching: unique });
    const host = new AbortController();
    const pending = call("email_search", { query: unique }, { signal: host.signal });
    await vi.waitUntil(async () => (await gmail.requests({ matching: unique })).length, 30_000);
    host.abort(new Error("turn cancelled"));
    await expect(pending).rejects.toThrow("turn cancelled");
  });

  test("a token that fetch rejects is not quoted", async () => {
    const error = await call("email_list", {}, { config: { accessToken: "top\nsecret\n" } }).catch((thrown) => thrown);
    expect(error.message).toContain("The request to Gmail failed");
    expect(error.stack).not.toContain("secret");
  });
});
