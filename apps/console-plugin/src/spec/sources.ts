// Rules that hold only for the settings in use are in ../config, since those depend on the mode and the cluster.
import { schemas } from '@flotilla/runtime';
import * as z from 'zod';

const name = z.string().max(253);
const url = z.string().max(2048);
const tenantID = name.default('netobserv').describe('Sent as `X-Scope-OrgID`.');

const certificate = z.object({
  type: z.enum(['configmap', 'secret']).default('secret').describe('The kind of object that holds it.'),
  name: name.optional().describe('The name of that object.'),
  namespace: name
    .optional()
    .describe('Its namespace, if not `spec.namespace`. The named keys are then copied and kept fresh.'),
  certFile: name.optional().describe('The key that holds the certificate.'),
  certKey: name.optional().describe('The key that holds the private key of a client certificate.'),
});

const tls = z
  .object({
    enable: z.boolean().default(false).describe('Whether the other TLS settings are used.'),
    insecureSkipVerify: z.boolean().default(false).describe('Accepts any server, and uses neither certificate.'),
    caCert: certificate.optional().describe('The authority that signed the certificate of the server.'),
    userCert: certificate.optional().describe('A client certificate. The console uses it in `statusTls` only.'),
  })
  .prefault({});

const monolithic = z.object({
  url: url.default('http://loki:3100/').describe('The address of Loki.'),
  tenantID,
  tls: tls.describe('How to trust Loki.'),
  installDemoLoki: z
    .boolean()
    .default(false)
    .describe('Forces the default `url` and `tenantID`, without TLS. This operator does not install that Loki.'),
});

const microservices = z.looseObject({
  querierUrl: url.default('http://loki-query-frontend:3100/').describe('The address of the query frontend.'),
  tenantID,
  tls: tls.describe('How to trust the query frontend.'),
});

const manual = z.looseObject({
  querierUrl: url.default('http://loki:3100/').describe('The address for queries.'),
  statusUrl: url.optional().describe('The address for readiness, limits and build information, if it differs.'),
  tenantID,
  authToken: z
    .enum(['Disabled', 'Host', 'Forward'])
    .default('Disabled')
    .describe(
      "The token sent to Loki: none, that of the console's ServiceAccount (`Host`), or the user's (`Forward`).",
    ),
  tls: tls.describe('How to trust `querierUrl`.'),
  statusTls: tls.describe(
    'TLS for `statusUrl`, with a client certificate. If off and there is no separate `statusUrl`, `tls` is used.',
  ),
});

const lokiStack = z.object({
  name: name.default('loki').describe('The name of the LokiStack.'),
  namespace: name.optional().describe('Its namespace, if not `spec.namespace`.'),
});

export const loki = z.looseObject({
  enable: z.boolean().default(true).describe('Without Loki, the console offers only what metrics can answer.'),
  mode: z
    .enum(['Monolithic', 'Microservices', 'LokiStack', 'Manual'])
    .default('Monolithic')
    .describe('How Loki is installed, and so which block of settings is used.'),
  monolithic: monolithic.prefault({}).describe('Loki as one process.'),
  microservices: microservices.prefault({}).describe('Loki with a query frontend of its own.'),
  lokiStack: lokiStack
    .prefault({})
    .describe('Loki under the Loki Operator. Addresses and certificates follow from it.'),
  manual: manual.prefault({}).describe('Any other Loki.'),
  readTimeout: schemas.duration.default('30s').describe('How long a query may take.'),
  advanced: z
    .looseObject({
      excludeLabels: z
        .array(name)
        .max(256)
        .default([])
        .describe('Fields that the pipeline does not index as Loki labels. At least one label must remain.'),
    })
    .prefault({})
    .describe('Settings that are seldom needed.'),
});

const manualQuerier = z.object({
  url: url.default('http://prometheus:9090').describe('The address of Prometheus, or of a server with its query API.'),
  forwardUserToken: z.boolean().default(false).describe("Queries with the user's token instead of the console's."),
  tls: tls.describe('How to trust Prometheus.'),
  alertManager: z
    .object({
      url: url.optional().describe('The address of Alertmanager.'),
      tls: tls.describe("How to trust Alertmanager. The console's backend uses Prometheus's `tls` instead."),
    })
    .prefault({})
    .describe(
      'Where the health page reads silences. `Manual` mode only. A standalone console has no health page without it.',
    ),
});

export const prometheus = z.object({
  querier: z
    .object({
      enable: z.boolean().default(true).describe('Without Prometheus, every view is computed from Loki.'),
      mode: z
        .enum(['Auto', 'Manual'])
        .default('Auto')
        .describe("`Auto` uses the cluster's monitoring on OpenShift, and `manual` elsewhere."),
      timeout: schemas.duration.default('30s').describe('How long a query may take.'),
      manual: manualQuerier.prefault({}).describe('A Prometheus of your own.'),
    })
    .prefault({})
    .describe('How the console queries metrics.'),
});

export type Tls = z.output<typeof tls>;
export type CertificateReference = z.output<typeof certificate>;
