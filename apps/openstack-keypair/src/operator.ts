import { defineOperator } from '@flotilla/runtime';
import * as z from 'zod';
import { KeyPair } from './api.ts';
import { MEMORY_SHARE } from './budget.ts';
import { Clouds } from './clouds.ts';
import { keyPairController } from './controller.ts';
import { requestMetrics } from './metrics.ts';
import { original } from './original.ts';
import { secretGuard } from './secret-guard.ts';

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
      .describe('The namespaces whose KeyPairs may use the default credentials, or `*` for all. Empty: none.'),
    trustStatus: z
      .boolean()
      .default(true)
      .describe("Lets a KeyPair of any other namespace keep the default user's keypair that is in its status."),
    allowedHosts: z
      .array(
        z
          .string()
          .regex(
            /^(@public|@default-cloud|[^@/]+(\/\d+)?)$/,
            'must be a host or a range of addresses, not a URL; or else @public or @default-cloud',
          ),
      )
      .default([])
      .describe(
        "The only hosts that a tenant's clouds.yaml and its catalog may name: `host`, `host:port`, `*.domain`, an address range, `@default-cloud`, `@public` or `*`. Empty: the default cloud's hosts and public addresses.",
      ),
  }),
  memoryShare: MEMORY_SHARE,
  original,
  controllers: (flags, { registry, memory }) => [
    keyPairController(new Clouds(flags, { onRequest: requestMetrics(registry), memory })),
    secretGuard,
  ],
});
