import { channel, inbox, untilAborted, web } from "../../job-parts.js";

export default {
  register(api) {
    api.registerWebSearchProvider(
      web("loft", async ({ query }) => {
        const { hits } = await (await fetch(`https://service.invalid/search?q=${query}`)).json();
        return { results: hits.map(({ title, url }) => ({ title, url })) };
      }),
    );
    api.registerWebFetchProvider(web("courier", async ({ url }) => ({ text: `The page at ${url}` })));
    api.registerSpeechProvider({
      id: "parrot",
      label: "Parrot",
      isConfigured: () => true,
      synthesize: async ({ text }) => ({
        audioBuffer: Buffer.from(text),
        outputFormat: "mp3",
        fileExtension: ".mp3",
        voiceCompatible: false,
      }),
    });
    api.registerEmbeddingProvider({
      id: "compass",
      defaultModel: "north",
      create: async ({ model }) => ({
        provider: {
          id: "compass",
          model,
          embed: async () => [0, 1],
          embedBatch: async (texts) => texts.map(() => [0, 1]),
        },
      }),
    });
    api.registerImageGenerationProvider({
      id: "easel",
      defaultModel: "oil",
      capabilities: { generate: {}, edit: { enabled: false } },
      generateImage: async ({ prompt }) => ({ images: [{ buffer: Buffer.from(prompt), mimeType: "image/png" }] }),
    });
    api.registerProvider({
      id: "lamp",
      label: "Lamp",
      auth: [],
      wrapStreamFn:
        ({ streamFn }) =>
        (...args) =>
          streamFn(...args),
    });
    const shelf = { baseUrl: "https://service.invalid/v1", api: "openai-completions", apiKey: "x" };
    const models = [{ id: "tome", name: "Tome", input: ["text"], contextWindow: 8000, maxTokens: 1000 }];
    api.registerProvider({
      id: "shelf",
      label: "Shelf",
      auth: [],
      catalog: { run: async () => ({ provider: { ...shelf, models } }) },
    });
    api.registerProvider({ id: "bare-shelf", label: "Bare shelf", auth: [] });
    api.registerMediaUnderstandingProvider({
      id: "ear",
      capabilities: ["audio"],
      transcribeAudio: async ({ buffer }) => ({ text: `${buffer.length} bytes of silence` }),
    });
    api.registerMigrationProvider({
      id: "mover",
      label: "Mover",
      plan: () => {
        const summary = { total: 0, planned: 0, migrated: 0, skipped: 0, conflicts: 0, errors: 0, sensitive: 0 };
        return { providerId: "mover", source: "attic", summary, items: [] };
      },
      apply() {},
    });
    api.registerMemoryCapability({ promptBuilder: () => ["## Memory", "The user lives in Oslo."] });
    api.registerCli(({ program }) => void program.command("lamps").action(() => console.log("No lamps")), {
      descriptors: [{ name: "lamps", description: "Lists lamps", hasSubcommands: false }],
    });
    api.lifecycle.registerRuntimeLifecycle({ id: "tidy", cleanup() {} });

    const startAccount = async ({ cfg, abortSignal }) => {
      const { reply, routing } = api.runtime.channel;
      const { sessionKey } = routing.resolveAgentRoute({ cfg, channel: "pager", peer: { kind: "direct", id: "ada" } });
      for (const { text } of await inbox("pager")) {
        const ctx = reply.finalizeInboundContext({
          Body: text,
          From: "ada",
          To: "ada",
          SessionKey: sessionKey,
          ChatType: "direct",
          Provider: "pager",
        });
        await reply.dispatchReplyWithBufferedBlockDispatcher({
          ctx,
          cfg,
          dispatcherOptions: { deliver: async () => {} },
        });
      }
      await untilAborted(abortSignal);
    };
    const sendText = async ({ to }) => ({ channel: "pager", messageId: `to-${to}` });
    api.registerChannel({
      plugin: channel("pager", { gateway: { startAccount }, outbound: { deliveryMode: "direct", sendText } }),
    });
  },
};
