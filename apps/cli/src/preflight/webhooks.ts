// Admission webhooks that fail closed, and that nothing will answer.
import { groupOf, hasLabels } from '@flotilla/kube-client';
import { Service } from '@flotilla/kube-client/kinds';
import { nameOf, type Workload } from '@flotilla/runtime/internal';
import { WEBHOOK_CONFIGURATIONS, type Webhook } from './kinds.ts';
import type { Finding, Survey } from './survey.ts';

/** `stopping` are the original's workloads that will not run. */
export async function webhookFindings(survey: Survey, stopping: readonly Workload[]): Promise<Finding[]> {
  const { original, operator, shell } = survey;
  const groups = operator.apis.map(({ apiVersion }) => groupOf(apiVersion));
  const plurals = ['*', ...operator.apis.map(({ plural }) => plural)];
  const isOurResource = (resource: string): boolean => plurals.includes(resource.replace(/\/.*/, ''));

  async function causeOf({ name, failurePolicy, clientConfig, rules = [] }: Webhook): Promise<string | undefined> {
    if (failurePolicy === 'Ignore') return undefined;
    const ends = `it ends with ${original.name}`;
    if (original.webhooks?.includes(name)) return ends;
    const { namespace, name: serviceName } = clientConfig.service ?? {};
    const guardsOurs = rules.some(({ apiGroups = [], resources = [] }) =>
      apiGroups.some((group) => groups.includes(group) || (group === '*' && resources.some(isOurResource))),
    );
    if (serviceName === undefined || !guardsOurs) return undefined;
    const services = await survey.list({ kind: Service, namespace, fieldSelector: `metadata.name=${serviceName}` });
    const [service] = services.filter((one) => Service.is(one));
    if (!service) return survey.hasFailed(Service) ? undefined : `its Service ${serviceName} does not exist`;
    const { selector } = service.spec ?? {};
    const isTheirs = ({ metadata, spec }: Workload): boolean =>
      metadata.namespace === namespace && hasLabels({ metadata: spec?.template.metadata ?? {} }, selector);
    return selector && stopping.some(isTheirs) ? ends : undefined;
  }

  const findings: Finding[] = [];
  for (const kind of WEBHOOK_CONFIGURATIONS) {
    for (const configuration of (await survey.list({ kind })).filter((one) => kind.is(one))) {
      for (const [index, webhook] of (configuration.webhooks ?? []).entries()) {
        const cause = await causeOf(webhook);
        if (cause === undefined) continue;
        const failOpen = [
          { op: 'test', path: `/webhooks/${index}/name`, value: webhook.name },
          { op: 'add', path: `/webhooks/${index}/failurePolicy`, value: 'Ignore' },
        ];
        findings.push({
          check: 'webhook',
          subject: nameOf(configuration),
          message: `The webhook ${webhook.name} refuses every write that it does not answer, and ${cause}`,
          commands: [shell.patch(configuration, failOpen)],
        });
      }
    }
  }
  return findings;
}
