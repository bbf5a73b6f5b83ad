// What a provisioner would delete from Contrail as it starts, though its spec does not ask for that.
import type { Context, Loss } from '@flotilla/runtime';
import { ConfigMap, type StatefulSet } from '@flotilla/runtime/kinds';
import type { ProvisionManager } from './api.ts';
import { outsideAddresses } from './config-api.ts';
import type { Containers } from './containers.ts';
import type { History } from './first-release.ts';
import { linkLocalServicesIn } from './global-vrouter.ts';
import { deletesOnlyItsOwn, provisionerOf, replacesLinkLocalServices, type Provisioner } from './image.ts';
import { feedName, FEEDS } from './names.ts';

export interface Start {
  readonly resource: ProvisionManager;
  readonly containers: Containers;
  readonly history: History;
  readonly stored: StatefulSet | undefined;
  /** Whether the pod template and the global vRouter settings are those of `stored`. */
  readonly isUnchanged: boolean;
}

/** Once a provisioner has started, only the losses that an edit would add: its pods have caused the others already. */
export function startLosses(start: Start, context: Context): Loss[] {
  const { resource, containers, history } = start;
  const wanted = provisionerOf(containers);
  const outside = outsideAddresses(resource);
  // Undefined if none is known to have run against this config API.
  const former = history.released && !isAnotherApi(resource, history) ? formerProvisioner(start) : undefined;
  const losses: Loss[] = [];

  const { linkLocalServices } = resource.spec.serviceConfiguration.globalVrouterConfiguration ?? {};
  const isUnset = linkLocalServices?.linkLocalServicesEntries === undefined;
  if (isUnset && replacesLinkLocalServices(wanted) && !(former && removesServicesAlready(start, former, context))) {
    losses.push({
      id: JSON.stringify(['link-local services', outside]),
      loses:
        "The provisioner would remove all of Contrail's link-local services, since the spec states none. " +
        'List them in globalVrouterConfiguration.linkLocalServices.linkLocalServicesEntries, or write [] there',
    });
  }
  if (outside.length > 0 && !deletesOnlyItsOwn(wanted) && (!former || deletesOnlyItsOwn(former))) {
    losses.push({
      id: JSON.stringify(['machines of others', outside, wanted]),
      loses:
        'The provisioner may delete the machines that others have registered with the outside config API, ' +
        'since its image is not known to be R21.3 or later, with containers as a list',
    });
  }
  return losses;
}

/** No addresses stand for the cluster's own Config. An API that keeps one of its addresses is the same. */
export function isAnotherApi(resource: ProvisionManager, { note }: History): boolean {
  const [before, now] = [note?.outsideApi, outsideAddresses(resource)];
  return before !== undefined && before.length + now.length > 0 && new Set(before).isDisjointFrom(new Set(now));
}

function formerProvisioner({ resource, stored, history }: Start): Provisioner | undefined {
  const { containers = [], volumes = [] } = stored?.spec?.template.spec ?? {};
  const image = containers.find(({ name }) => name === 'provisioner')?.image;
  const hasFile = volumes.some(({ configMap }) => configMap?.name === feedName(resource, FEEDS.globalVrouter));
  return image === undefined ? history.note?.provisioner : { image, form: hasFile ? 'list' : 'map' };
}

function removesServicesAlready(start: Start, former: Provisioner, context: Context): boolean {
  if (start.isUnchanged) return true;
  if (!replacesLinkLocalServices(former)) return false;
  if (former.form === 'map') return true;
  const file = context.getOwn(ConfigMap, feedName(start.resource, FEEDS.globalVrouter));
  return linkLocalServicesIn(file?.data?.[FEEDS.globalVrouter.key()]) === 0;
}
