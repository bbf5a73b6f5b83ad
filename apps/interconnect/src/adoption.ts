// Which objects were qdr-operator's.
import { isControlledBy, isManagedBy, type Obj } from '@flotilla/runtime';
import { ConfigMap, Ingress, Secret } from '@flotilla/runtime/kinds';
import { Route } from './kinds.ts';

export const ORIGINAL = 'qdr-operator';

/** Other operators hang objects of their own from an Interconnect, so an owner reference alone is no proof. */
export const qdrOperator = {
  managers: [ORIGINAL],
  claims: (object: Obj, resource?: Obj): boolean =>
    resource !== undefined &&
    isControlledBy(object, resource) &&
    (isManagedBy(object, ORIGINAL) || looksOriginal(object, resource.metadata.name)),
};

/** For objects whose field managers are lost, as they are in an old cluster or after a restore. */
function looksOriginal(object: Obj, mesh: string): boolean {
  const { name, labels = {} } = object.metadata;
  if (labels.application !== mesh || labels.interconnect_cr !== mesh) return false;
  if (object.kind === Secret.kind) return name === `${mesh}-users`;
  if (object.kind === ConfigMap.kind) return name === `${mesh}-sasl-config`;
  return [Route.kind, Ingress.kind].includes(object.kind) && name.startsWith(`${mesh}-`);
}
