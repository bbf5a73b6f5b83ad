import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { valueAt } from '@flotilla/json';
import { groupOf, isObj, type Obj } from '@flotilla/kube-client';
import { loopbackCertificate } from '../harness/certificates.ts';
import { listen } from '../harness/tcp-relay.ts';
import { eventually, type AnyObj } from '../harness/index.ts';
import type { TestEnvironment } from './environment.ts';
import { asNew } from './edits.ts';

export type Verdict = { readonly patch: readonly object[] } | { readonly deny: string };

/** Runs `act` while an admission webhook on loopback judges every write of objects like `model`. */
export async function withWebhook(
  env: TestEnvironment,
  type: 'Mutating' | 'Validating',
  model: AnyObj,
  judge: (object: Obj) => Verdict,
  act: () => Promise<void>,
): Promise<void> {
  const { ca, cert, key } = await loopbackCertificate();
  let reviews = 0;
  const server = createServer({ cert, key }, (request, reply) => {
    void json(request).then((review) => {
      reviews += 1;
      const object = valueAt(review, ['request', 'object']);
      const verdict = isObj(object) ? judge(object) : { patch: [] };
      const answer =
        'deny' in verdict
          ? { allowed: false, status: { message: verdict.deny } }
          : {
              allowed: true,
              patchType: 'JSONPatch',
              patch: Buffer.from(JSON.stringify(verdict.patch)).toString('base64'),
            };
      const response = { uid: valueAt(review, ['request', 'uid']), ...answer };
      reply.end(JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }));
    });
  });
  const resources = env.childKinds.filter(({ kind }) => kind === model.kind).map(({ plural }) => plural);
  const configuration = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: `${type}WebhookConfiguration`,
    metadata: { name: 'faults' },
    webhooks: [
      {
        name: 'faults.flotilla.io',
        clientConfig: {
          url: `https://127.0.0.1:${await listen(server)}`,
          caBundle: Buffer.from(ca).toString('base64'),
        },
        rules: [
          { apiGroups: [groupOf(model.apiVersion)], apiVersions: ['*'], operations: ['CREATE', 'UPDATE'], resources },
        ],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
      },
    ],
  };
  // The API server takes a moment to notice a webhook, and a dry run tells when it has.
  const isConsulted = async (): Promise<boolean> => {
    const before = reviews;
    const probe = { ...asNew(model), metadata: { name: 'probe', namespace: model.metadata.namespace } };
    await env.cluster.api
      .request('POST', `${await env.cluster.api.path(model, model.metadata.namespace)}?dryRun=All`, probe)
      .catch(() => undefined);
    return reviews > before;
  };
  try {
    await env.cluster.apply(configuration);
    await eventually(isConsulted);
    await act();
  } finally {
    await env.cluster.delete(configuration, 'faults');
    await eventually(async () => !(await isConsulted()));
    server.close().closeAllConnections();
  }
}
