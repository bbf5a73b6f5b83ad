import { hostname } from 'node:os';
import { EventRecorder } from '@flotilla/events';
import type { Client } from '@flotilla/kube-client';
import { controllerMetrics, sampledGauge, watchMetrics } from '@flotilla/metrics';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Controller } from '../authoring/controller.ts';
import { digest } from '../authoring/digest.ts';
import { systemClock } from '@flotilla/clock';
import { Observations } from './observations.ts';
import { Runner } from './runner.ts';
import { sharedOwners, type Services } from './services.ts';
import { Priority } from './work-queue.ts';
import { World } from './world.ts';
import { decorationOf, type Settings } from '../cli/settings.ts';

export interface EngineOptions {
  readonly manager: string;
  readonly controllers: readonly Controller[];
  readonly client: Client;
  readonly settings: Settings;
  readonly registry: Registry;
  readonly log: Logger;
  readonly fence: () => void;
}

/** An operator's controllers, wired to one cache. The cache runs on a standby too, so that it can take over at once. */
export class Engine {
  readonly world: World;
  readonly #runners = new Map<Controller, Runner>();
  readonly #events: EventRecorder;
  readonly #stop = new AbortController();

  constructor({ manager, controllers, client, settings, registry, log, fence }: EngineOptions) {
    this.world = new World({
      client,
      manager,
      controllers,
      reach: { namespaces: settings.watchNamespaces, selector: settings.watchLabelSelector },
      onResourceChange: (controller, key, change) => this.#runners.get(controller)?.add(key, Priority[change]),
      onError: (kind, error) => {
        countWatchError(kind);
        log.warn({ kind }, `Cannot watch ${kind}: ${error.message}`);
      },
    });
    const { cache } = this.world;
    const countWatchError = watchMetrics(
      registry,
      cache.watches.declared.map(({ kind }) => kind.kind),
      () =>
        cache.watches.stores.map(({ scope, lastSeen, size }) => ({
          objects: size,
          kind: scope.kind.kind,
          seconds: (performance.now() - lastSeen) / 1000,
        })),
    );
    this.#events = new EventRecorder({
      client,
      controller: `flotilla.io/${manager}`,
      instance: hostname(),
      onError: (error) => {
        log.debug(`An event was dropped: ${error.message}`);
      },
    });
    const services: Services = {
      client,
      cache,
      manager,
      fence,
      digest,
      clock: systemClock,
      observations: new Observations(systemClock, this.#stop.signal),
      decoration: decorationOf(settings),
      shared: sharedOwners(controllers),
      notify: (resource, notice) => {
        this.#events.record(resource, notice);
      },
    };
    const measure = controllerMetrics(registry);
    for (const controller of controllers) {
      const runner = new Runner({
        controller,
        services,
        world: this.world,
        workers: controller.api ? settings.concurrent : 1,
        log,
        measure,
      });
      this.#runners.set(controller, runner);
      for (const [name, gauge] of Object.entries(controller.declaration.gauges ?? {})) {
        sampledGauge(registry, { name, ...gauge }, () => runner.samples().filter((sample) => sample.name === name));
      }
    }
  }

  reconcile(): void {
    for (const runner of this.#runners.values()) runner.start();
  }

  /** Lets the reconciles under way finish, and their events go out. */
  async drain(): Promise<void> {
    await Promise.all(Array.from(this.#runners.values(), (runner) => runner.drain()));
    await this.#events.flush();
  }

  stop(): void {
    this.#stop.abort();
    this.world.cache.watches.stop();
  }
}
