import { expect, test } from "vitest";
import { complaintsByPlugin } from "../../src/hosts/openclaw/validation.ts";

const nameless = { path: "plugins", message: "plugin: plugin manifest requires configSchema" };
const named = { path: "plugins.entries.ab.config.retries", message: "invalid config: must be number" };

async function complaints(issues, standing = []) {
  const plugins = ["a", "ab", "c", "d", "e"].map((id) => ({ source: { id } }));
  const validate = async (loaded) => [...standing, ...loaded.flatMap(({ source }) => issues[source.id] ?? [])];
  return Object.fromEntries(await complaintsByPlugin(plugins, validate));
}

test("an issue that names a plugin is that plugin's alone", async () => {
  expect(await complaints({ ab: named })).toEqual({ ab: ["the setting retries must be number"] });
});

test("issues that name none are traced to each plugin that causes one", async () => {
  expect(await complaints({ a: nameless, ab: named, e: nameless })).toEqual({
    a: ["plugin manifest requires configSchema"],
    ab: ["the setting retries must be number"],
    e: ["plugin manifest requires configSchema"],
  });
});

test.each([[[]], [[nameless]], [[{ path: "agents.list", message: "unknown key" }]]])(
  "nobody is blamed for %j, which is there with no plugin",
  async (standing) => expect(await complaints({}, standing)).toEqual({}),
);
