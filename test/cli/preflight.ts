import { expect } from 'vitest';
import type { Report } from '../../apps/cli/src/preflight/report.ts';
import type { Finding } from '../../apps/cli/src/preflight/survey.ts';
import { helmArgument } from '../../apps/cli/src/preflight/values.ts';
import type { Env } from '../../tools/local/processes.ts';
import { root, run, type Cluster, type OperatorProcess } from '../harness/index.ts';
import { flotilla, main } from './command.ts';

/** The home folder is the cluster's, so that no clouds.yaml of the user's is found. */
const envOf = (cluster: Cluster, env: Env): Env => ({ ...cluster.env, HOME: cluster.controlPlane.folder, ...env });

export async function preflight(cluster: Cluster, line: string, env: Env = {}): Promise<Report> {
  const { code, stdout, stderr } = await flotilla(`preflight ${line} -o json`, { env: envOf(cluster, env) });
  expect(code, stderr).toBeLessThan(2);
  // The tests check its shape.
  const report = JSON.parse(stdout) as Report;
  expect(code).toBe(report.findings.length === 0 ? 0 : 1);
  return report;
}

export const subjects = ({ findings }: Report): string[] => findings.map(({ check, subject }) => `${check} ${subject}`);
export const effects = (report: Report): string[] =>
  report.effects.map(({ effect, subject }) => `${effect} ${subject}`);

/** Pastes the commands into a shell, and throws if one fails. */
export function mend(cluster: Cluster, findings: readonly Finding[], env: Env = {}): Promise<string> {
  const lines = [...new Set(findings.flatMap(({ commands }) => commands))].map((line) => `{ ${line}; } || exit`);
  const script = [`flotilla() { '${process.execPath}' '${main}' "$@"; }`, ...lines].join('\n');
  return run('sh', ['-c', script], { env: envOf(cluster, env), cwd: cluster.controlPlane.folder });
}

/** Installs the chart with the values that preflight named, and starts the operator. */
export async function takeOver(
  cluster: Cluster,
  name: string,
  { values }: Report,
  env: Env = {},
): Promise<OperatorProcess> {
  const install = `helm install ${name} charts/${name} -n operators --create-namespace --take-ownership --force-conflicts`;
  await run('sh', ['-c', [install, ...values.map(helmArgument)].join(' ')], { env: cluster.env, cwd: root });
  return cluster.startOperator(name, { env });
}

/** The Deployment of an operator, by `NAMESPACE/NAME`. Only `container` tells which. */
export function operatorPods(place: string, container: object, metadata: object = {}, pod: object = {}): object {
  const [namespace, name] = place.split('/');
  const labels = { 'control-plane': 'controller-manager' };
  const spec = { containers: [{ name: 'manager', image: 'mirror.example/0042:1', ...container }], ...pod };
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { namespace, name, ...metadata },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}
