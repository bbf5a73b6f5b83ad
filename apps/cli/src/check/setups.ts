import { hash } from '@flotilla/json';
import type { Setup } from '@flotilla/runtime/internal';
import { OPERATORS } from '../operators.ts';
import { isDeploymentOf, settingsOf, setupOf } from '../settings.ts';
import type { ReviewOptions } from './review.ts';

/** Throws at once if one of the values of `--set` is wrong. */
export function setups(overrides: readonly string[]): ReviewOptions['setupOf'] {
  const defaults = new Map(OPERATORS.map((operator) => [operator, settingsOf(operator, undefined, overrides)]));
  const known = new Map<string, Setup>();
  return (operator, object) => {
    const deployment = object && isDeploymentOf(operator, object) ? object : undefined;
    const settings = (!deployment && defaults.get(operator)) || settingsOf(operator, deployment, overrides);
    const key = hash([operator.name, settings.given]);
    const setup = known.get(key) ?? setupOf(settings);
    known.set(key, setup);
    return setup;
  };
}
