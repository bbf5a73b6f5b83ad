import { defineOperator } from '@flotilla/runtime';
import * as z from 'zod';
import { ProvisionManager } from './api.ts';
import { provisionManagers } from './controller.ts';
import { DEFAULT_INIT_IMAGE } from './init-image.ts';
import { original } from './original.ts';

export const operator = defineOperator({
  name: 'contrail-provisioner',
  description: "Runs Contrail's provisioner, and feeds it current lists of the SDN's machines.",
  // Contrail's own operator needs 1.21 or older up to R2011, and 1.24 or older in R21.
  minKubernetes: '1.21',
  apis: [ProvisionManager],
  flags: z.object({
    initImage: z
      .string()
      .min(1)
      .default(DEFAULT_INIT_IMAGE)
      .describe('The image of the `init` container, where a resource names none. It needs `sh`, `grep` and `sleep`.'),
  }),
  original,
  controllers: ({ initImage }) => [provisionManagers(initImage)],
});
