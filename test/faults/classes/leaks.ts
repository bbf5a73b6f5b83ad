import assert from 'node:assert/strict';
import { attempt } from '../../harness/index.ts';
import type { TestEnvironment } from '../environment.ts';
import { begin, type FaultClass, type Trial } from '../reference.ts';
import { dataOf, isChild } from '../state.ts';
import { MARKER } from '../subject.ts';

/** Parsers quote what they choke on. */
const SPOILED = {
  'as they are': undefined,
  'as broken JSON': `{"${MARKER}": ${MARKER}`,
  'as broken YAML': `a: [${MARKER}\n\t${MARKER}: : *${MARKER}`,
  'as the wrong shape': `["${MARKER}"]`,
};

/** No secret value shows, in any encoding, anywhere but in a Secret. */
export const leaks: FaultClass = (env, reference) =>
  Object.entries(SPOILED).map(([name, text]): Trial => ({
    name: `Secrets ${name}`,
    async run() {
      await begin(env, reference);
      const secrets = (await env.objects()).filter(({ kind }) => kind === 'Secret');
      for (const secret of text === undefined ? [] : secrets.filter(({ immutable }) => immutable !== true)) {
        const stringData = Object.fromEntries(Object.keys(dataOf(secret)).map((key) => [key, text]));
        await env.beside(secret).patch(secret, secret.metadata.name, { stringData });
      }
      await env.reported();
      const places = await shown(env);
      for (const value of secretValues(env)) {
        for (const [place, content] of Object.entries(places))
          assert.ok(!encodings(value).some((form) => content.includes(form)), `a secret shows in ${place}`);
      }
    },
  }));

async function shown(env: TestEnvironment): Promise<Record<string, string>> {
  const { cluster, operator, history } = env;
  const file = cluster.writeFile('second.json', JSON.stringify(env.manifest(env.subject.second)));
  const diff = await attempt(
    process.execPath,
    [operator.launch.main, 'diff', '-f', file, '-n', env.subject.namespace],
    { env: { ...cluster.env, ...env.subject.env } },
  );
  await env.apply(env.subject.second);
  await env.reported();
  return {
    'the log': operator.log(),
    'the metrics': await operator.metrics(),
    'a diff': JSON.stringify(diff),
    'an event': JSON.stringify(await cluster.list({ apiVersion: 'v1', kind: 'Event' }, { allNamespaces: true })),
    'a status': JSON.stringify(history.of(env.api.kind)),
    'a ConfigMap or workload': JSON.stringify(history.of('ConfigMap', 'Deployment', 'DaemonSet', 'StatefulSet')),
  };
}

/** The marker, the cloud's password, and what the operator generated. Of a private key, a line that is not public. */
function secretValues({ history, cloud }: TestEnvironment): string[] {
  const generated = history
    .of('Secret')
    .filter(isChild)
    .flatMap((secret) => Object.values(dataOf(secret)));
  const lines = generated.flatMap((value) =>
    value.includes('PRIVATE KEY') ? value.split('\n').slice(-5, -4) : /^\w{16,}$/.test(value) ? [value] : [],
  );
  return [MARKER, ...(cloud ? [cloud.login.password] : []), ...lines];
}

/** Inside a longer text, a value's base64 depends on where it starts. */
function encodings(value: string): string[] {
  const base64 = [0, 1, 2].map((skip) => Buffer.from(value.slice(skip)).toString('base64').slice(0, -4));
  return [value, encodeURIComponent(value), Buffer.from(value).toString('hex'), ...base64];
}
