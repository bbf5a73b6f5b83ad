import { defineOperator } from '@flotilla/runtime';
import { FlowCollector } from './api.ts';
import { consoleController } from './controller.ts';
import { flags } from './flags.ts';
import { original } from './original.ts';

export const operator = defineOperator({
  name: 'console-plugin',
  description: 'Runs the NetObserv web console, as an OpenShift console plugin or standalone',
  apis: [FlowCollector],
  flags,
  original,
  controllers: (settings) => [consoleController(settings)],
});
