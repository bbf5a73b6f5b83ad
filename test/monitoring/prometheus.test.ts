import { once } from 'node:events';
import { globSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { issueCa, issueLeaf, parseSigner } from '@flotilla/pki';
import { Service } from '@flotilla/runtime/kinds';
import { afterAll, beforeAll, expect, test } from 'vitest';
import * as z from 'zod';
import { loadOperator, OPERATORS } from '../../tools/generate/project.ts';
import { EVERYTHING, ofKind, render } from '../charts/helm.ts';
import * as sdn from '../contrail-provisioner/sdn.ts';
import {
  attempt,
  type Cluster,
  Daemon,
  eventually,
  freePort,
  type OperatorProcess,
  root,
  scratchFolder,
  startCluster,
} from '../harness/index.ts';

const Result = z.object({
  data: z.object({
    result: z.array(z.object({ metric: z.record(z.string(), z.string()), value: z.tuple([z.number(), z.string()]) })),
  }),
});
const Dashboard = z.object({
  panels: z.array(z.object({ title: z.string(), targets: z.array(z.object({ expr: z.string() })) })),
});
const Rules = z.object({
  groups: z.array(z.object({ rules: z.array(z.object({ alert: z.string(), expr: z.string() })) })),
});
const Interconnect = { apiVersion: 'interconnectedcloud.github.io/v1alpha1', kind: 'Interconnect' };

let cluster: Cluster;
let prometheus: Daemon | undefined;
let address: string;
let shipped: Awaited<ReturnType<typeof render>>;
const operators = new Map<string, OperatorProcess>();

// No router runs here. These are the names in the source of Qpid Dispatch 1.19 and skupper-router 3.5.
const ROUTER_SERIES = [
  'routers',
  'deliveries_ingress',
  'deliveries_egress',
  'deliveries_stuck',
  'dropped_presettled_deliveries',
];
const router = createServer((_, reply) => reply.end(ROUTER_SERIES.map((name) => `qdr_${name}_total 0\n`).join('')));

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.installStandIns(sdn.Config, sdn.Keystone);
  await cluster.installChart('flotilla');
  shipped = await render('flotilla', { global: EVERYTHING.global }, { release: 'flotilla' });

  // Nothing listens there, so the keypair operator has requests to count.
  const openstack = {
    OS_AUTH_URL: `http://127.0.0.1:${await freePort()}/v3`,
    OS_USERNAME: 'u',
    OS_PASSWORD: 'p',
    OS_PROJECT_ID: 'p',
    OS_USER_DOMAIN_ID: 'd',
  };
  for (const name of OPERATORS) {
    const keypair = name === 'openstack-keypair' && {
      args: ['--leader-elect', '--poll-seconds=1', '--default-credentials-namespaces=default'],
      env: openstack,
    };
    operators.set(name, await cluster.startOperator(name, keypair || { args: ['--leader-elect'] }));
  }

  const targets = [...operators].map(([name, { metricsUrl }]) => ({
    job_name: `flotilla-${name}-metrics`,
    static_configs: [{ targets: [new URL(metricsUrl).host], labels: { namespace: 'operators' } }],
  }));
  await once(router.listen(0, '127.0.0.1'), 'listening');
  const labels = { resource_namespace: 'default', interconnect: 'secure', router_role: 'interior' };
  targets.push({ job_name: 'router', static_configs: [{ targets: [`127.0.0.1:${router.address().port}`], labels }] });
  const config = cluster.writeFile(
    'prometheus.yaml',
    JSON.stringify({ global: { scrape_interval: '1s' }, scrape_configs: targets }),
  );
  address = `127.0.0.1:${await freePort()}`;
  const args = [
    `--config.file=${config}`,
    `--web.listen-address=${address}`,
    `--storage.tsdb.path=${scratchFolder('tsdb')}`,
  ];
  prometheus = new Daemon('prometheus', args, { log: cluster.writeFile('prometheus.log', '') });

  // No pod runs here, so the examples stay not Ready.
  await cluster.apply(globSync(join(root, 'apps/*/examples/*.yaml')).map((file) => readFileSync(file, 'utf8')));
  // Certificates are issued for each pod that has an address.
  await cluster
    .in('sdn')
    .apply([...(await sdn.authority()), ...sdn.configAndKeystone, sdn.provisionerPod, sdn.provisionManager]);
  await giveConsoleACertificate();
  await eventually(async () => (await query('up == 1')).length === OPERATORS.length + 1);
});

afterAll(async () => {
  await prometheus?.stop();
  router.close();
  await cluster.stop();
});

