// When a resource's certificates expire. It is read from the Secrets, so it holds also while no operator renews them.
import { X509Certificate } from 'node:crypto';
import { isList, valueAt } from '@flotilla/json';
import type { KindInfo, Ref } from '@flotilla/kube-client';
import { Secret } from '@flotilla/kube-client/kinds';
import { controllerOf } from '@flotilla/owner-refs';
import { certificateExpiry, type Obj } from '@flotilla/runtime';
import { progress } from '../output/terminal.ts';
import { defaultSetupOf } from '../settings.ts';
import { HIDDEN, visible, type Cluster, type Found } from './cluster.ts';

const AT_ONCE = 16;

export interface Expiry {
  readonly secret: string;
  readonly expires: string;
}

/**
 * The first certificate to expire for each resource, by uid: of the Secrets that it owns, and those that its workloads
 * mount. `unknown` if the user may not read them. Only an operator that declares the expiry gauge has certificates.
 */
export async function expiriesOf(
  cluster: Cluster,
  resources: readonly Found[],
): Promise<Map<string | undefined, Expiry | 'unknown'>> {
  const expiries = new Map<string | undefined, Expiry | 'unknown'>();
  for (const [operator, group] of Map.groupBy(resources, (found) => found.operator)) {
    const declarations = defaultSetupOf(operator).controllers.map(({ declaration }) => declaration);
    const declaration = declarations.find(({ gauges = {} }) =>
      Object.keys(certificateExpiry.gauges).some((name) => name in gauges),
    );
    if (!declaration) continue;
    const secrets = await cluster.list({ kind: Secret, namespace: cluster.namespace, metadataOnly: true });
    if (secrets === HIDDEN) {
      for (const { resource } of group) expiries.set(resource.metadata.uid, 'unknown');
      continue;
    }
    const kinds = declaration.uses.filter(({ kind, access }) => access === 'own' && kind.apiVersion === 'apps/v1');
    const list = async ({ kind }: { kind: KindInfo }): Promise<Obj[]> =>
      visible(await cluster.list({ kind, namespace: cluster.namespace }));
    const workloads = (await Promise.all(kinds.map(list))).flat();
    const children = Map.groupBy([...secrets, ...workloads], (child) => controllerOf(child)?.uid);

    const queue = group.entries();
    const work = async (): Promise<void> => {
      for (const [index, { resource }] of queue) {
        progress(`Reading certificates: ${index} of ${group.length}`);
        const expiry = await firstExpiry(cluster, secretsOf(children.get(resource.metadata.uid) ?? []));
        if (expiry) expiries.set(resource.metadata.uid, expiry);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
  }
  return expiries;
}

function secretsOf(children: readonly Obj[]): Ref[] {
  const refs = children.flatMap((child) => {
    const volumes = valueAt(child, ['spec', 'template', 'spec', 'volumes']);
    const mounted = (isList(volumes) ? volumes : []).map((volume) => valueAt(volume, ['secret', 'secretName']));
    const names = Secret.is(child) ? [child.metadata.name] : mounted.filter((name) => typeof name === 'string');
    return names.map((name) => ({ kind: Secret, name, namespace: child.metadata.namespace }));
  });
  return [...new Map(refs.map((ref) => [`${ref.namespace ?? ''}/${ref.name}`, ref])).values()];
}

async function firstExpiry(cluster: Cluster, refs: readonly Ref[]): Promise<Expiry | 'unknown' | undefined> {
  const found: Expiry[] = [];
  for (const ref of refs) {
    const secret = await cluster.get(ref);
    if (secret === HIDDEN) return 'unknown';
    const expires = secret && expiryIn(secret);
    if (expires) found.push({ secret: ref.name, expires });
  }
  return found.sort((a, b) => a.expires.localeCompare(b.expires))[0];
}

/** Of a chain, its leaf counts. Of a bundle of CAs, the one that lasts longest: the others are on their way out. */
export function expiryIn(secret: Obj): string | undefined {
  const ends = Object.values((Secret.is(secret) ? secret.data : undefined) ?? {}).flatMap((value) => {
    const blocks = Buffer.from(value, 'base64')
      .toString()
      .match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
    const certificates = (blocks ?? []).flatMap(parseCertificate);
    const counted = certificates[0]?.ca ? certificates : certificates.slice(0, 1);
    return counted
      .map(({ validToDate }) => validToDate.toISOString())
      .sort()
      .slice(-1);
  });
  return ends.sort()[0];
}

function parseCertificate(pem: string): X509Certificate[] {
  try {
    return [new X509Certificate(pem)];
  } catch {
    return []; // The resource's own status tells of a broken one.
  }
}
