// Which certificates a mesh needs, whoever issues them. Each is named after its Secret.
import { isIP } from 'node:net';
import { hash, type Child, type Obj } from '@flotilla/runtime';
import type { Entrance } from './exposure.ts';
import { headlessName } from './discovery.ts';
import { meshListener, type Listener, type Mesh, type Profile } from './mesh.ts';
import { peersOf } from './peers.ts';

export interface WantedCa {
  readonly name: string;
  readonly commonName: string;
}

export interface WantedLeaf extends WantedCa {
  readonly dnsNames: readonly string[];
  readonly ipAddresses: readonly string[];
  readonly usages: readonly (typeof USAGES)[number][];
  /** Those of its names that older versions of the operator left out. */
  readonly newer: readonly string[];
  /** While a load balancer has no address, a certificate keeps the names that it has. */
  readonly isPartial: boolean;
  /** The Secret of the CA that signs it. */
  readonly signer: string;
  /** Whether that is its profile's own CA, rather than the CA of all server certificates. */
  readonly isMutual: boolean;
  /** The Routes and Ingresses whose hosts it names. */
  readonly after: readonly Child[];
}

export interface WantedCertificates {
  readonly cas: readonly WantedCa[];
  readonly leaves: readonly WantedLeaf[];
}

export const USAGES = ['server auth', 'client auth'] as const;
export const PEER_USAGES = ['client auth'] as const;
export const MAX_COMMON_NAME = 64;

export const generates = ({ profiles }: Mesh): boolean =>
  profiles.some(({ generateCredentials = false, generateCaCert = false }) => generateCredentials || generateCaCert);

export const selfSigned = ({ name }: Pick<Mesh, 'name'>): string => `${name}-selfsigned`;
export const serverSigner = (mesh: Mesh): string => mesh.spec.deploymentPlan.issuer ?? selfSigned(mesh);

export function signerOf(mesh: Mesh, { mutualAuth, caCert }: Profile): string {
  return mutualAuth && caCert ? caCert : serverSigner(mesh);
}

export function wantedCas(mesh: Mesh): WantedCa[] {
  const root = { name: selfSigned(mesh), commonName: `${mesh.name}.${mesh.namespace}.svc.cluster.local` };
  const cas = [
    ...(generates(mesh) && !mesh.spec.deploymentPlan.issuer ? [root] : []),
    ...mesh.profiles.flatMap(({ caCert, generateCaCert }) =>
      caCert && generateCaCert ? [{ name: caCert, commonName: caCert }] : [],
    ),
  ];
  return firstOfEachName(cas).map(({ name, commonName }) => ({
    name,
    commonName: commonName.slice(0, MAX_COMMON_NAME),
  }));
}

/** `balancer` holds the host names and addresses of the Service's load balancer. */
export function wantedLeaves(mesh: Mesh, entrances: readonly Entrance[], balancer: readonly string[]): WantedLeaf[] {
  const { name, namespace, profiles, cluster } = mesh;
  const zone = `${namespace}.svc.${cluster.domain}`;
  const inside = [`${name}.${zone}`, name, `${name}.${namespace}`, `${name}.${namespace}.svc`];
  const credentialsOf = new Map(profiles.map((profile) => [profile.name, profile.credentials]));
  const leaves = profiles.flatMap((profile) => {
    const { credentials, generateCredentials, mutualAuth = false } = profile;
    if (!credentials || !generateCredentials) return [];
    // Several profiles may share one Secret.
    const presents = (listener?: Listener): boolean => credentialsOf.get(listener?.sslProfile ?? '') === credentials;
    const served = entrances.filter(({ listener }) => presents(listener));
    const listeners = mesh.listeners.filter(presents);
    const isBalanced = listeners.length > 0 && mesh.spec.deploymentPlan.serviceType === 'LoadBalancer';
    const older = new Set([...inside, ...served.flatMap(({ host }) => host ?? [])]);
    const names = new Set([
      ...older,
      ...served.flatMap(({ aliases = [] }) => aliases),
      ...listeners.flatMap(({ exposeHost }) => exposeHost ?? []),
      ...(isBalanced ? balancer : []),
      ...(mesh.discovery === 'Names' && presents(meshListener(mesh)) ? [`*.${headlessName(mesh)}.${zone}`] : []),
    ]);
    const isAddress = (one: string): boolean => isIP(one) !== 0 && !older.has(one);
    return {
      name: credentials,
      commonName: name,
      dnsNames: [...names].filter((one) => !isAddress(one)),
      ipAddresses: [...names].filter(isAddress),
      usages: USAGES,
      newer: [...names].filter((one) => !older.has(one)),
      isPartial: isBalanced && balancer.length === 0,
      signer: signerOf(mesh, profile),
      isMutual: mutualAuth,
      after: served.map(({ child }) => child),
    };
  });
  return firstOfEachName([...leaves, ...peerLeaves(mesh)]);
}

/** They name no host and serve only a client, so that no peer can pass for the mesh. */
function peerLeaves(mesh: Mesh): WantedLeaf[] {
  const unnamed = { dnsNames: [], ipAddresses: [], newer: [], isPartial: false, after: [] };
  return peersOf(mesh).flatMap(({ name, secret, signer }) =>
    signer ? { ...unnamed, name: secret, commonName: name, usages: PEER_USAGES, signer, isMutual: true } : [],
  );
}

/**
 * On a leaf's Secret or Certificate: `all`, or a digest of the spec under which it may lack its `newer` names. A new
 * certificate restarts the routers, which an upgrade of the operator must not do.
 */
export const NAMES = 'flotilla.io/certificate-names';

/** Each leaf asks, and a spec may be large. */
const digests = new WeakMap<Mesh['spec'], string>();

/** The size is left out, as scaling restarts no router either. */
export function specDigest({ spec }: Mesh): string {
  const digest =
    digests.get(spec) ?? hash({ ...spec, deploymentPlan: { ...spec.deploymentPlan, size: undefined } }).slice(0, 16);
  digests.set(spec, digest);
  return digest;
}

export function mayLackNames(mesh: Mesh, stored: Obj | undefined): boolean {
  const mark = stored?.metadata.annotations?.[NAMES];
  return stored !== undefined && (mark === undefined || (mark !== 'all' && mark === specDigest(mesh)));
}

export const namesAnnotation = (mesh: Mesh, lacksNames: boolean): Record<string, string> => ({
  [NAMES]: lacksNames ? specDigest(mesh) : 'all',
});

function firstOfEachName<T extends WantedCa>(wanted: readonly T[]): T[] {
  return [...Map.groupBy(wanted, ({ name }) => name).values()].flatMap((namesakes) => namesakes.slice(0, 1));
}
