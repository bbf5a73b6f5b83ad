import { defineOperator } from '@flotilla/runtime';
import * as z from 'zod';
import { KeyPair } from './api.ts';
import { Clouds } from './clouds.ts';
import { keyPairController } from './controller.ts';
import { credentialsGuard } from './credentials-guard.ts';
import { requestMetrics } from './metrics.ts';

export const operator = defineOperator({
  name: 'openstack-keypair',
  description: 'Keeps an SSH keypair in OpenStack Nova for each KeyPair.',
  apis: [KeyPair],
  flags: z.object({
    pollSeconds: z
      .int()
      .min(1)
      .max(86_400)
      .default(60)
      .describe(
        'How often Nova is compared with the KeyPairs, and the longest wait before a retry of anything but a refused login.',
      ),
    defaultCredentialsNamespaces: z
      .array(z.string())
      .default([])
      .describe('The namespaces whose KeyPairs may use the default credentials. Empty: all.'),
    allowedHosts: z
      .array(z.string())
      .default([])
      .describe(
        "The hosts that a tenant's clouds.yaml and its catalog may name: `host`, `host:port` or `*.domain`. Empty: any.",
      ),
  }),
  controllers: (flags, { registry }) => [
    keyPairController(new Clouds(flags, requestMetrics(registry))),
    credentialsGuard,
  ],
});
