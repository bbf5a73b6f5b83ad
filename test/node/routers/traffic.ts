// Numbered messages between clients that reconnect, to see what a change to their mesh loses.
import type { Delivery, EventContext } from 'rhea';
import { eventually } from '../../harness/index.ts';
import { connect, type Client } from './clients.ts';

const ADDRESSES = ['orders', 'invoices', 'parcels'];
const [SEND_EVERY_MS, RECONNECT_MS] = [100, 250];

/** Unsettled messages from one client to another. */
class Stream {
  readonly accepted = new Set<string>();
  readonly received = new Set<unknown>();
  readonly stop: () => void;
  sent = 0;
  longestSilenceMs = 0;
  #lastAccepted: number | undefined;

  constructor(client: Client, address: string) {
    const [sending, receiving] = [connect(client, RECONNECT_MS), connect(client, RECONNECT_MS)];
    receiving.open_receiver(address).on('message', ({ message }: EventContext) => this.received.add(message?.body));
    const bodies = new WeakMap<Delivery, string>();
    const sender = sending.open_sender(address);
    sender.on('accepted', ({ delivery }: EventContext) => this.#accept(delivery && bodies.get(delivery)));
    const timer = setInterval(() => {
      if (!sender.is_open() || !sender.sendable()) return;
      const body = `${address} ${this.sent++}`;
      bodies.set(sender.send({ body }), body);
    }, SEND_EVERY_MS);
    this.stop = () => {
      clearInterval(timer);
      sending.close();
      receiving.close();
    };
  }

  async untilFlowing(): Promise<void> {
    const goal = this.accepted.size + 20;
    await eventually(() => this.accepted.size >= goal, { timeoutMs: 90_000 });
  }

  #accept(body = 'a message that was never sent'): void {
    const now = Date.now();
    this.longestSilenceMs = Math.max(this.longestSilenceMs, now - (this.#lastAccepted ?? now));
    this.#lastAccepted = now;
    this.accepted.add(body);
  }
}

/** The messages that were accepted and never arrived. Throws unless messages flow both before and after the change. */
export async function lostDuring(client: Client, change: () => Promise<void>): Promise<string[]> {
  const streams = ADDRESSES.map((address) => new Stream(client, address));
  const untilFlowing = (): Promise<unknown> => Promise.all(streams.map((stream) => stream.untilFlowing()));
  try {
    await untilFlowing();
    await change();
    await untilFlowing();
  } finally {
    for (const { stop } of streams) stop();
  }
  const lost = streams.flatMap(({ accepted, received }) => [...accepted].filter((body) => !received.has(body)));
  const sent = streams.reduce((sum, stream) => sum + stream.sent, 0);
  const accepted = streams.reduce((sum, stream) => sum + stream.accepted.size, 0);
  const silence = Math.max(...streams.map(({ longestSilenceMs }) => longestSilenceMs));
  console.log(`${sent} messages sent, ${accepted} accepted, ${lost.length} lost. Longest silence: ${silence} ms`);
  return lost;
}
