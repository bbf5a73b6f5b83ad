import { expiriesOf } from '../cluster/certificates.ts';
import { Cluster } from '../cluster/cluster.ts';
import { serviceOf } from '../cluster/installations.ts';
import { parseTargets } from '../operators.ts';
import { CLUSTER_OPTIONS, type Command } from '../options.ts';
import { rowsOf, show } from './table.ts';
import { watch } from './watch.ts';

export const status: Command = {
  usage: '[KIND | KIND/NAME…] [flags]',
  summary: 'List the resources of all five operators, worst first.',
  options: [...CLUSTER_OPTIONS, 'watch', 'output'],
  formats: ['json'],
  async run(args, options, format) {
    const targets = parseTargets(args);
    const cluster = await Cluster.open(options);
    const found = await cluster.find(targets);
    const [service, expiries] = await Promise.all([serviceOf(cluster, found), expiriesOf(cluster, found)]);
    const rows = rowsOf(found, { service, expiries });
    show(cluster, rows, format);
    if (options.watch) return watch(cluster, targets, found, { service, expiries }, format);
    return rows.every(({ health }) => health === 'ready') ? 0 : 1;
  },
};
