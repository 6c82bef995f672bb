import { type Debugger, type Runtime, Session } from "node:inspector";
import { type Frame, isHostOrNode, pathOf } from "./frames.ts";

// Only the engine's debugger sees an error that the plugin catches, and the code as it runs after any compiling.

/** The moment at which an error is thrown. */
export interface Throw {
  error: unknown;
  /** The files of the functions on the stack, innermost first. */
  files: string[];
  /** It is thrown inside a `catch` that has a variable. */
  isInCatch: boolean;
  valueOf(variable: string): unknown;
  /** Steps into the `catch` that gets it, unless a promise carries it there, and fills in its `fate`. */
  follow(fate: Fate): void;
}

export interface Fate {
  /** The file of the `catch` that got it last, where the debugger could step there, and that is not Node's or the host's. */
  catcher?: string;
  /** What its `catch` threw or returned. An async function returns its promise. */
  ending?: unknown;
}

const HANDOVER = "dispatch-probe.value";
const LINE_LENGTH = { before: 100, after: 60 };
const MAX_STEPS = 20;

const scriptIds = new Map<string, string>();
const files = new Map<string, string>();
let latestScript: { id: string; lines: string[] } | undefined;
let session: Session | undefined;
let listeners = 0;
let following: { fate: Fate; steps: number; depth?: number } | undefined;

/** Has `receive` told of each error that is thrown while `isWanted`, in the context that threw it. */
export function onException(isWanted: () => boolean, receive: (thrown: Throw) => void): void {
  // In its own thread, a session is answered at once, and the engine goes on when the listener returns.
  connected().on("Debugger.paused", ({ params: { reason, data, callFrames } }) => {
    const [top] = callFrames;
    if (!top) return;
    if (reason !== "exception" && reason !== "promiseRejection") return step(top, callFrames.length);
    const followed = following;
    following = undefined;
    if (!isWanted()) return;
    const error = valueBehind(data as Runtime.RemoteObject | undefined);
    if (followed?.depth === callFrames.length) followed.fate.ending = error;
    receive({
      error,
      files: callFrames.map(fileOf),
      isInCatch: isInCatch(top),
      valueOf: (expression) => valueIn(top, expression),
      follow(fate) {
        if (reason !== "exception") return;
        following = { fate, steps: 0 };
        connected().post("Debugger.stepOver");
      },
    });
  });
}

/** A `catch` with no variable has no scope to tell it by, so only its first statement is followed. */
function step(top: Debugger.CallFrame, depth: number): void {
  const followed = following;
  following = undefined;
  if (!followed) return;
  const { fate, steps } = followed;
  if (steps === 0) fate.catcher = fileOf(top) || undefined;
  if (top.returnValue) fate.ending = valueBehind(top.returnValue);
  else if (steps === 0 || (isInCatch(top) && steps < MAX_STEPS)) {
    following = { fate, steps: steps + 1, depth };
    connected().post("Debugger.stepOver");
  }
}

function isInCatch({ scopeChain }: Debugger.CallFrame): boolean {
  return scopeChain.some(({ type }) => type === "catch");
}

function fileOf({ location }: Debugger.CallFrame): string {
  return files.get(location.scriptId) ?? "";
}

function valueIn({ callFrameId }: Debugger.CallFrame, expression: string): unknown {
  let value: Runtime.RemoteObject | undefined;
  const request: Debugger.EvaluateOnCallFrameParameterType = {
    callFrameId,
    expression,
    silent: true,
    throwOnSideEffect: true,
  };
  connected().post("Debugger.evaluateOnCallFrame", request, (_error, answer) => (value = answer?.result));
  return valueBehind(value);
}

function valueBehind(remote: Runtime.RemoteObject | undefined): unknown {
  if (!remote?.objectId) return remote?.value;
  const functionDeclaration = `function () { globalThis[Symbol.for("${HANDOVER}")] = this; }`;
  connected().post("Runtime.callFunctionOn", { objectId: remote.objectId, functionDeclaration, silent: true });
  return Reflect.get(globalThis, Symbol.for(HANDOVER));
}

/** Each exception costs a pause, so they are listened to only until the returned function is called. */
export function listenToExceptions(): () => void {
  if (listeners++ === 0) connected().post("Debugger.setPauseOnExceptions", { state: "all" });
  return () => {
    if (--listeners === 0) connected().post("Debugger.setPauseOnExceptions", { state: "none" });
  };
}

/** The code on either side of a place. Empty for the host's code. */
export function codeAround(
  frame: Frame | undefined,
  linesAfter = 7,
  linesBefore = 4,
): { before: string; after: string } {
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
    before: [...lines.slice(Math.max(0, index - linesBefore), index), line.slice(0, column)]
      .join("\n")
      .slice(-linesBefore * LINE_LENGTH.before),
    after: [line.slice(column), ...lines.slice(index + 1, index + 1 + linesAfter)]
      .join("\n")
      .slice(0, linesAfter * LINE_LENGTH.after),
  };
}

function connected(): Session {
  if (session) return session;
  session = new Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { url, scriptId } }) => {
    const file = pathOf(url);
    if (isHostOrNode({ file, line: 0, column: 0 })) return;
    scriptIds.set(file, scriptId);
    files.set(scriptId, file);
  });
  session.post("Debugger.enable");
  return session;
}
