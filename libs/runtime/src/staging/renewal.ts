// Tells renewed certificates from any other change of what the pods read at start, by what the record says that they hold.
import type { Obj } from '@flotilla/kube-client';
import type { Applied } from '../authoring/plan.ts';
import type { Deadline } from './restart-time.ts';
import { recordOf } from './update-record.ts';
import type { Staging } from './workload-change.ts';

export interface Renewal {
  /** The workload as it would be wanted if nothing had been renewed. */
  readonly unrenewed: Applied;
  /** The objects that were renewed, each with the end of what the pods hold. */
  readonly deadlines: readonly Deadline[];
}

/** Undefined unless the digest in the pod template has changed, and by renewals alone. */
export function renewalOf(child: Applied, live: Obj, { digests }: Pick<Staging, 'digests'>): Renewal | undefined {
  const last = recordOf(live);
  if (!last?.certificates || digests.has(last.certificates.digest)) return undefined;
  const { digest: former, held } = last.certificates;
  const text = JSON.stringify({ apply: child.apply, tolerates: child.tolerates });
  const [digest, sources = []] =
    digests.entries().find(([one, some]) => text.includes(one) && some.some(({ title }) => title in held)) ?? [];
  const changed = sources.filter((source) => !last.sources.includes(source.digest));
  const deadlines = changed.flatMap(({ title, certificate }) => {
    const before = held[title];
    return before && certificate?.renewal?.identities.includes(before.identity) ? { ...before, title } : [];
  });
  if (digest === undefined || changed.length === 0 || deadlines.length < changed.length) return undefined;
  // The text is that of these two fields, with one string in the place of another.
  const replaced = JSON.parse(text.replaceAll(digest, former)) as Pick<Applied, 'apply' | 'tolerates'>;
  return { unrenewed: { ...child, ...replaced }, deadlines };
}
