import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { setTimeout as pause } from "node:timers/promises";
import { WebSocket } from "ws";
import type { GatewayConfig } from "./config.ts";

interface Frame {
  id?: string;
  event?: string;
  payload?: unknown;
  error?: { message: string; retryAfterMs?: number };
}

/** The app's one connection to its gateway. It emits each of the gateway's events under that event's name. */
export class Gateway extends EventEmitter {
  /** How many changes the gateway has yet to apply. */
  pendingPushes = 0;
  /** Why it refused the last one. */
  pushError: string | undefined;
  readonly #socket: WebSocket;
  #pushes = Promise.resolve();

  static async connect(port: number, token: string): Promise<Gateway> {
    const gateway = new Gateway(new WebSocket(`ws://127.0.0.1:${port}`));
    await once(gateway, "connect.challenge");
    await gateway.request("connect", {
      minProtocol: 4,
      maxProtocol: 4,
      client: { id: "gateway-client", mode: "backend", version: "1.0.0", platform: process.platform },
      role: "operator",
      scopes: ["operator.admin"],
      caps: ["approvals"],
      auth: { token },
    });
    return gateway;
  }

  constructor(socket: WebSocket) {
    super();
    this.#socket = socket.on("message", (data: Buffer) => {
      const frame = JSON.parse(data.toString()) as Frame;
      if (frame.event) this.emit(frame.event, frame.payload);
      else this.emit(`answer ${frame.id}`, frame);
    });
  }

  get isConnected(): boolean {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  async request<Answer>(method: string, params: object): Promise<Answer> {
    const id = randomUUID();
    this.#socket.send(JSON.stringify({ type: "req", id, method, params }));
    const [{ payload, error }] = (await once(this, `answer ${id}`)) as [Frame];
    if (!error) return payload as Answer;
    if (error.retryAfterMs === undefined) throw new Error(`${method}: ${error.message}`);
    // The gateway limits how often its config may change.
    await pause(error.retryAfterMs);
    return this.request(method, params);
  }

  /** Returns at once. Of several changes that wait, only the last is sent. */
  push(config: GatewayConfig): void {
    this.pendingPushes++;
    this.#pushes = this.#pushes
      .then(async () => {
        if (this.pendingPushes > 1) return;
        // The gateway lets no config drop an agent.
        const { agents } = await this.request<{ agents: { id: string }[] }>("agents.list", {});
        for (const { id } of agents.filter((agent) => !(agent.id in config.agents.entries)))
          await this.request("agents.delete", { agentId: id, deleteFiles: false });
        const { hash } = await this.request<{ hash: string }>("config.get", {});
        await this.request("config.apply", { raw: JSON.stringify(config), baseHash: hash });
        this.pushError = undefined;
      })
      .catch((error: Error) => void (this.pushError = error.message))
      .finally(() => this.pendingPushes--);
  }
}
