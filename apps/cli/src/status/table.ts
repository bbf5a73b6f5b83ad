import type { Expiry } from '../cluster/certificates.ts';
import type { Cluster, Found } from '../cluster/cluster.ts';
import type { Service } from '../cluster/installations.ts';
import { HEALTH_STYLES, HEALTHS, stateOf, type State } from '../cluster/state.ts';
import type { Format } from '../options.ts';
import { print, printJson, styled, table, warn, type Line, type Span } from '../output/terminal.ts';
import { ago, counted, until } from '../output/words.ts';

export interface Row extends State {
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  readonly created: string | undefined;
  readonly certificate: Expiry | 'unknown' | undefined;
}

/** What the resources do not say themselves. */
export interface Facts {
  readonly service: (found: Found) => Service;
  readonly expiries: ReadonlyMap<string | undefined, Expiry | 'unknown'>;
}

export const idOf = ({ kind, namespace = '', name }: Row): string => `${namespace} ${kind} ${name}`;

export function rowsOf(resources: readonly Found[], { service, expiries }: Facts): Row[] {
  const rank = ({ health, updatePending }: Row): number => 2 * HEALTHS.indexOf(health) - Number(updatePending);
  const rows = resources.map((found): Row => {
    const { kind, metadata } = found.resource;
    const { namespace, name, creationTimestamp: created, uid } = metadata;
    return {
      kind,
      namespace,
      name,
      created,
      ...stateOf(found.resource, service(found)),
      certificate: expiries.get(uid),
    };
  });
  return rows.sort((a, b) => rank(a) - rank(b) || idOf(a).localeCompare(idOf(b)));
}

export function show(cluster: Cluster, rows: readonly Row[], format: Format): void {
  if (format === 'json') printJson({ resources: rows, unseen: cluster.unseen });
  else if (rows.length > 0) print([...tableOf(cluster, rows), ...unservedNotes(rows)]);
  else
    warn([
      `No resources found${cluster.namespace === undefined ? '' : ` in ${cluster.namespace}; -A looks everywhere`}.`,
    ]);
  warn(cluster.unseenNotes);
}

export function tableOf(cluster: Cluster, rows: readonly Row[]): Line[] {
  const heading = ['NAMESPACE', 'NAME', 'READY', 'REASON', 'AGE', 'PENDING', 'CERTIFICATE', 'RESTART'];
  const cells = rows.map((row): Span[] => [
    row.namespace ?? '-',
    `${row.kind.toLowerCase()}/${row.name}`,
    styled(HEALTH_STYLES[row.health], row.ready),
    row.noOperator && row.reason !== 'NoOperator' ? `${row.reason} (no operator)` : row.reason,
    ago(row.created),
    [row.approvalNeeded && 'approval', row.updatePending && 'update'].filter(Boolean).join() || '-',
    typeof row.certificate === 'object' ? until(row.certificate.expires) : (row.certificate ?? '-'),
    restartInWords(row),
  ]);
  const all = [heading.map((text) => styled('bold', text)), ...cells];
  return table(cluster.namespace === undefined ? all : all.map((row) => row.slice(1)));
}

const CAUSES = { Upgrade: 'upgrade', TakeOver: 'take-over', Renewal: 'renewal' };

function restartInWords({ nextRestart, updatePending }: Row): string {
  // An original's CRD may drop the key.
  if (!nextRestart) return updatePending ? 'unknown' : '-';
  const { cause, waitsFor, time } = nextRestart;
  if (time === undefined) return `${CAUSES[cause]} ${waitsFor === 'Turn' ? 'in its turn' : 'on request'}`;
  return `${CAUSES[cause]} ${Date.parse(time) > Date.now() ? until(time) : 'due'}`;
}

function unservedNotes(rows: readonly Row[]): string[] {
  const unserved = rows.filter(({ noOperator }) => noOperator !== undefined);
  const notes = Array.from(
    Map.groupBy(unserved, ({ noOperator }) => noOperator),
    ([cause = '', group]) => {
      const names =
        group.length > 3
          ? counted(group.length, 'resource')
          : group.map(({ kind, name }) => `${kind.toLowerCase()}/${name}`).join(', ');
      return `No operator serves ${names}: ${cause}.`;
    },
  );
  return notes.length > 0 ? ['', ...notes] : [];
}
