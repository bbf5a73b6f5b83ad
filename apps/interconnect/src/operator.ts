import { defineOperator, schemas } from '@flotilla/runtime';
import * as z from 'zod';
import { Interconnect } from './api.ts';
import { interconnectController } from './controller.ts';
import { DEFAULT_IMAGES } from './images.ts';
import { original } from './original.ts';

export const operator = defineOperator({
  name: 'interconnect',
  description: 'Runs meshes of Apache Qpid Dispatch AMQP routers.',
  apis: [Interconnect],
  flags: z.object({
    routerImage: z
      .string()
      .default(DEFAULT_IMAGES['qpid-dispatch'])
      .describe('The router image of a mesh that names none.')
      .meta({ env: 'QDROUTERD_IMAGE' }),
    skupperRouterImage: z
      .string()
      .default(DEFAULT_IMAGES['skupper-router'])
      .describe('The image of a mesh that names none, and sets `router: skupper-router`.'),
    clusterDomain: schemas.clusterDomain,
    operatorNamespace: schemas.dnsLabel
      .optional()
      .describe("Where the operator runs. A mesh's NetworkPolicy lets it ask the routers from there.")
      .meta({ env: 'POD_NAMESPACE' }),
  }),
  original,
  controllers: ({ routerImage, skupperRouterImage, clusterDomain: domain, operatorNamespace }) => [
    interconnectController(routerImage, skupperRouterImage, { domain, operatorNamespace }),
  ],
});
