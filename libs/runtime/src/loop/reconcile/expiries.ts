// What the runtime makes of a controller's `certificates`.
import type { Obj } from '@flotilla/kube-client';
import { certificateExpiry } from '../../authoring/certificate-expiry.ts';
import { timestamp } from '../../authoring/conditions.ts';
import type { Context } from '../../authoring/context.ts';
import type { Expiry, Problem, Sample } from '../../authoring/plan.ts';
import { waiting } from '../../authoring/problems.ts';
import { recordOf } from '../../staging/update-record.ts';

export function expirySamples({ metadata }: Obj, expiries: readonly Expiry[]): Sample[] {
  return expiries.map(({ secret, expires, namespace = metadata.namespace }) =>
    certificateExpiry.sample({ name: metadata.name, namespace }, secret, expires),
  );
}

/** Pods that are not restarted keep the certificates that they started with, whatever their Secrets hold by now. */
export function asHeldBy(workloads: readonly Obj[], samples: readonly Sample[]): Sample[] {
  const held = workloads.map((workload) => recordOf(workload)?.certificates?.held ?? {});
  return samples.map((sample) => {
    if (!(sample.name in certificateExpiry.gauges)) return sample;
    const ends = held.flatMap((some) => some[`Secret ${sample.labels?.secret ?? ''}`]?.expires ?? []);
    return { ...sample, value: Math.min(sample.value, ...ends.map((end) => end / 1000)) };
  });
}

/** Asking also wakes the plan when the next one expires. */
export function expiredCertificates(expiries: readonly Expiry[], context: Context): Problem[] {
  return expiries
    .filter(({ expires }) => context.passed(expires))
    .map(({ secret, expires, kind = 'Secret', namespace }) => {
      const title = `${kind} ${namespace === undefined ? '' : `${namespace}/`}${secret}`;
      return waiting('CertificateExpired', `The certificate in ${title} expired at ${timestamp(expires)}`);
    });
}
