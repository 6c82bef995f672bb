// Its gateway must have no channel, since the host then selects a voice without a word in its log.
const audio = { outputFormat: "mp3", fileExtension: ".mp3", voiceCompatible: false };

export default {
  register(api) {
    api.registerSpeechProvider({
      id: "echo",
      label: "Echo",
      isConfigured: () => true,
      synthesize: async ({ text }) => ({ ...audio, audioBuffer: Buffer.from(text) }),
    });
  },
};
