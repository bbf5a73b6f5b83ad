import type { Metadata } from '@flotilla/kube-client';
import type { Sample } from './plan.ts';

const NAME = 'flotilla_certificate_expiry_timestamp_seconds';

/** The gauge that the charts' alerts and dashboard read. A controller that has `certificates` gets it by itself. */
export const certificateExpiry = {
  gauges: {
    [NAME]: {
      help: 'When the first certificate in a Secret expires, in seconds since the epoch.',
      labels: ['resource_namespace', 'name', 'secret'],
    },
  },
  sample({ namespace = '', name }: Pick<Metadata, 'namespace' | 'name'>, secret: string, expires: Date): Sample {
    return { name: NAME, labels: { resource_namespace: namespace, name, secret }, value: expires.getTime() / 1000 };
  },
};
