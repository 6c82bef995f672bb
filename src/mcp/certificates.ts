// An authority that lives as long as the kit's process, and that only the servers which it starts are told to trust.
import { isIP } from "node:net";
import { join } from "node:path";
import { createSecureContext, type SecureContext } from "node:tls";
import { readText } from "../system/files.ts";
import { ownNewFolder } from "../system/ownership.ts";
import { runProcess } from "../system/processes.ts";

interface Authority {
  certificate: string;
  key: string;
}

let authority: Promise<Authority | undefined> | undefined;
const contexts = new Map<string, Promise<SecureContext | undefined>>();

/** Its files. There is none on a system with no OpenSSL. */
export function ownAuthority(): Promise<Authority | undefined> {
  const make = async (folder: string): Promise<Authority | undefined> => {
    const [certificate, key] = [join(folder, "authority.pem"), join(folder, "authority.key")];
    const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key];
    return (await certify("dispatch-probe", [...newKey, "-out", certificate])) === undefined
      ? undefined
      : { certificate, key };
  };
  return (authority ??= make(ownNewFolder().path));
}

export function certificateFor(host: string): Promise<SecureContext | undefined> {
  const make = async ({ certificate, key }: Authority): Promise<SecureContext | undefined> => {
    const extensions = [`subjectAltName=${isIP(host) ? "IP" : "DNS"}:${host}`, "basicConstraints=CA:FALSE"];
    const signing = ["-CA", certificate, "-CAkey", key, "-key", key];
    const cert = await certify("stand-in", [...signing, ...extensions.flatMap((each) => ["-addext", each])]);
    return cert ? createSecureContext({ cert, key: readText(key) }) : undefined;
  };
  const context =
    contexts.get(host) ?? ownAuthority().then((own) => (own && /^[\w.-]+$/.test(host) ? make(own) : undefined));
  contexts.set(host, context);
  return context;
}

async function certify(subject: string, args: string[]): Promise<string | undefined> {
  const command = { name: "OpenSSL", file: "openssl", args: ["req", "-x509", "-subj", `/CN=${subject}`, ...args] };
  const { code, output } = await runProcess(command);
  return code === 0 ? output.lines().join("\n") : undefined;
}
