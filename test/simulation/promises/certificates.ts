// docs/troubleshooting.md and docs/monitoring.md: what the operator reports of its certificates is so.
import {
  conditionOf,
  decoded,
  fieldsAt,
  mountsOf,
  templateOf,
  textAt,
  titleOf,
  type Manifest,
} from '../../../libs/runtime/testing/objects.ts';
import { certificateIn } from '../../../libs/runtime/testing/platform/keys.ts';
import { forEachResource, seriesOf } from '../../../libs/runtime/testing/promises/status.ts';
import type { UserPromise } from '../../../libs/runtime/testing/promises/promise.ts';
import type { Simulation } from '../../../libs/runtime/testing/simulation.ts';
import type { Member } from '../../../libs/runtime/testing/user.ts';

/** The Secrets with a certificate that a member's workloads mount, with the earliest end of each. */
function certificatesOf(simulation: Simulation, member: Member): { secret: Manifest; end: number }[] {
  return simulation
    .workloadsOf(member)
    .flatMap((workload) => mountsOf(templateOf(workload)))
    .flatMap(({ kind, name }) =>
      kind === 'Secret' ? (simulation.server.get(kind, simulation.user.namespace, name) ?? []) : [],
    )
    .flatMap((secret) => {
      const texts = Object.entries(fieldsAt(secret, 'data')).filter(([key]) => /^(tls|server-.*)\.crt$/.test(key));
      const ends = texts.map(([, text]) => certificateIn(decoded(text)).validToDate.getTime());
      return ends.length > 0 ? { secret, end: Math.min(...ends) } : [];
    });
}

/** What keeps a resource from being Ready, in an operator that always runs a workload. */
export function whyNotServing(simulation: Simulation, member: Member): string | undefined {
  const { clock } = simulation;
  if (simulation.workloadsOf(member).length === 0) return 'it has no workload';
  const certificates = certificatesOf(simulation, member);
  const expired = certificates.find(({ end }) => end < clock.now());
  if (expired) return `the certificate in ${titleOf(expired.secret)} has expired`;
  const misnamed = certificates.find(({ secret }) => {
    // One that it borrows from another mesh keeps its names.
    if (!secret.metadata.name.startsWith(member.name)) return false;
    const text = textAt(fieldsAt(secret, 'data')['tls.crt'], '');
    const names = (text && certificateIn(decoded(text)).subjectAltName) ?? '';
    return names.includes('.svc') && !names.includes(`.${simulation.user.namespace}.svc`);
  });
  return misnamed && `the certificate in ${titleOf(misnamed.secret)} is for another namespace`;
}

/** A mesh's certificate is renewed while any mesh uses it, unless the one that made it is paused or waits for a restore. */
export const renewsCertificates: UserPromise<Simulation> = (simulation, broken) => ({
  whenCalm: forEachResource(simulation, (member, resource) => {
    const { user } = simulation;
    const { reason, message } = conditionOf(resource, 'Ready');
    const isHeld = (one: Member): boolean =>
      ['Paused', 'ApprovalNeeded'].includes(conditionOf(user.resourceOf(one), 'Ready').reason);
    if (reason === 'CertificateExpired' && !user.members.some(isHeld)) broken(`${member.name} says "${message}"`);
  }),
});

/** The alert on expiry needs a series for each certificate that the operator made, also while it renews none. */
export const reportsExpiry: UserPromise<Simulation> = (simulation, broken) => ({
  async whenCalm() {
    const series = await seriesOf(simulation, 'flotilla_certificate_expiry_timestamp_seconds');
    forEachResource(simulation, (member, resource) => {
      const { reason } = conditionOf(resource, 'Ready');
      if (!['Reconciled', 'Paused', 'InvalidSpec'].includes(reason)) return;
      for (const { secret } of certificatesOf(simulation, member))
        if (simulation.user.memberOf(secret) === member && !series.some((one) => one.secret === secret.metadata.name))
          broken(`No metric tells when ${titleOf(secret)} expires, while ${member.name} is ${reason}`);
    })();
  },
});
