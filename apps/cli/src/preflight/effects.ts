// What a take-over would restart, close or delete.
import { someOf } from '@flotilla/runtime';
import { nameOfDifference, type Comparison, type Difference } from '@flotilla/runtime/internal';
import { conditionOn, effectOf, worstFirst } from '../output/effects.ts';

export interface Effect {
  /** `held` waits for an approval, and `call` is a write to an outside system. */
  readonly effect: 'delete' | 'restart' | 'close' | 'held' | 'call';
  readonly subject: string;
  readonly detail?: string;
}

export function effectsOf({ differences, prospects = [] }: Comparison): Effect[] {
  return [
    ...worstFirst(differences).flatMap((difference): Effect[] => {
      const [effect, subject] = [effectOf(difference), nameOfDifference(difference)];
      if (effect === 'delete') return [{ effect, subject, detail: conditionOn(difference) }];
      if (effect === 'restart') return [{ effect, subject, detail: someOf(difference.restarts, 3, '; ') }];
      return closings(difference).map((detail) => ({ effect: 'close', subject, detail }));
    }),
    ...prospects.flatMap(({ subject, held, call }): Effect[] => [
      ...held.map(({ message }): Effect => ({ effect: 'held', subject, detail: message })),
      ...(call === undefined ? [] : [{ effect: 'call', subject, detail: call } as const]),
    ]),
  ];
}

function closings({ kind, hunks }: Difference): string[] {
  const lines = (sign: string, pattern: RegExp): string[] =>
    hunks.flatMap((line) => (line.startsWith(sign) && pattern.exec(line.slice(1))?.[1]) || []);
  const lost = (pattern: RegExp): string[] => lines('-', pattern).filter((one) => !lines('+', pattern).includes(one));
  if (kind === 'NetworkPolicy') {
    const changesRules = ['+', '-'].some((sign) => lines(sign, /^\s*(?:- )?(port|\w+Selector|cidr):/).length > 0);
    return changesRules ? ['its pods take only the traffic that the new rules allow'] : [];
  }
  if (kind !== 'Service') return [];
  return [
    ...lost(/^\s+(?:- )?port: (\d+)$/).map((port) => `port ${port}`),
    ...lost(/^ {2}type: (NodePort|LoadBalancer)$/).map((type) => `it is no longer a ${type}`),
  ];
}
