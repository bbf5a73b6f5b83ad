import type { KindInfo, Obj } from '@flotilla/kube-client';
import type { Api } from '@flotilla/manifests';
import type { Controller } from '../authoring/controller.ts';
import type { Operator } from '../authoring/operator.ts';
import { checkFlags } from '../flags/flags.ts';
import { childFlags, decorationOf } from '../flags/settings.ts';

/** An operator with its flags applied. */
export interface Setup {
  readonly manager: string;
  readonly version: string;
  readonly apis: readonly Api[];
  readonly controllers: readonly Controller[];
  readonly decoration: ReturnType<typeof decorationOf>;
}

/** `given` is what `readFlags` returned. */
export function setUp(operator: Operator, given: Record<string, unknown>): Setup {
  return {
    manager: `flotilla-${operator.name}`,
    version: operator.version,
    apis: operator.apis,
    controllers: operator.controllers(checkFlags(operator.flags, given)),
    decoration: decorationOf(checkFlags(childFlags, given)),
  };
}

export function kindsOf({ apis, controllers }: Pick<Setup, 'apis' | 'controllers'>): KindInfo[] {
  return [...apis, ...controllers.flatMap(({ declaration }) => declaration.uses.map(({ kind }) => kind))];
}

export const isResource = ({ apis }: Setup, object: Obj): boolean => apis.some((api) => api.is(object));
