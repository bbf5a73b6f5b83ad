// AMQP clients that ask a router one thing each.
import { randomUUID } from 'node:crypto';
import rhea, { type Connection, type EventContext } from 'rhea';
import { eventually } from '../../harness/index.ts';

/** With neither, a client skips SASL. With a name alone, it uses ANONYMOUS. */
export interface Login {
  readonly username?: string;
  readonly password?: string;
}

export interface Client extends Login {
  readonly host: string;
  readonly port: number;
  readonly webSocket?: boolean;
  readonly tls?: { readonly servername: string; readonly ca: string | undefined };
}

const FAILURES = ['disconnected', 'connection_error', 'protocol_error', 'error'];
const ATTEMPT_MS = 5000;

/** `reconnect` is the pause in milliseconds before each new attempt. */
export function connect({ tls, webSocket, ...client }: Client, reconnect: number | false = false): Connection {
  const container = rhea.create_container();
  for (const event of FAILURES) container.on(event, () => undefined);
  const options = { ...client, reconnect };
  if (tls) return container.connect({ ...options, ...tls, transport: 'tls' });
  if (!webSocket) return container.connect(options);
  const { host, port } = client;
  const dial = rhea.websocket_connect(WebSocket)(`ws://${host}:${port}`, ['amqp'], {});
  return container.connect({ ...options, connection_details: () => ({ ...dial(), host, port }) });
}

/** Throws if the router gives no answer, since that is no refusal. */
export function isAdmitted(client: Client): Promise<boolean> {
  const connection = connect(client);
  return new Promise<boolean>((resolve, reject) => {
    setTimeout(() => reject(new Error(`No answer from ${client.host}:${client.port}`)), ATTEMPT_MS).unref();
    for (const event of FAILURES) connection.on(event, () => resolve(false));
    // A router may refuse by opening and closing at once, so only an answer about a link shows that the client is in.
    connection.open_receiver('probe').on('receiver_open', () => resolve(true));
    connection.on('receiver_error', () => undefined);
  }).finally(() => connection.close());
}

/** Retries as any client must, since a Service refuses connections for a moment after its pods are ready. */
export async function untilAdmitted(client: Client): Promise<void> {
  await eventually(() => isAdmitted(client), { intervalMs: 500 });
}

/** Whether a message from one client reaches the other within a few seconds. */
export function carries(from: Client, to: Client): Promise<boolean> {
  const address = randomUUID();
  const [sending, receiving] = [connect(from), connect(to)];
  return new Promise<boolean>((resolve) => {
    setTimeout(() => resolve(false), ATTEMPT_MS).unref();
    receiving.open_receiver(address).on('message', ({ message }: EventContext) => resolve(message?.body === address));
    const sender = sending.open_sender(address);
    sender.once('sendable', () => sender.send({ body: address }));
  }).finally(() => {
    sending.close();
    receiving.close();
  });
}

/** Routers are ready some seconds before they have linked up. */
export async function untilCarried(from: Client, to: Client): Promise<void> {
  await eventually(() => carries(from, to), { timeoutMs: 60_000 });
}

/** Waits until a message has gone from each of these routers to each other one. */
export async function untilLinked(hosts: readonly string[], client: Omit<Client, 'host'>): Promise<void> {
  for (const from of hosts) {
    for (const to of hosts) if (from !== to) await untilCarried({ ...client, host: from }, { ...client, host: to });
  }
}
