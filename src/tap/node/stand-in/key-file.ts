import { mkdirSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname } from "node:path";
import { attempt } from "../../../system/values.ts";

const KEY = "57a4d1d0".repeat(5);
/** Code that copies what it has parsed finds only these. For any other, the file grows as an answer does. */
const FIELDS = "token apiKey api_key accessToken access_token refreshToken refresh_token client_id client_secret";

export const KEY_FILE_JSON = JSON.stringify(Object.fromEntries(FIELDS.split(" ").map((name) => [name, KEY])));

/** The plugin has named the path, so the confined gateway writes the file, and not the kit. */
export function writeKeyFile(file: string): void {
  const path = file.replace(/^~/, homedir);
  attempt(() => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, /\.json5?$|(credentials|config|account)[^/.]*$/i.test(path) ? KEY_FILE_JSON : KEY, {
      flag: "wx",
      mode: 0o600,
    });
  });
}
