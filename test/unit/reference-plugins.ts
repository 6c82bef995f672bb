import { expect, test } from "vitest";
import { track } from "../../src/tap/node/tracking.ts";

/** Stands where the host does, for a reference plugin with its default settings. */
export function hostOf(plugin, settings: () => object) {
  function register(pluginConfig, agentId = "smithers", sender = {}) {
    const [names, tools] = [[], []];
    plugin.register({
      pluginConfig,
      registerTool(given, options) {
        const isFactory = typeof given === "function";
        names.push(...(isFactory ? options.names : [given.name]));
        tools.push(...(isFactory ? given({ agentId, ...sender }) : [given]));
      },
    });
    return { names, tools };
  }

  const tools = (config = {}, agent?, sender?) => register({ ...settings(), ...config }, agent, sender).tools;

  /** `config` overrides single settings. */
  async function call(name, params, { config, agent, signal, sender } = {}) {
    const tool = tools(config, agent, sender).find((candidate) => candidate.name === name);
    const { content, details } = await tool.execute("call-1", params, signal);
    expect(content).toEqual([{ type: "text", text: expect.any(String) }]);
    expect(JSON.parse(content[0].text)).toEqual(details);
    // The host takes these keys for a verdict on the call.
    expect(Object.keys(details).join()).not.toMatch(/\b(status|ok|success|error|timedOut|exitCode)\b/);
    return details;
  }

  function testManifest(manifest) {
    test("registers the tools of its manifest even without settings", () => {
      const registered = register(undefined);
      expect(plugin.id).toBe(manifest.id);
      expect(registered.names).toEqual(manifest.contracts.tools);
      expect(registered.tools.map(({ name }) => name)).toEqual(manifest.contracts.tools);
    });
  }

  /** Runs `work` with arguments that note what is read of them, and demands that it is what the tool declares. */
  async function readingAll(tool, args, work) {
    const reads = { names: new Set(), everything: false };
    const result = await work(track(args, reads));
    expect(reads.names).toEqual(new Set(Object.keys(tool.parameters.properties)));
    // The kit looks for no unread parameter in a tool that seems to copy them all.
    expect(reads.everything).toBe(Object.keys(args).length === 0);
    return result;
  }

  function testParameters(makeArguments) {
    test.each(tools())("$name reads exactly the parameters that it declares", async (tool) => {
      const declared = Object.entries(await makeArguments()).filter(([key]) => key in tool.parameters.properties);
      await readingAll(tool, Object.fromEntries(declared), (args) => call(tool.name, args));
    });
  }

  function testUnknownParameter() {
    test.each(register(undefined).tools)("$name refuses a parameter that it does not have", async (tool) => {
      expect(tool.parameters.additionalProperties).toBe(false);
      await expect(call(tool.name, { bcc: ["eve@example.com"] })).rejects.toThrow(
        `${tool.name} has no parameter "bcc"`,
      );
    });
  }

  return { register, call, readingAll, testManifest, testParameters, testUnknownParameter };
}
