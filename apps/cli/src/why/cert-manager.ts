// Why cert-manager has not issued a Secret.
import { valueAt } from '@flotilla/json';
import { defineKind, type KindInfo, type Obj, type Ref } from '@flotilla/kube-client';
import { isControlledBy } from '@flotilla/owner-refs';
import * as z from 'zod';
import { HIDDEN, visible, type Cluster } from '../cluster/cluster.ts';
import { conditionsOf, type Condition } from '../cluster/state.ts';
import type { TreeNode } from './tree-node.ts';

const GROUP = 'cert-manager.io';
const kindOf = (kind: string, namespaced = true): KindInfo =>
  defineKind({ apiVersion: `${GROUP}/v1`, kind, plural: `${kind.toLowerCase()}s`, namespaced });
const Certificate = kindOf('Certificate');
export const CertificateRequest = kindOf('CertificateRequest');
const ISSUERS = [kindOf('Issuer'), kindOf('ClusterIssuer', false)];

/** On an issued Secret, and on a CertificateRequest. */
export const CERTIFICATE_NAME = `${GROUP}/certificate-name`;
const REVISION = `${GROUP}/certificate-revision`;
const SILENT = 'cert-manager has not reported on it, and may not be running';

const IssuerRef = z.object({ name: z.string(), kind: z.string().default(''), group: z.string().default('') });

type Place = Pick<Ref, 'name' | 'namespace'>;

/** Lists each namespace's Certificates once. */
export class Issuances {
  readonly #cluster: Cluster;
  readonly #certificates = new Map<string | undefined, Promise<Obj[]>>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  async certificateOf({ name, namespace }: Place): Promise<Obj | undefined> {
    if (!(await this.#cluster.serves(Certificate))) return undefined;
    const all = this.#certificates.get(namespace) ?? this.#cluster.list({ kind: Certificate, namespace }).then(visible);
    this.#certificates.set(namespace, all);
    return (await all).find((certificate) => valueAt(certificate, ['spec', 'secretName']) === name);
  }

  /** The Secret's Certificate, then what holds that up. Undefined if it has none, or if it exists and all is well. */
  async of(secret: Place, isMissing: boolean): Promise<TreeNode[] | undefined> {
    const certificate = await this.certificateOf(secret);
    if (!certificate) return undefined;
    // A renewal that fails leaves the Certificate ready, until the old one expires.
    const issuing = conditionOf(certificate, 'Issuing');
    const failure = issuing?.status === 'False' ? textOf(issuing) : unready(certificate);
    const fault = failure ?? (issuing?.status === 'True' ? textOf(issuing) : undefined);
    if (fault === undefined && !isMissing) return undefined;
    const causes = await Promise.all([this.#request(certificate), this.#issuer(certificate)]);
    return [faulty(certificate, fault ?? 'says that it is ready, though its Secret is missing'), ...causes.flat()];
  }

  async #request(certificate: Obj): Promise<TreeNode[]> {
    const { namespace, name } = certificate.metadata;
    const revisionOf = ({ metadata }: Obj): number => Number(metadata.annotations?.[REVISION] ?? 0);
    const [latest] = visible(await this.#cluster.list({ kind: CertificateRequest, namespace }))
      .filter((one) => isControlledBy(one, certificate) || one.metadata.annotations?.[CERTIFICATE_NAME] === name)
      .sort((a, b) => revisionOf(b) - revisionOf(a));
    if (!latest) return [];
    const refusal = ['Denied', 'InvalidRequest']
      .map((type) => conditionOf(latest, type))
      .find((condition) => condition?.status === 'True');
    const fault = refusal ? textOf(refusal) : conditionsOf(latest).length > 0 ? unready(latest) : 'is not approved yet';
    return fault === undefined ? [] : [faulty(latest, fault)];
  }

  /** An issuer of another project has its say in the request. */
  async #issuer(certificate: Obj): Promise<TreeNode[]> {
    const ref = IssuerRef.safeParse(valueAt(certificate, ['spec', 'issuerRef'])).data;
    const kind = ref && ['', GROUP].includes(ref.group) && ISSUERS.find((one) => one.kind === (ref.kind || 'Issuer'));
    if (!kind) return [];
    const place = { name: ref.name, namespace: kind.namespaced ? certificate.metadata.namespace : undefined };
    const issuer = await this.#cluster.get({ kind, ...place });
    if (issuer === HIDDEN) return [{ kind: kind.kind, ...place, state: 'hidden', detail: 'you may not read it' }];
    if (!issuer) return [{ kind: kind.kind, ...place, state: 'missing', detail: 'does not exist' }];
    const fault = unready(issuer);
    return fault === undefined ? [] : [faulty(issuer, fault)];
  }
}

const conditionOf = (object: Obj, type: string): Condition | undefined =>
  conditionsOf(object).find((condition) => condition.type === type);

const textOf = ({ reason, message }: Condition): string => [reason, message].filter(Boolean).join(': ') || 'not ready';

function unready(object: Obj): string | undefined {
  const ready = conditionOf(object, 'Ready');
  if (!ready) return SILENT;
  return ready.status === 'True' ? undefined : textOf(ready);
}

function faulty({ kind, metadata: { namespace, name } }: Obj, detail: string): TreeNode {
  return { kind, namespace, name, state: 'unhealthy', detail };
}

/** Names the Certificate, and the last cause that is known. */
export function adviceOnIssuance(secret: string, issuance: readonly TreeNode[]): string[] {
  const [certificate] = issuance;
  const cause = issuance.findLast(({ state }) => state !== 'hidden');
  if (!certificate || !cause) return [];
  const { kind, name, namespace } = cause.state === 'missing' ? certificate : cause;
  return [
    `cert-manager should issue Secret ${secret}, by Certificate ${certificate.name}. ${cause.kind} ${cause.name}: ${cause.detail}`,
    // Other projects have kinds of these names.
    `Look at it: kubectl describe ${kind.toLowerCase()}.${GROUP}/${name}${namespace === undefined ? '' : ` -n ${namespace}`}`,
  ];
}
