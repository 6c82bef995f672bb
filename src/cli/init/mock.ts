import type { HttpAnswer } from "../../evidence/call.ts";
import { STAND_IN_HOST } from "../../evidence/stand-in.ts";
import { groupBy } from "../../system/group-by.ts";
import { isObject, jsonIn, unique } from "../../system/values.ts";
import { comment, indented, literal } from "./code.ts";
import { MOCK_ID, type SeenRequest } from "./requests.ts";

/** Requests that the mock cannot tell apart, or need not. */
export interface MockRoute {
  route: string;
  /** What tells them from the others on the route. */
  words: string[];
  requests: SeenRequest[];
}

/** In the order in which the mock must try them: the most particular first. */
export function mockRoutes(requests: SeenRequest[]): MockRoute[] {
  const wildcards = (route: string): number => route.split("*").length;
  return groupBy(requests, ({ route }) => route)
    .flatMap((sharing) => {
      const route = sharing[0].route;
      const hosts = unique(sharing.map(({ host }) => host));
      const wordsOf = ({ host, words }: SeenRequest): string[] => [
        ...(hosts.length > 1 && host !== STAND_IN_HOST ? (host.match(/[\w-]+/g) ?? []) : []),
        ...words,
      ];
      const isAnsweredAlike = sharing.every((one) => sharing.every((other) => goTogether(one.answer, other.answer)));
      const kinds = isAnsweredAlike ? [sharing] : groupBy(sharing, (request) => wordsOf(request).toSorted().join());
      const all = kinds.map(([request]) => wordsOf(request));
      return kinds
        .map((kind, index) => ({ route, requests: kind, own: all[index] ?? [] }))
        .sort((a, b) => b.own.length - a.own.length)
        .map(({ own, ...rest }) => ({ ...rest, words: tellingWords(own, all) }));
    })
    .sort((a, b) => wildcards(a.route) - wildcards(b.route));
}

export function mockFile(name: string, routes: MockRoute[]): string {
  return `import { readdirSync } from "node:fs";
import { isFor, startMock } from "dispatch-probe/mocks";

// Each answer has only what the tools read of it, with made-up values. Put in what the real service says.
// A request that gets no answer fails its probe.
${apiOf(routes)}
// \`init --update\` puts the routes of new tools into files beside this one.
const files = readdirSync(new URL(".", import.meta.url)).filter((file) => /^mock-\\d+\\.mjs$/.test(file));
const all = [api, ...(await Promise.all(files.map(async (file) => (await import(\`./\${file}\`)).api)))];

await startMock({ name: ${literal(name)}, api: (request) => all.reduce((answer, each) => answer ?? each(request), undefined) });
`;
}

export function furtherMockFile(routes: MockRoute[]): string {
  return `import { isFor } from "dispatch-probe/mocks";\n\nexport ${apiOf(routes)}`;
}

function apiOf(routes: MockRoute[]): string {
  return `function api(request) {\n${indented(routes.map(branchOf).join("\n"))}}\n`;
}

function branchOf({ route, words, requests }: MockRoute): string {
  const tools = unique(requests.flatMap(({ tool }) => tool ?? []));
  const users = tools.length > 3 ? `${tools.slice(0, 3).join(", ")} and others` : tools.join(", ");
  const condition = `isFor(request, ${[route, ...words].map((text) => literal(text)).join(", ")})`;
  return `${users && `${comment(users)}\n`}if (${condition}) {\n${indented(`return ${responseOf(requests)};`)}\n}\n`;
}

function responseOf(requests: SeenRequest[]): string {
  const { status, contentType, body } = (requests.at(-1) as SeenRequest).answer;
  if (!contentType.includes("json") || jsonIn(body) === undefined)
    return `new Response(${literal(body || null)}, ${literal({ status, headers: { "content-type": contentType } })})`;
  const json = requests.map(({ answer }) => jsonIn(answer.body)).reduce(joined);
  // A JSON-RPC client drops an answer that does not have the number of its request.
  const isRpc = requests.some(({ words }) => words.includes("jsonrpc"));
  const data = literal(json, (_, path) => (isRpc && path.join() === "id" ? "JSON.parse(request.body).id" : undefined));
  return `Response.json(${data}${status === 200 ? "" : `, { status: ${literal(status)} }`})`;
}

/** Whether one answer can serve both, with no tool finding another value than it needs. */
function goTogether(one: HttpAnswer, other: HttpAnswer): boolean {
  const agree = (a: unknown, b: unknown): boolean => {
    if (isArbitrary(a) || isArbitrary(b)) return true;
    if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
    return (
      Array.isArray(a) === Array.isArray(b) &&
      Object.entries(a).every(([key, value]) => agree(value, Reflect.get(b, key)))
    );
  };
  return (
    one.status === other.status && one.contentType === other.contentType && agree(jsonIn(one.body), jsonIn(other.body))
  );
}

/** No tool has looked at it. */
function isArbitrary(value: unknown): boolean {
  return value === undefined || (isObject(value) && Object.keys(value).join() === "id" && value.id === MOCK_ID);
}

/** All that either has. Of two plain values the later counts, as the last page of a list does. */
function joined(earlier: unknown, later: unknown): unknown {
  if (isArbitrary(later) && earlier !== undefined && !isObject(earlier)) return earlier;
  if (Array.isArray(earlier) && Array.isArray(later))
    return Array.from({ length: Math.max(earlier.length, later.length) }, (_, at) => joined(earlier[at], later[at]));
  if (isObject(earlier) && isObject(later)) {
    const [before, after] = [new Map(Object.entries(earlier)), new Map(Object.entries(later))];
    return Object.fromEntries([...before, ...after].map(([name]) => [name, joined(before.get(name), after.get(name))]));
  }
  return later === undefined || (typeof earlier === "object" && earlier !== null && typeof later !== "object")
    ? earlier
    : later;
}

/** Few of `own` that no other list has all of, as far as there are any. */
function tellingWords(own: string[], all: string[][]): string[] {
  const chosen: string[] = [];
  for (let rivals = all.filter((words) => own.some((word) => !words.includes(word))); rivals.length > 0;) {
    const sharing = (word: string): string[][] => rivals.filter((words) => words.includes(word));
    const rarest = own.reduce((best, word) => (sharing(word).length < sharing(best).length ? word : best));
    chosen.push(rarest);
    rivals = sharing(rarest);
  }
  return chosen;
}
