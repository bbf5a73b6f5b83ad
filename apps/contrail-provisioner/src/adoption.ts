// What is taken over from Juniper's contrail-operator.
import { isControlledBy, type Applied, type Child, type Obj } from '@flotilla/runtime';
import { ConfigMap } from '@flotilla/runtime/kinds';
import { certificatesName, feedName, FEEDS, prefix, statefulSetName } from './names.ts';

/** The ConfigMap that holds the Keystone password in the clear. It goes once our pod template has replaced its mount. */
export function leftovers(resource: Obj, workload: Applied): Child[] {
  if (workload.heldBy?.length) return [];
  return [{ remove: ConfigMap, name: `${prefix(resource)}-configmap-keystoneauth`, after: [workload] }];
}

/** The password's ConfigMap is not among them, or it could be pruned while a StatefulSet still mounts it. */
export function isOriginalChild(object: Obj, resource?: Obj): boolean {
  if (!resource || !isControlledBy(object, resource)) return false;
  const feeds = Object.values(FEEDS).map((feed) => feedName(resource, feed));
  return [statefulSetName(resource), certificatesName(resource), ...feeds].includes(object.metadata.name);
}
