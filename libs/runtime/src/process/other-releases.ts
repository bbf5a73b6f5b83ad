// Warns when another Helm release serves the same resources. charts/common/templates/_other-releases.tpl writes the claims.
import { Pager, reflect, type Sink } from '@flotilla/informers';
import { parseJson } from '@flotilla/json';
import { asError, hasCode, type Client, type Obj, type Query } from '@flotilla/kube-client';
import { RoleBinding } from '@flotilla/kube-client/kinds';
import type { Logger } from 'pino';
import * as z from 'zod';

const values = z.array(z.string()).optional();
const Claim = z.object({
  release: z.string().max(512),
  /** Empty without leader election. */
  lease: z.string(),
  /** Empty means all. */
  namespaces: z.array(z.string()),
  /** The label selector. The value `!` stands for a label that is absent. */
  labels: z.array(z.object({ key: z.string(), in: values, notIn: values })),
});
export type Claim = z.infer<typeof Claim>;

export interface Options {
  readonly client: Client;
  readonly operator: string;
  readonly watchNamespaces: readonly string[];
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** Whether a resource could match both. */
export function overlap(one: Claim, other: Claim): boolean {
  const [ours, theirs] = [one.namespaces, other.namespaces];
  if (ours.length > 0 && theirs.length > 0 && !ours.some((namespace) => theirs.includes(namespace))) return false;
  const requirements = [...one.labels, ...other.labels];
  const allowed = (key: string, value: string): boolean =>
    requirements.every(
      (each) => each.key !== key || ((each.in?.includes(value) ?? true) && !each.notIn?.includes(value)),
    );
  return requirements.every(({ key, in: choices }) => choices?.some((value) => allowed(key, value)) ?? true);
}

/**
 * An operator of the whole cluster watches until `signal` aborts. One of some namespaces looks once, since a release
 * that comes later finds this one. Does nothing outside a chart, and never rejects.
 */
export async function warnOfOtherReleases({ client, operator, watchNamespaces, log, signal }: Options): Promise<void> {
  const ours = readClaim(process.env.FLOTILLA_SERVES);
  if (!ours) return;
  const warned = new Set<string>();
  const inspect = ({ metadata }: Obj): void => {
    const theirs = readClaim(metadata.annotations?.['flotilla.io/serves']);
    const warning = theirs && theirs.release !== ours.release ? warningOf(ours, theirs) : undefined;
    if (warning === undefined || warned.has(warning)) return;
    warned.add(warning);
    log.warn({ release: theirs?.release }, warning);
  };
  const note = (error: unknown): void => log.debug(`Cannot look for other releases: ${asError(error).message}`);
  const query: Query = { kind: RoleBinding, labelSelector: `flotilla.io/operator=${operator}`, metadataOnly: true };

  // Anyone who may write a RoleBinding can give it this label, so they come in pages that are bounded by bytes.
  const listed = (objects: readonly Obj[]): void => objects.forEach(inspect);

  if (watchNamespaces.length > 0) {
    const pager = new Pager(client);
    for (const namespace of new Set([...watchNamespaces, process.env.POD_NAMESPACE].filter(Boolean)))
      await pager.list({ ...query, namespace }, listed, signal).catch(note);
    return;
  }
  const forbidden = new AbortController();
  const sink: Sink = {
    listing: () => undefined,
    listed,
    synced: () => undefined,
    changed(event) {
      if (event.type === 'ADDED' || event.type === 'MODIFIED') inspect(event.object);
    },
    failed(error) {
      note(error);
      if (hasCode(error, 403)) forbidden.abort();
    },
  };
  await reflect(client, query, sink, AbortSignal.any([signal, forbidden.signal]));
}

export function readClaim(text = ''): Claim | undefined {
  return Claim.safeParse(parseJson(text)).data;
}

function warningOf(ours: Claim, theirs: Claim): string | undefined {
  if (overlap(ours, theirs)) {
    return `The Helm release ${theirs.release} also runs this operator, and would serve the same resources. Uninstall one of the two, or give them watchNamespaces or a watchLabelSelector that do not overlap.`;
  }
  if (ours.lease === '' || ours.lease !== theirs.lease) return undefined;
  return `The Helm release ${theirs.release} uses the same Lease, ${ours.lease}, so only one of the two will work. Give each its own leaderElection.id.`;
}
