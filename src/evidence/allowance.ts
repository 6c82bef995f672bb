import { isIP } from "node:net";

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1|::ffff:127(\.\d+){3})$/;

/** Whether a list of `host`, `host:port` and `*.domain` allows a host on a port; with no port, on any. */
export function allows(list: string[], host: string, port?: number): boolean {
  const wanted = canonical(host);
  return list.some((entry) => {
    const [, name = entry, entryPort] = isIP(entry) ? [] : (/^(.*):(\d+)$/.exec(entry) ?? []);
    const allowed = canonical(name);
    const hostMatches = allowed.startsWith("*.") ? wanted.endsWith(allowed.slice(1)) : wanted === allowed;
    return hostMatches && (entryPort === undefined || port === undefined || Number(entryPort) === port);
  });
}

function canonical(host: string): string {
  const plain = host.toLowerCase().replaceAll(/^\[|\]$|\.$/g, "");
  return LOOPBACK.test(plain) ? "localhost" : plain;
}
