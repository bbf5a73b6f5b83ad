import type { Original } from '@flotilla/runtime';
import { FlowCollector } from './api.ts';
import type { Flags } from './flags.ts';

const NAME = 'netobserv-operator';

export const original: Original<Flags> = {
  name: NAME,
  pods: {
    names: [NAME, 'network-observability-operator'],
    labels: { app: NAME },
    flag: '--flowlogs-pipeline-image',
    lock: '7a7ecdcd.netobserv.io',
  },
  packages: [NAME],
  webhooks: ['flowcollectorconversionwebhook.netobserv.io', 'flowmetricvalidationwebhook.netobserv.io'],
  finalizers: [{ on: FlowCollector, name: 'flows.netobserv.io/finalizer', effect: 'its deletion would never end' }],
  // They describe far more than the console.
  keepsCrds: true,
  caution:
    'Once it is stopped, nothing updates or repairs the agent and the pipeline. To run beside it instead, ' +
    'add --set console-plugin.beside-netobserv=true',
  runsBeside: ({ besideNetobserv }) => besideNetobserv,
  values: ({ besideNetobserv }) =>
    besideNetobserv ? [{ name: 'besideNetObserv', flag: 'beside-netobserv', value: true, why: `${NAME} stays` }] : [],
};
