// Puts an older CRD in the place of an installed one, as a rollback does.
import { isRecord, valueAt, withValueAt } from '@flotilla/json';
import { groupOf } from '@flotilla/kube-client';
import type { Api } from '@flotilla/manifests';
import { crdOf } from '@flotilla/manifests/generate';
import { eventually, type Cluster } from './index.ts';

const Crd = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' };
/** These may name a field that is taken out. */
const RULES = ['required', 'x-kubernetes-validations'];

/** Serves today's CRD without these fields, such as `spec.listeners[].http`. With none, it is whole again. */
export async function serveWithout(cluster: Cluster, api: Api, ...fields: string[]): Promise<void> {
  const [version] = [valueAt(crdOf(api), ['spec', 'versions'])].flat();
  const whole = valueAt(version, ['schema', 'openAPIV3Schema']);
  const schema = fields.length > 0 ? fields.reduce(withoutField, withoutRules(whole)) : whole;
  const description = `Without: ${fields.join()}.`;
  const value = { ...(isRecord(schema) ? schema : {}), description };
  const patch = [{ op: 'replace', path: '/spec/versions/0/schema/openAPIV3Schema', value }];
  await cluster.patch(Crd, `${api.plural}.${groupOf(api.apiVersion)}`, patch);
  const published = (): Promise<unknown> => cluster.api.request('GET', `/openapi/v3/apis/${api.apiVersion}`);
  await eventually(async () => JSON.stringify(await published()).includes(description));
}

function withoutRules(schema: unknown): object {
  const copy: unknown = JSON.parse(
    JSON.stringify(schema, (key, value: unknown) => (RULES.includes(key) && Array.isArray(value) ? undefined : value)),
  );
  return withValueAt(isRecord(copy) ? copy : {}, ['properties', 'status', 'default'], undefined);
}

function withoutField(schema: object, field: string): object {
  const path = field
    .split('.')
    .flatMap((step) => (step.endsWith('[]') ? ['properties', step.slice(0, -2), 'items'] : ['properties', step]));
  const preserve = [...path.slice(0, -2), 'x-kubernetes-preserve-unknown-fields'];
  return withValueAt(withValueAt(schema, path, undefined), preserve, undefined);
}
