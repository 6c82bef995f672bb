import { Session } from "node:inspector";
import { type Frame, isHostOrNode, pathOf } from "./frames.ts";

// Only the engine's debugger sees an error that the plugin catches, and the code as it runs after any compiling.

const RECEIVER = "dispatch-probe.exception";
const CONTEXT_LENGTH = 400;
const LINE_LENGTH = 60;

const scriptIds = new Map<string, string>();
let latestScript: { id: string; lines: string[] } | undefined;
let session: Session | undefined;
let listeners = 0;

/** Has `receive` told of each error that passes `isWanted` by its class and stack, in the context that threw it. */
export function onException(isWanted: (summary: string) => boolean, receive: (error: unknown) => void): void {
  Reflect.set(globalThis, Symbol.for(RECEIVER), receive);
  // In its own thread, a session is answered at once, and the engine goes on when the listener returns.
  connected().on("Debugger.paused", ({ params }) => {
    const { objectId, description = "" } = (params.data ?? {}) as { objectId?: string; description?: string };
    if (!objectId || !isWanted(description)) return;
    const functionDeclaration = `function () { globalThis[Symbol.for("${RECEIVER}")](this); }`;
    connected().post("Runtime.callFunctionOn", { objectId, functionDeclaration, silent: true });
  });
}

/** Each exception costs a pause, so they are listened to only until the returned function is called. */
export function listenToExceptions(): () => void {
  if (listeners++ === 0) connected().post("Debugger.setPauseOnExceptions", { state: "all" });
  return () => {
    if (--listeners === 0) connected().post("Debugger.setPauseOnExceptions", { state: "none" });
  };
}

/** The code on either side of a place. Empty for the host's code. */
export function codeAround(frame: Frame | undefined, linesAfter = 7): { before: string; after: string } {
  connected();
  const id = frame && scriptIds.get(frame.file);
  if (!id) return { before: "", after: "" };
  if (latestScript?.id !== id) {
    connected().post("Debugger.getScriptSource", { scriptId: id }, (_error, answer) => {
      latestScript = { id, lines: answer?.scriptSource.split(/\r\n|[\n\r\u2028\u2029]/) ?? [] };
    });
  }
  const lines = latestScript?.lines ?? [];
  const [index, column] = [frame.line - 1, frame.column - 1];
  const line = lines[index] ?? "";
  return {
    before: [...lines.slice(Math.max(0, index - 4), index), line.slice(0, column)].join("\n").slice(-CONTEXT_LENGTH),
    after: [line.slice(column), ...lines.slice(index + 1, index + 1 + linesAfter)]
      .join("\n")
      .slice(0, linesAfter * LINE_LENGTH),
  };
}

function connected(): Session {
  if (session) return session;
  session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { url, scriptId } }) => {
    const file = pathOf(url);
    if (!isHostOrNode({ file, line: 0, column: 0 })) scriptIds.set(file, scriptId);
  });
  session.post("Debugger.enable");
  return session;
}
