// Which objects are the mesh's, and which are other people's.
import type { Child, Context, Kind } from '@flotilla/runtime';
import { Ingress, PodDisruptionBudget, Service } from '@flotilla/runtime/kinds';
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
