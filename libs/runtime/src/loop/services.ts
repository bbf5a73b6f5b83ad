import type { Cache } from '@flotilla/informers';
import type { Client, Obj } from '@flotilla/kube-client';
import { Owner } from '@flotilla/owner-refs';
import type { Controller } from '../authoring/controller.ts';
import type { Context, Notice } from '../authoring/plan.ts';
import type { Clock } from '@flotilla/clock';
import type { Decoration } from './decoration.ts';
import type { Observations } from './observations.ts';

/** What all of an operator's reconciles share. */
export interface Services {
  readonly client: Client;
  readonly cache: Cache;
  readonly observations: Observations;
  readonly clock: Clock;
  /** The field manager. */
  readonly manager: string;
  readonly decoration: Decoration;
  /** The owners that the shared controllers are. */
  readonly shared: readonly Owner[];
  readonly digest: Context['digest'];
  /** Throws if this process may no longer write. */
  readonly fence: () => void;
  notify(resource: Obj, notice: Notice): void;
}

export function sharedOwners(controllers: readonly Controller[]): Owner[] {
  return controllers.filter(({ api }) => !api).map(({ name, declaration }) => new Owner(name, declaration));
}
