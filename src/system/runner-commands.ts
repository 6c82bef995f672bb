// A CI runner takes orders from a job's output. GitHub's obeys a line that starts with `::`, and `##[` anywhere; Azure's
// obeys `##vso[` and `##[`. Both search with .NET, which passes over characters that have no width.

const NO_WIDTH = String.raw`[\p{Default_Ignorable_Code_Point}\0-\x08\x0E-\x1F\x7F-\x9F]*`;
const spaced = (...pieces: string[]): string => NO_WIDTH + pieces.join(NO_WIDTH);
const AT_LINE_START = new RegExp(
  String.raw`:(?=${spaced(":")})(?<=^[\s\p{Cc}\p{Default_Ignorable_Code_Point}]*:)`,
  "gmu",
);
const ANYWHERE = new RegExp(`#(?=${spaced("#", "\\[")}|${spaced("#", "v", "s", "o", "\\[")})`, "gu");

/** The text with the first character of each such order spelled out. JSON keeps its value. */
export function withoutRunnerCommands(text: string): string {
  return text.replaceAll(AT_LINE_START, "\\u003a").replaceAll(ANYWHERE, "\\u0023");
}
