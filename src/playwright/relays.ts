import { EventEmitter, once } from "node:events";

/** Hands a turn's message to the test that sends it itself, and that test's reply back. Either side may come first. */
export class Relays {
  readonly #messages = new Map<string, string>();
  readonly #events = new EventEmitter();

  async send(relay: string, message: string): Promise<string> {
    this.#messages.set(relay, message);
    this.#events.emit(`message ${relay}`);
    const [reply] = (await once(this.#events, `reply ${relay}`)) as [string];
    this.#messages.delete(relay);
    return reply;
  }

  async takeMessage(relay: string): Promise<string> {
    if (!this.#messages.has(relay)) await once(this.#events, `message ${relay}`);
    return this.#messages.get(relay) ?? "";
  }

  giveReply(relay: string, reply: string): void {
    this.#events.emit(`reply ${relay}`, reply);
  }

  hasOpenTurn(attempt: string): boolean {
    return [...this.#messages.keys()].some((relay) => relay.startsWith(attempt));
  }

  /** A test that ends with its turn open must not keep the others waiting. */
  abandon(attempt: string): void {
    for (const relay of this.#messages.keys()) if (relay.startsWith(attempt)) this.giveReply(relay, "");
  }
}
