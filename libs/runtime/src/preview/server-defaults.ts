import { isList, isRecord } from '@flotilla/json';

/** The server's defaults inside atomic values, such as a `fieldRef`. A local apply replaces those values whole. */
const DEFAULTS = new Map([
  ['apiVersion', 'v1'],
  ['divisor', '0'],
  ['protocol', 'TCP'],
  ['apiGroup', 'rbac.authorization.k8s.io'],
]);

/** `next`, with those defaults that `live` has. Without them, an unchanged pod template would look like a restart. */
export function withServerDefaults(next: object, live: unknown): Record<string, unknown> {
  const old = isRecord(live) ? live : {};
  const defaults = [...DEFAULTS].filter(([key, value]) => old[key] === value && !(key in next));
  const fields = Object.entries(next).map(([key, inner]): [string, unknown] => [key, merged(inner, old[key])]);
  return Object.fromEntries([...defaults, ...fields]);
}

function merged(next: unknown, live: unknown): unknown {
  if (isRecord(next)) return withServerDefaults(next, live);
  if (!isList(next) || !isList(live)) return next;
  const nameOf = (item: unknown): unknown => (isRecord(item) ? item.name : undefined);
  return next.map((item, index) =>
    merged(item, nameOf(item) === undefined ? live[index] : live.find((other) => nameOf(other) === nameOf(item))),
  );
}