/** The example's console mounts none. */
async function giveConsoleACertificate() {
  const validity = { notBefore: new Date(), notAfter: new Date(Date.now() + 864e5) };
  const ca = await issueCa({ commonName: 'loki', ...validity });
  const { signer } = parseSigner(ca.certificate, ca.key);
  const { certificate } = await issueLeaf(signer, { commonName: 'loki', usages: ['server auth'], ...validity });
  const stringData = { 'tls.crt': certificate };
  await cluster.in('loki').apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'loki' }, stringData });
  const tls = { enable: true, caCert: { type: 'secret', namespace: 'loki', name: 'loki', certFile: 'tls.crt' } };
  const patch = JSON.stringify({ spec: { loki: { monolithic: { tls } } } });
  await cluster.kubectl('patch', 'flowcollector/cluster', '--type=merge', `--patch=${patch}`);
}

async function query(expression: string) {
  const reply = await fetch(`http://${address}/api/v1/query`, {
    method: 'POST',
    body: new URLSearchParams({ query: expression }),
  });
  if (!reply.ok) throw new Error(`${expression}: ${await reply.text()}`);
  return Result.parse(await reply.json()).data.result;
}

function shippedFor(operator: string, kind: string) {
  return ofKind(shipped, kind).find(({ metadata }) => metadata.labels?.['app.kubernetes.io/name'] === operator);
}

/** A quantile of no observations is NaN, so each operator gets something to reconcile. */
async function stir() {
  const kinds = (await Promise.all(OPERATORS.map(loadOperator))).map(({ apis }) => apis[0].plural).join();
  await cluster.kubectl('annotate', kinds, '--all', '--all-namespaces', '--overwrite', `stirred=${Date.now()}`);
}

test.each(OPERATORS)("every query of %s's dashboard returns data", async (operator) => {
  const files = z.record(z.string(), z.string()).parse(shippedFor(operator, 'ConfigMap')?.data);
  const { panels } = Dashboard.parse(JSON.parse(files[`flotilla-${operator}.json`] ?? ''));
  await stir();
  await eventually(
    async () => {
      const empty = [];
      for (const { title, targets } of panels) {
        for (const { expr } of targets) {
          const series = await query(expr.replaceAll('$namespace', '.*').replaceAll('$__rate_interval', '2m'));
          if (!series.some(({ value }) => Number.isFinite(Number(value[1])))) empty.push(title);
        }
      }
      expect(empty).toEqual([]);
    },
    { intervalMs: 500 },
  );
});

test('every series that the alerts read exists, under the job of the metrics Service', async () => {
  expect(await cluster.in('operators').find(Service, 'flotilla-interconnect-metrics')).toBeDefined();
  const rules = Rules.parse(shippedFor('interconnect', 'PrometheusRule')?.spec).groups.flatMap((group) => group.rules);
  const selectors = rules.flatMap(({ expr }) => expr.replace(/, state=~?"[^"]*"/, '').match(/\w+\{[^}]*\}/g) ?? []);
  expect(selectors.length).toBeGreaterThanOrEqual(rules.length);
  // These have a series only while a resource is in that state, so here they are only declared.
  const rare = /^(flotilla_approval_needed|flotilla_rollout_halted|flotilla_restart_pending_since_timestamp_seconds)\b/;
  const metrics = await operators.get('interconnect').metrics();
  for (const selector of selectors) {
    if (rare.test(selector)) expect(metrics).toContain(`# TYPE ${rare.exec(selector)[0]} gauge`);
    else expect(await query(selector), selector).not.toEqual([]);
  }
});

test.each(OPERATORS)('promtool finds no fault in the metrics of %s', async (operator) => {
  const input = await operators.get(operator)?.metrics();
  expect(input).toContain(`flotilla_build_info{operator="${operator}"`);
  expect(await attempt('promtool', ['check', 'metrics'], { input })).toEqual({ code: 0, stdout: '', stderr: '' });
});

test('docs/monitoring.md names every metric', async () => {
  const docs = readFileSync(join(root, 'docs/monitoring.md'), 'utf8');
  const texts = await Promise.all([...operators.values()].map((operator) => operator.metrics()));
  const names = new Set(texts.join('\n').match(/(?<=^# TYPE )\w+/gm));
  expect(names.size).toBeGreaterThan(20);
  expect([...names].filter((name) => !docs.includes(`\`${name}\``))).toEqual([]);
});

test('series name their resource by labels that no target overwrites, and go with it', async () => {
  const series = async () =>
    (await query('{resource_namespace="default", name="mesh"}')).map(({ metric }) => metric.__name__);
  expect(await series()).toEqual(
    expect.arrayContaining(['flotilla_resource_not_ready', 'flotilla_certificate_expiry_timestamp_seconds']),
  );
  expect(await query('{exported_namespace!=""} or {exported_job!=""} or {exported_instance!=""}')).toEqual([]);
  await cluster.delete(Interconnect, 'mesh');
  await expect.poll(series).toEqual([]);
});
