// The flags that every operator has.
import { parseJson } from '@flotilla/json';
import { schemas } from '@flotilla/manifests';
import * as z from 'zod';
import { parseWindow } from '../staging/restart-window.ts';
import type { Decoration } from '../workloads/decoration.ts';

const ADDRESS = /^(?:0|(\[[0-9a-fA-F:.]+\]|[^:[\]]*):(\d{1,5}))$/;

const address = z
  .string()
  .refine(
    (text) => ADDRESS.test(text) && (parseAddress(text)?.port ?? 0) <= 65535,
    'must be HOST:PORT, :PORT, or 0 for none',
  );

export function parseAddress(text: string): { host: string | undefined; port: number } | undefined {
  const [, host, port] = ADDRESS.exec(text) ?? [];
  return port === undefined
    ? undefined
    : { host: host === '' ? undefined : host?.replace(/^\[|\]$/g, ''), port: Number(port) };
}

const jsonMap = z
  .string()
  .transform(parseJson)
  .pipe(z.record(z.string(), z.string(), 'must be a JSON object of strings'))
  .prefault('{}');

/** These decide what the children look like, so `render` and `diff` take them too. */
export const childFlags = z.object({
  childLabels: jsonMap.describe('Labels for every child and its pods, as a JSON object.'),
  childAnnotations: jsonMap.describe('Annotations for every child and its pods, as a JSON object.'),
  workloadPullSecrets: z.array(schemas.objectName).default([]).describe('Image pull Secrets for every workload.'),
});

export function decorationOf(flags: z.output<typeof childFlags>): Decoration {
  return { labels: flags.childLabels, annotations: flags.childAnnotations, pullSecrets: flags.workloadPullSecrets };
}

export const clusterFlags = z.object({
  kubeconfig: z
    .string()
    .optional()
    .describe("A kubeconfig file. Default: KUBECONFIG, or else ~/.kube/config or the pod's credentials."),
  context: z.string().optional().describe('The kubeconfig context. Default: its current one.'),
  watchNamespaces: z.array(schemas.dnsLabel).default([]).describe('Serve only these namespaces. Default: all.'),
  watchLabelSelector: z.string().optional().describe('Serve only the resources that match, as one shard of several.'),
});

export const serveFlags = z.object({
  metricsBindAddress: address.default(':8080').describe('Where /metrics is served; 0 is off.'),
  healthProbeBindAddress: address.default(':8081').describe('Where /healthz and /readyz are served; 0 is off.'),
  leaderElect: z.boolean().default(false).describe('Write only while holding a Lease, so that replicas can stand by.'),
  leaderElectId: schemas.objectName.optional().describe("The Lease's name. Default: flotilla-<operator>."),
  concurrent: z.int().min(1).max(256).default(16).describe('How many resources each controller works on at once.'),
  stagedRestarts: z
    .boolean()
    .default(true)
    .describe('When a change to the operator would restart many workloads, restart a few at a time.'),
  stagedRestartsFirst: z
    .int()
    .min(1)
    .default(1)
    .describe('How many resources restart first. The others wait until those are Ready again.'),
  stagedRestartsAtOnce: z.int().min(1).default(5).describe('How many resources restart at once after the first.'),
  stagedRestartsSoakSeconds: z
    .int()
    .min(0)
    .default(60)
    .describe('How long a restarted workload must stay healthy before the next ones restart.'),
  restartWindow: z
    .string()
    .transform(parseWindow)
    .check(({ value: { text, fault }, issues }) => {
      if (fault !== undefined) issues.push({ code: 'custom', input: text, message: fault });
    })
    .optional()
    .describe(
      'When restarts that no edit asked for may begin, for a resource that names no window: such as "Sat,Sun 02:00-04:00 Europe/Berlin", or "manual". Default: at any time.',
    ),
  logLevel: z
    .enum(['trace', 'debug', 'info', 'warn', 'error'])
    .default('info')
    .describe('trace, debug, info, warn or error.'),
});

export const manifestsFlags = z.object({
  operatorImage: z
    .string()
    .min(1)
    .optional()
    .describe("The operator's image. It must run as a numeric user other than root."),
  namespace: schemas.dnsLabel
    .optional()
    .meta({ short: '-n' })
    .describe('An existing namespace to run in. By default, flotilla-<operator> is created.'),
  crds: z.boolean().default(true).describe('Print the CRDs too, unless --crds=false.'),
});

/** Those of a running operator that `manifests` passes on. It sets the ports and leader election itself. */
export const passedFlags = z.object({
  ...clusterFlags.omit({ kubeconfig: true, context: true }).shape,
  ...serveFlags.omit({ metricsBindAddress: true, healthProbeBindAddress: true, leaderElect: true }).shape,
});

/** All that a running operator has, beside its own. */
export const runFlags = z.object({ ...clusterFlags.shape, ...serveFlags.shape, ...childFlags.shape });
export type Settings = z.output<typeof runFlags>;
