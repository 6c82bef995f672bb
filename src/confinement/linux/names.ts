import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { writeSync } from "node:fs";
import { type AddressInfo, createServer, isIP, type Socket } from "node:net";
import { allows, hostIn } from "../../evidence/allowance.ts";
import type { Denial } from "../../evidence/denial.ts";
import { call, O_CLOEXEC } from "./libc.ts";
import type { Answer, Question } from "./question.ts";

const NO_SUCH_NAME = 3;

/**
 * The only name server that a confined process can reach. It answers for the allowed hosts alone, so it knows which
 * addresses are theirs, and which other hosts a program wanted.
 */
export class Names {
  readonly #hosts: string[];
  readonly #deny: (denial: Denial) => void;
  readonly #byAddress = new Map<string, Set<string>>();
  #port: Promise<number> | undefined;

  constructor(hosts: string[], deny: (denial: Denial) => void) {
    this.#hosts = hosts;
    this.#deny = deny;
  }

  /** Most runs look nothing up, so the server starts when it is first wanted. */
  port(): Promise<number> {
    return (this.#port ??= this.#listen());
  }

  isAllowed(address: string, port: number): boolean {
    return [address, ...(this.#byAddress.get(address) ?? [])].some((name) => allows(this.#hosts, name, port));
  }

  /** A program may have found an allowed host's address by itself, as in /etc/hosts. */
  async learnAllowed(): Promise<void> {
    const names = this.#hosts.map(hostIn).filter((name) => !isIP(name) && !name.startsWith("*"));
    await Promise.all(names.map((name) => this.#addressesOf(name)));
  }

  async #addressesOf(name: string): Promise<string[]> {
    const found = await lookup(name, { all: true }).catch(() => []);
    for (const { address } of found)
      this.#byAddress.set(address, (this.#byAddress.get(address) ?? new Set<string>()).add(name));
    return found.map(({ address }) => address);
  }

  async #listen(): Promise<number> {
    const server = createServer({ noDelay: true }, (client) => void this.#serve(client).catch(() => client.destroy()));
    await once(server.listen(0, "127.0.0.1"), "listening");
    return (server.address() as AddressInfo).port;
  }

  async #serve(client: Socket): Promise<void> {
    const { streamDecode, streamEncode, RECURSION_AVAILABLE } = (await import("dns-packet")).default;
    let unread = Buffer.alloc(0);
    for await (const chunk of client) {
      unread = Buffer.concat([unread, chunk as Buffer]);
      for (let query; (query = streamDecode(unread)); unread = unread.subarray(2 + unread.readUInt16BE())) {
        const { id, questions = [] } = query;
        const { name = "", type } = questions[0] ?? {};
        const isAllowed = allows(this.#hosts, name);
        if (!isAllowed && (type === "A" || type === "AAAA")) this.#deny({ act: "connect", target: name });
        const addresses = isAllowed ? await this.#addressesOf(name) : [];
        const answers = addresses
          .map((data) => ({ name, data, type: isIP(data) === 4 ? ("A" as const) : ("AAAA" as const) }))
          .filter((answer) => answer.type === type);
        const flags = RECURSION_AVAILABLE | (addresses.length > 0 ? 0 : NO_SUCH_NAME);
        client.write(streamEncode({ type: "response", id, flags, questions, answers }));
      }
    }
  }
}

/** UDP is closed, so resolvers must ask over TCP. This file tells those that read no `RES_OPTIONS`, such as Go's. */
export function giveResolverSettings(question: Question): Answer {
  const file = call("memfd_create", "resolv.conf", 1);
  writeSync(file, "nameserver 127.0.0.1\nsearch .\noptions use-vc\n", 0);
  const given = question.give(file, O_CLOEXEC);
  call("close", file);
  return given;
}
