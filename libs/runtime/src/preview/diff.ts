import { connect, loadUserConfig, type Client } from '@flotilla/kube-client';
import type { Operator } from '../authoring/operator.ts';
import { writeLines } from './terminal.ts';
import { checkFlags } from '../flags/flags.ts';
import { isConfig } from './applied-config.ts';
import { compareWithCluster } from './compare.ts';
import { diffLines, diffStyle, LOCAL_NOTE } from './diff-report.ts';
import { nameOf } from './display.ts';
import { diffFlags } from './flags.ts';
import { readInput } from './input.ts';
import { setUp, type Setup } from './setup.ts';

/** Prints what the operator would do to a live cluster. Resolves to the exit code of `kubectl diff`. */
export async function diff(operator: Operator, given: Record<string, unknown>): Promise<number> {
  const flags = checkFlags(diffFlags, given);
  const setup = setUp(operator, given);
  const config = await loadUserConfig({ ...flags, login: { stdinTaken: flags.filename.includes('-') } });
  // A Secret or ConfigMap needs no resource beside it, as the cluster has those that read it.
  const { manifests, faults, warnings } = await readInput(setup, flags, flags.namespace ?? config.namespace, isConfig);
  writeLines(process.stderr, [...warnings, ...faults]);
  if (faults.length > 0) return 2;
  const client = connect(config, {
    fieldManager: setup.manager,
    userAgent: `${setup.manager}/${setup.version} (diff)`,
  });
  if (manifests.size === 0) await requireCrd(client, setup);

  const comparison = await compareWithCluster(setup, client, {
    manifests: [...manifests.values()],
    ignorePause: flags.ignorePause,
    windows: {},
    watchScope: { namespaces: flags.watchNamespaces, selector: flags.watchLabelSelector },
    includes: (resource) => manifests.size === 0 || manifests.has(nameOf(resource)),
  });

  const colour =
    flags.color === 'always' || (flags.color === 'auto' && process.stdout.isTTY && process.stdout.hasColors());
  const lines = diffLines(comparison);
  writeLines(process.stdout, lines, colour ? diffStyle : undefined);
  writeLines(process.stderr, [...comparison.notes, ...(comparison.local ? [LOCAL_NOTE] : [])]);
  if (comparison.incomplete) throw new Error('the diff is incomplete');
  if (manifests.size > 0 && comparison.refused) return 2;
  return lines.length === 0 ? 0 : 1;
}

async function requireCrd(client: Client, { apis: [api] }: Setup): Promise<void> {
  if (!api || (await client.servedKinds(api.apiVersion)).includes(api.kind)) return;
  throw new Error(`the cluster does not serve ${api.apiVersion} ${api.kind}; name resources with -f FILE`);
}
