// Which objects are the mesh's, and which are other people's.
import type { Child, Context, Kind } from '@flotilla/runtime';
import { Ingress, PodDisruptionBudget, Secret, Service } from '@flotilla/runtime/kinds';
import { AlphaTLSRoute, HTTPRoute, Route, TLSRoute } from './kinds.ts';

const BESIDE_WORKLOAD: readonly Kind[] = [
  Service,
  Route,
  Ingress,
  HTTPRoute,
  TLSRoute,
  AlphaTLSRoute,
  PodDisruptionBudget,
];

/**
 * The children whose names someone else has taken. Only these hold back the workload: an Ingress that a webhook
 * refuses is no reason to run no routers.
 */
export function taken(children: readonly Child[], context: Context): Child[] {
  return children.filter((child) => {
    if (!('apply' in child)) return false;
    const kind = BESIDE_WORKLOAD.find((one) => one.is(child.apply));
    const stored = kind && context.peek(kind, child.apply.metadata.name);
    return stored !== undefined && !context.owns(stored);
  });
}

/** A Secret that we generated and no longer do, but that the spec still names, must not be pruned. */
export function stillInUse(secrets: readonly string[], planned: readonly Child[], context: Context): Child[] {
  const isPlanned = (name: string): boolean =>
    planned.some((child) => 'apply' in child && Secret.is(child.apply) && child.apply.metadata.name === name);
  return [...new Set(secrets)].flatMap((name) => {
    const secret = isPlanned(name) ? undefined : context.get(Secret, name);
    return secret && context.owns(secret) ? [{ keep: Secret, name }] : [];
  });
}
