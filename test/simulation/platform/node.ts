// Replaces all that is not deterministic in Node: time, randomness, key generation and the network. It cannot be
// undone, so it is only for a worker of its own.
import crypto from 'node:crypto';
import dns from 'node:dns/promises';
import http from 'node:http';
import https from 'node:https';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import { promisify } from 'node:util';
import { fakeRequest, type HttpHandler } from './http.ts';
import { cachedParsers, keyPairAt } from './keys.ts';
import type { Random } from './random.ts';
import type { Scheduler } from './scheduler.ts';

export interface Platform {
  readonly clock: Scheduler;
  readonly random: Random;
  readonly serveHttp: HttpHandler;
}

const KEY_GENERATION_MS = 40;

let platform: Platform | undefined;
let keysTaken = 0;

export function runOn(next: Platform): void {
  if (!platform) {
    replaceTime();
    replaceRandomness();
    const request = fakeRequest((exchange) => current().serveHttp(exchange));
    for (const module of [http, https]) Object.assign(module, { request });
    Object.assign(dns, { lookup: () => Promise.resolve([{ address: '203.0.113.1', family: 4 }]) });
    syncBuiltinESMExports();
  }
  platform = next;
  keysTaken = 0;
}

function current(): Platform {
  if (!platform) throw new Error('No simulation is running');
  return platform;
}

class Timeout {
  readonly cancel: () => void;

  constructor(run: () => void, milliseconds = 0) {
    this.cancel = current().clock.after(milliseconds, run);
  }

  unref(): this {
    return this;
  }
}

function replaceTime(): void {
  const now = (): number => current().clock.now();
  Date.now = now;
  performance.now = now;
  Object.assign(globalThis, {
    Date: new Proxy(Date, {
      construct: (RealDate, [time = now()]: (string | number)[]) => new RealDate(time),
    }),
    setTimeout: (run: () => void, milliseconds?: number) => new Timeout(run, milliseconds),
    setImmediate: (run: () => void) => new Timeout(run),
    clearTimeout: (timer?: Timeout) => timer?.cancel(),
  });
  AbortSignal.timeout = (milliseconds) => {
    const controller = new AbortController();
    current().clock.after(milliseconds, () => controller.abort(new DOMException('Timed out', 'TimeoutError')));
    return controller.signal;
  };
  const sleep = <T>(milliseconds: number, value?: T, options?: { signal?: AbortSignal }): Promise<T | undefined> =>
    new Promise((resolve, reject) => {
      current().clock.after(milliseconds, () => {
        if (options?.signal?.aborted) reject(new Error('Aborted'));
        else resolve(value);
      });
    });
  Object.assign(timers, { setTimeout: sleep, setImmediate: () => sleep(0) });
}

function replaceRandomness(): void {
  Math.random = () => current().random.next();
  const generate = async (): Promise<crypto.KeyPairKeyObjectResult> => {
    const pair = keyPairAt(keysTaken++);
    await current().clock.sleep(KEY_GENERATION_MS);
    return pair;
  };
  Object.assign(crypto, cachedParsers(), {
    randomBytes: (length: number) => current().random.bytes(length),
    randomInt: (limit: number) => current().random.below(limit),
    randomUUID: () => current().random.uuid(),
    generateKeyPair: Object.assign(() => undefined, { [promisify.custom]: generate }),
  });
}
