import type { Original } from '@flotilla/runtime';
import { ORIGINAL } from './adoption.ts';

export const original: Original = {
  name: ORIGINAL,
  pods: {
    // The second is Red Hat's build.
    names: [ORIGINAL, 'amq-interconnect-operator'],
    labels: { name: ORIGINAL },
    lock: 'qdr-operator-lock',
  },
  packages: [ORIGINAL, 'amq7-interconnect-operator'],
};
