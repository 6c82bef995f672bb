import { channel, inbox, untilAborted, web } from "../../job-parts.js";

export default {
  register(api) {
    api.registerWebSearchProvider(
      web("crashes", async ({ query }) => ({ results: boxes.filter((box) => box.includes(query)) })),
    );
    api.registerWebSearchProvider(web("bare", async () => "One lamp"));
    api.registerWebSearchProvider(web("says-no", () => Promise.reject(new Error("The quota is used up"))));
    api.registerWebSearchProvider(web("undeclared", async () => ({ results: [] })));
    api.registerWebFetchProvider(web("as-tool", async () => ({ content: [{ type: "text", text: "A page" }] })));
    api.registerSpeechProvider({
      id: "mute",
      label: "Mute",
      isConfigured: () => true,
      synthesize: async () => ({ audio: Buffer.from("la") }),
    });
    api.registerEmbeddingProvider({ id: "undeclared", create: async () => ({ provider: null }) });
    api.registerProvider({
      id: "dim",
      label: "Dim",
      auth: [],
      wrapStreamFn:
        () =>
        (...args) =>
          streamFn(...args),
    });
    api.registerContextEngine("failing-jobs", () => ({
      info: { id: "failing-jobs", name: "Without transcriptSemantics" },
      ingest: async () => ({ ingested: true }),
      assemble: async ({ messages }) => ({ messages, estimatedTokens: 1 }),
      compact: async () => ({ ok: true, compacted: false }),
    }));
    api.registerCli(() => program.command("crashes"), {
      descriptors: [{ name: "crashes", description: "Crashes", hasSubcommands: false }],
    });
    api.registerMemoryFlushPlan?.(() => null);

    const listen = async ({ abortSignal }) => {
      try {
        for (const { text } of await inbox("deaf")) api.runtime.channel.reply.formatInboundEnvelope({ body: text });
      } catch {
        // The message is lost.
      }
      await untilAborted(abortSignal);
    };
    api.registerChannel({ plugin: channel("deaf", { gateway: { startAccount: listen } }) });
    api.registerChannel({ plugin: channel("brief", { gateway: { startAccount: async () => ({ stop() {} }) } }) });
    api.registerChannel({ plugin: channel("typeless", { capabilities: {} }) });

    const store = api.registrationMode === "full" ? new Map() : undefined;
    api.registerTool({
      name: "only_in_full",
      description: "Keeps a note",
      parameters: { type: "object", properties: { note: { type: "string" } }, required: ["note"] },
      async execute(_id, { note }) {
        if (!store) throw new Error("The store is not open");
        store.set(note, true);
        return { content: [{ type: "text", text: `Kept ${note}` }] };
      },
    });
  },
};
