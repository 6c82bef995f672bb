import { isIP } from "node:net";

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1?|0\.0\.0\.0|::ffff:127(\.\d+){3})$/;

/** Whether a list of `host`, `host:port`, `*.domain` and `*` allows a host on a port; with no port, on any. */
export function allows(list: string[], host: string, port?: number): boolean {
  const wanted = canonical(host);
  return list.some((entry) => {
    const [allowed, entryPort] = partsOf(entry);
    const hostMatches = /^\*(\.|$)/.test(allowed) ? wanted.endsWith(allowed.slice(1)) : wanted === allowed;
    return hostMatches && (entryPort === undefined || port === undefined || Number(entryPort) === port);
  });
}

export function hostIn(entry: string): string {
  return partsOf(entry)[0];
}

export function isLoopback(host: string): boolean {
  return canonical(host) === "localhost";
}

function partsOf(entry: string): [host: string, port: string | undefined] {
  const [, name = entry, port] = isIP(entry) ? [] : (/^(.*):(\d+)$/.exec(entry) ?? []);
  return [canonical(name), port];
}

function canonical(host: string): string {
  const plain = host.toLowerCase().replaceAll(/^\[|\]$|\.$/g, "");
  return LOOPBACK.test(plain) ? "localhost" : plain;
}
