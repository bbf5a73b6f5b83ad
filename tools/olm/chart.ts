// What an operator's chart installs, for a bundle to take over.
import { join } from 'node:path';
import * as z from 'zod';
import { parseManifests } from '../local/objects.ts';
import { run } from '../local/processes.ts';
import { root } from '../workspace.ts';
import type { Manifest } from './bundle.ts';

const Labels = z.record(z.string(), z.string());
const Metadata = z.looseObject({ labels: Labels });
const Container = z.looseObject({ args: z.array(z.string()), env: z.array(z.looseObject({ name: z.string() })) });
export type Container = z.infer<typeof Container>;
const Deployment = z.object({
  metadata: Metadata,
  spec: z.looseObject({
    template: z.object({ metadata: Metadata, spec: z.looseObject({ containers: z.tuple([Container]) }) }),
  }),
});

export interface Rendering {
  readonly deployment: z.infer<typeof Deployment>;
  /** CRDs, and additions to the built-in roles. */
  readonly others: readonly Manifest[];
}

/** `name` goes on the Deployment and its account. */
export async function renderChart(chart: string, name: string, version: string, values: object): Promise<Rendering> {
  // OLM makes the account and its roles. `FLOTILLA_SERVES` would name a Helm release.
  const all = { ...values, fullnameOverride: name, warnOfOtherReleases: false };
  const args = ['template', 'flotilla-olm', join(root, 'charts', chart), '--values=-'];
  const text = await run('helm', args, { input: JSON.stringify(all), env: { KUBECONFIG: '/dev/null' } });
  const objects = parseManifests(text);

  const relabelled = <T extends { labels?: Readonly<Record<string, string>> }>(metadata: T): T => {
    const { 'helm.sh/chart': _chart, 'app.kubernetes.io/managed-by': _helm, ...labels } = metadata.labels ?? {};
    return { ...metadata, labels: { ...labels, 'app.kubernetes.io/version': version.replace('+', '_') } };
  };
  const { metadata, spec } = Deployment.parse(objects.find(({ kind }) => kind === 'Deployment'));
  const template = { ...spec.template, metadata: relabelled(spec.template.metadata) };
  // A CRD keeps the chart's annotations, as OLM replaces those that stop a former release from deleting it.
  const others = objects
    .filter(
      ({ kind, metadata }) => kind === 'CustomResourceDefinition' || (kind === 'ClusterRole' && metadata.name !== name),
    )
    .map((object) => ({ ...object, metadata: relabelled(object.metadata) }));
  return { deployment: { metadata: relabelled(metadata), spec: { ...spec, template } }, others };
}
