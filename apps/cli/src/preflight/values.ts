// The chart values that a take-over needs.
import type { Obj } from '@flotilla/kube-client';
import type { ChartValue } from '@flotilla/runtime';
import { checkFlags } from '@flotilla/runtime/internal';
import { unknownNotes, type Settings } from '../settings.ts';
import { quoted } from './shell.ts';
import type { Finding, Survey } from './survey.ts';

export function valuesFor(
  { original }: Survey,
  { operator, given }: Settings,
  { resources, foreignCrds }: { resources: readonly Obj[]; foreignCrds: readonly Obj[] },
): ChartValue[] {
  const why = `the CRDs of ${original.name} stay, and under Argo CD the chart cannot see them`;
  return [
    ...(original.keepsCrds && foreignCrds.length > 0 ? [{ name: 'crds.enabled', value: false, why }] : []),
    ...((resources.length > 0 && original.values?.(checkFlags(operator.flags, given), resources)) || []),
  ];
}

/** The value of `--set` that gives the operator's flag this value. Undefined if it has it, or if there is no such flag. */
export function overrideFor({ flag, value }: ChartValue, { operator, given }: Settings): string | undefined {
  if (flag === undefined) return undefined;
  const key = flag.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
  const current = new Map(Object.entries(checkFlags(operator.flags, given))).get(key);
  return String(current) === String(value) ? undefined : `${operator.name}.${flag}=${String(value)}`;
}

export function helmArgument({ name, value }: ChartValue): string {
  return `--set ${quoted(`${name}=${typeof value === 'object' ? `{${value.join()}}` : String(value)}`)}`;
}

/** Our bundles give each flag a variable of its name. */
export function subscriptionVariable({ flag = '', value }: ChartValue): string {
  return `${flag.toUpperCase().replaceAll('-', '_')}=${String(value)}`;
}

/** The flags of an installed operator that cannot be read. The command takes each from a variable of its name. */
export function unknownFlags(settings: Settings, again: string): Finding[] {
  const names = [...settings.unknown.keys()];
  const variableOf = (name: string): string | undefined =>
    /^--([a-z-]+)$/.exec(name)?.[1]?.toUpperCase().replaceAll('-', '_');
  const sets = names.flatMap((name) => {
    const variable = variableOf(name);
    return variable ? `--set "${settings.operator.name}.${name.slice(2)}=\${${variable}?}"` : [];
  });
  return unknownNotes(settings).map((note, index) => {
    const subject = names[index] ?? '';
    const variable = variableOf(subject);
    const message = variable ? `${note} Set ${variable} to its value` : note;
    return { check: 'unknown', subject, message, commands: [[again, ...sets].join(' ')] };
  });
}
