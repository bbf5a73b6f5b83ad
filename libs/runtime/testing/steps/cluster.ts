// What happens to the cluster around the operator.
import { mergePatch } from '@flotilla/json';
import { ApiError, groupOf } from '@flotilla/kube-client';
import { asManifest, DAY, HOUR, isWorkload, mentions, SECOND, WORKLOAD_KINDS } from '../objects.ts';
import { choose } from '../platform/random.ts';
import type { Webhook } from '../server/api-server.ts';
import type { Simulation } from '../simulation.ts';
import { inWords, hasPods, type GeneralSteps } from './step.ts';

export const MIRROR = 'mirror.example/';

const durationOf = (variant: number): number => (choose([2, 20, 70], variant) ?? 0) * SECOND;

function toggleWebhook(simulation: Simulation, does: string, webhook: Webhook, disturbs: boolean): void {
  const { webhooks } = simulation.server;
  const lasting = {
    id: does,
    ending: `Remove the webhook that ${does}`,
    undo: () => webhooks.delete(webhook),
    disturbs,
  };
  simulation.toggle(lasting, `Install a webhook that ${does}`, () => webhooks.add(webhook));
}

export const CLUSTER_STEPS: GeneralSteps = {
  rewriteImages: {
    needs: hasPods,
    weight: 2,
    take(simulation) {
      const rewrite: Webhook = (object) =>
        isWorkload(object)
          ? asManifest(JSON.parse(JSON.stringify(object).replace(/"image":"(?!mirror)/g, `$&${MIRROR}`)))
          : object;
      toggleWebhook(simulation, 'rewrites images', rewrite, false);
    },
  },

  denyWrites: {
    take(simulation, _, variant) {
      const kinds =
        choose([['Secret'], WORKLOAD_KINDS, ['ConfigMap', 'NetworkPolicy'], [simulation.api.kind]], variant) ?? [];
      const deny: Webhook = (object, actor) => {
        if (actor !== simulation.operatorName || !kinds.includes(object.kind)) return object;
        throw new ApiError(403, 'Forbidden', 'admission webhook "policy.example" denied the request');
      };
      toggleWebhook(simulation, `denies the operator every ${kinds.join(' and ')}`, deny, true);
    },
  },

  fillQuota: {
    needs: hasPods,
    take(simulation, member) {
      const { workloads, user } = simulation;
      const quota = { id: 'quota', ending: 'Raise the quota of pods', undo: () => workloads.setQuotaFull(false) };
      simulation.toggle(quota, `The quota of pods is full, and a pod of ${member.name} is evicted`, () => {
        workloads.setQuotaFull(true);
        const [pod] = simulation.workloadsOf(member).flatMap((one) => workloads.podsOf(one));
        if (pod) user.delete(pod.object);
      });
    },
  },

  apiOutage: {
    take(simulation, _, variant) {
      const { network, clock } = simulation;
      const duration = durationOf(variant);
      simulation.tell(`The API server is down for ${inWords(duration)}`);
      network.outages.set('*', clock.now() + duration);
      network.endWatches(new Error('read ECONNRESET'));
      simulation.disturb(duration);
    },
  },

  optionalApiOutage: {
    needs: ({ optionalKinds }) => optionalKinds.length > 0,
    take(simulation, _, variant) {
      const { network, fleet, api } = simulation;
      const group = groupOf(choose(fleet.optionalKinds, variant)?.apiVersion ?? '');
      if (group === groupOf(api.apiVersion)) return;
      const undo = (): void => {
        network.outages.delete(group);
        simulation.disturb(0);
      };
      simulation.toggle({ id: group, ending: `The API ${group} is back`, undo }, `The API ${group} answers 503`, () => {
        network.outages.set(group, Infinity);
        network.endWatches();
        network.announceDiscovery();
      });
    },
  },

  lagWatch: {
    weight: 2,
    take(simulation, _, variant) {
      const { network, clock, api } = simulation;
      const groups = [
        [api.kind],
        [api.kind],
        ['Secret'],
        WORKLOAD_KINDS,
        ['ConfigMap', 'Pod', 'Job', 'PersistentVolumeClaim'],
      ];
      const kinds = choose(groups, variant) ?? [];
      const duration = durationOf(Math.floor(variant / groups.length));
      simulation.tell(`The watches of ${kinds.join(', ')} deliver nothing for ${inWords(duration)}`);
      for (const kind of kinds) network.lags.set(kind, clock.now() + duration);
      simulation.disturb(duration);
    },
  },

  expireWatches: {
    take(simulation) {
      simulation.tell('Every watch ends with 410 Gone');
      simulation.network.endWatches(new ApiError(410, 'Expired', 'too old resource version'));
      simulation.disturb(0);
    },
  },

  olderCrd: {
    needs: ({ newField }) => newField !== undefined,
    take(simulation) {
      const { server, fleet, api, user } = simulation;
      const kind = server.kinds.get(api.kind);
      if (!kind || !fleet.newField) return;
      const older = mergePatch(kind.schema, { properties: { spec: { properties: { [fleet.newField]: null } } } });
      const undo = (): void => {
        server.setSchema(kind, kind.schema);
        // Whoever has approved the loss of the field runs without it, so setting it again is an edit.
        for (const { member, message } of user.approvals)
          if (mentions(message, `spec.${fleet.newField ?? ''}`) && !user.askedOf(member)) user.mayRestart(member);
        for (const member of user.members) user.sync(member);
      };
      simulation.toggle(
        { id: 'crd', ending: "Install today's CRD, and apply the resources again", undo },
        `Install an older CRD, which lacks spec.${fleet.newField}`,
        () => server.setSchema(kind, older),
      );
    },
  },

  passTime: {
    weight: 2,
    async take(simulation, _, variant) {
      const { clock, network, user } = simulation;
      const duration = choose([2 * HOUR, 40 * DAY, 400 * DAY, 400 * DAY], variant) ?? 0;
      simulation.tell(`${inWords(duration)} pass`);
      if (duration > DAY) user.mayRenew();
      for (let stride = 0; stride < 2; stride++) {
        clock.jump(duration / 2);
        simulation.disturb(0);
        await clock.pass(10 * SECOND);
      }
      // The server ends every watch within minutes, which is when a resync falls due.
      network.endWatches();
    },
  },
};
