import { keyOf } from '@flotilla/informers';
import type { Obj } from '@flotilla/kube-client';
import type { Controller, Planned } from '../authoring/controller.ts';
import { digest } from '../authoring/digest.ts';
import { systemClock } from '@flotilla/clock';
import type { Decoration } from '../loop/decoration.ts';
import { Memory } from '../loop/memory.ts';
import { Observations } from '../loop/observations.ts';
import { Reconcile } from '../loop/reconcile.ts';
import type { Reach } from '../loop/scopes.ts';
import { sharedOwners, type Services } from '../loop/services.ts';
import { StaleView } from '../loop/stale-view.ts';
import type { Turn } from '../loop/work-queue.ts';
import { World } from '../loop/world.ts';
import type { Context, Notice, Problem } from '../authoring/plan.ts';
import { nameOf, type Digests } from './display.ts';
import type { Overlay } from './overlay.ts';

/** Resources that keep waking each other for longer than this would do so in a cluster too. */
const MAX_ROUNDS = 20;
const ALONE: Turn = { queuedMs: 0, caughtUp: () => undefined, aside: (work) => work };

export interface Simulation {
  readonly overlay: Overlay;
  readonly manager: string;
  readonly controllers: readonly Controller[];
  readonly decoration: Decoration;
  readonly reach: Reach;
  /** Which resources to reconcile. The others can still be read. */
  includes(resource: Obj): boolean;
  /** Called after each reconcile. It may throw, to end the simulation. */
  checkpoint?(): void;
  /** Replaces some of a plan's reads. */
  readonly reads?: Partial<Context>;
}

/** How one resource, or a shared controller, would fare. */
export interface Forecast {
  readonly name: string;
  readonly resource: Obj | undefined;
  problems: readonly Problem[];
  readonly notices: Set<string>;
  /** The first call to an outside system. It is not made, so what would follow from it is not known. */
  call?: string;
  /** Why the forecast is incomplete, if it is. */
  failure?: string;
}

/** Runs the real loop against an overlay until nothing changes. Returns the forecasts, and the digests to mask. */
export async function simulate(simulation: Simulation): Promise<{ forecasts: Forecast[]; digests: Digests }> {
  const { overlay: client, manager, controllers, decoration, reach } = simulation;
  const stop = new AbortController();
  const digests = new Map<string, string[]>();
  const errors: Error[] = [];
  const world = new World({
    client,
    manager,
    controllers,
    reach,
    onResourceChange: () => undefined,
    onError: (what, error) => errors.push(new Error(`Cannot read ${what}: ${error.message}`)),
  });
  const services: Services = {
    client,
    manager,
    decoration,
    cache: world.cache,
    clock: systemClock,
    observations: new Observations(systemClock, stop.signal),
    shared: sharedOwners(controllers),
    digest(objects) {
      const value = digest(objects);
      digests.set(
        value,
        objects.flatMap((object) => (object ? nameOf(object) : [])),
      );
      return value;
    },
    fence: () => undefined,
    notify: () => undefined,
  };
  try {
    await world.start();
    if (errors[0]) throw errors[0];
    return { forecasts: await settle(simulation, world, services), digests };
  } catch (error) {
    throw error instanceof StaleView ? new Error('A resource changed while it was being read; try again') : error;
  } finally {
    stop.abort();
    world.cache.watches.stop();
  }
}

async function settle(simulation: Simulation, world: World, services: Services): Promise<Forecast[]> {
  const due = new Set<() => Promise<void>>();
  const forecasts = simulation.controllers.flatMap((controller) => {
    const { api } = controller;
    const resources = api
      ? world
          .keysOf(api)
          .sort()
          .flatMap((key) => world.resource(api, key) ?? [])
      : [];
    return (api ? resources.filter((resource) => simulation.includes(resource)) : [undefined]).map((resource) => {
      const forecast: Forecast = { name: controller.name, resource, problems: [], notices: new Set() };
      const read = (): Obj | undefined => api && resource && world.resource(api, keyOf(resource.metadata));
      const memory: Memory = new Memory(() => due.add(reconcile));
      const reconcile = async (): Promise<void> => {
        const turn = { ...ALONE, caughtUp: () => due.delete(reconcile) };
        const result = await new Reconcile(
          services,
          withoutCalls(controller, forecast, simulation.reads),
          memory,
          read,
          turn,
        ).run();
        forecast.failure = result?.error?.message ?? forecast.failure;
        forecast.problems = result?.problems ?? [];
      };
      due.add(reconcile);
      return forecast;
    });
  });
  for (let round = 0; due.size > 0; round += 1) {
    if (round === MAX_ROUNDS) throw new Error('The resources keep changing one another');
    for (const reconcile of [...due]) {
      await reconcile();
      simulation.checkpoint?.();
    }
  }
  return forecasts;
}

function withoutCalls(controller: Controller, forecast: Forecast, reads: Partial<Context> = {}): Controller {
  const isWarning = ({ type }: Notice): boolean => type === 'Warning';
  return {
    ...controller,
    plan(resource, context): Planned {
      forecast.failure = undefined;
      const observe: Context['observe'] = (source, part) => {
        const seen = context.observe(source, part);
        // The plan's problem has the cause, in words that are known to hold no secret.
        if ('error' in seen) forecast.failure = 'An outside system could not be read';
        return seen;
      };
      const { call, ...planned } = controller.plan(resource, { ...context, observe, ...reads });
      forecast.call = call?.name;
      for (const { message } of planned.events?.filter(isWarning) ?? []) forecast.notices.add(message);
      // Left pending, the call holds a finalizer in place.
      const pending: Problem[] = call ? [{ state: 'reconciling', reason: 'Progressing', message: call.name }] : [];
      return { ...planned, problems: [...(planned.problems ?? []), ...pending] };
    },
  };
}
