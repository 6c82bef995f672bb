import { wordsOf } from "../../system/values.ts";

const SHORT_NAMES: Record<string, string> = {
  provider: "provider",
  channel: "channel",
  cli: "cli",
  "cli-command": "cli",
  "cli-registrar": "cli",
  "web-search-provider": "search",
  "web-fetch-provider": "fetch",
  "speech-provider": "speech",
  "embedding-provider": "embedding",
  "image-generation-provider": "image",
  "video-generation-provider": "video",
  "music-generation-provider": "music",
  "media-understanding-provider": "media-understanding",
  "migration-provider": "migration",
  "memory-capability": "memory",
};

/** The kind of handler behind one of the host's names: `registerSpeechProvider` and `speechProviders` both give `speech`. */
export function kindNamed(hostsName: string): string {
  const kind = wordsOf(hostsName.replace(/^(register|on)(?=[A-Z])/, ""))
    .join("-")
    .replace(/ies$/, "y")
    .replace(/(?<=ss)es$|(?<!s)s$/, "");
  if (Object.hasOwn(SHORT_NAMES, kind)) return SHORT_NAMES[kind] ?? kind;
  return kind.includes("-") ? kind : `${kind}-registration`;
}
