import { defineOperator, schemas } from '@flotilla/runtime';
import * as z from 'zod';
import { absenceController } from './absence.ts';
import { alertmanagerController } from './alertmanager.ts';
import { OcmAgent } from './api.ts';
import { agentController } from './controller.ts';
import { ManagedFleetNotification, ManagedFleetNotificationRecord, ManagedNotification } from './notification-apis.ts';
import { original } from './original.ts';
import { recordController } from './records.ts';
import { trustedCaController } from './trusted-ca.ts';

export const operator = defineOperator({
  name: 'ocm-agent',
  description: 'Runs the OCM Agent, which turns alerts into notifications in OpenShift Cluster Manager',
  apis: [OcmAgent, ManagedNotification, ManagedFleetNotification, ManagedFleetNotificationRecord],
  flags: z.object({
    agentNamespace: schemas.dnsLabel
      .default('openshift-ocm-agent-operator')
      .describe('The one namespace where agents run. The agent itself looks for notifications only in the default.'),
    clusterDomain: schemas.clusterDomain,
  }),
  original,
  controllers: ({ agentNamespace, clusterDomain }) => [
    agentController(agentNamespace, clusterDomain),
    trustedCaController(agentNamespace),
    alertmanagerController(agentNamespace, clusterDomain),
    absenceController(agentNamespace),
    recordController(agentNamespace),
  ],
});
