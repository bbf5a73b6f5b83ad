// Whether the chart can replace the CRDs that are there, and whether they work without the original.
import { groupOf } from '@flotilla/kube-client';
import type { Api } from '@flotilla/runtime';
import { nameOf } from '@flotilla/runtime/internal';
import { Crd } from './kinds.ts';
import { target } from './shell.ts';
import type { Finding, Survey } from './survey.ts';

const OPEN_SCHEMA = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };

export const crdName = ({ plural, apiVersion }: Api): string => `${plural}.${groupOf(apiVersion)}`;

export async function findCrds(survey: Survey): Promise<Crd[]> {
  const found = await Promise.all(survey.operator.apis.map((api) => survey.named(Crd, crdName(api))));
  return found.flat().filter((one) => Crd.is(one));
}

/** `stops` is false if the original goes on running. */
export function crdFindings({ operator, original, shell }: Survey, crd: Crd, stops: boolean): Finding[] {
  const { metadata, spec, status } = crd;
  const finding = (message: string, ...commands: string[]): Finding[] => [
    { check: 'crd', subject: nameOf(crd), message, commands },
  ];
  const apis = operator.apis.filter((api) => crdName(api) === metadata.name);
  const isOurs = (version: string): boolean => apis.some(({ apiVersion }) => apiVersion.endsWith(`/${version}`));
  const [isReplaced, isConverted] = [!original.keepsCrds, stops && spec.conversion?.strategy === 'Webhook'];

  if (metadata.deletionTimestamp)
    return finding('It is being deleted, with its resources. Save what is left, and restore it later', shell.backup());
  const versions = spec.versions.filter(({ name, served }) => served && isOurs(name));
  const storage = versions.find((version) => version.storage)?.name;
  const isScoped = apis.every(({ namespaced }) => namespaced === (spec.scope === 'Namespaced'));
  if (!isScoped || versions.length === 0 || (storage === undefined && (isReplaced || isConverted))) {
    const ours = apis.map(
      ({ apiVersion, namespaced }) => `${namespaced ? 'namespaced' : 'cluster-wide'} ${apiVersion}`,
    );
    return finding(
      `It does not serve and store ${ours.join(' or ')}. Save its resources, and upgrade ${original.name} first`,
      `${shell.kubectl('get', metadata.name, '-A', '-o', 'yaml')} >"resources-$(date +%s).yaml"`,
    );
  }

  const findings: Finding[] = [];
  const stored = status?.storedVersions ?? [];
  const older = stored.filter((version) => !isOurs(version));
  const storedVersions = older.length > 0 ? [storage] : stored;
  if (older.length > 0 && (isReplaced || isConverted)) {
    // Any write stores an object again in today's version, even one that changes nothing.
    const rewrite = `all=$(${shell.kubectl('get', metadata.name, '-A', '-o', 'name')}) && { [ -z "$all" ] || ${shell.kubectl('get', metadata.name, '-A', '-o', 'json')} | ${shell.kubectl('replace', '-f', '-')}; }`;
    const patch = JSON.stringify({ status: { storedVersions } });
    findings.push(
      ...finding(
        `Resources may still be stored as ${older.join(', ')}. Store them again while ${original.name} runs`,
        `${rewrite} && ${shell.kubectl('patch', ...target(crd), '--subresource=status', '--type=merge', '-p', patch)}`,
      ),
    );
  }
  if (isConverted)
    findings.push(
      ...finding(
        `Its conversion webhook ends with ${original.name}`,
        shell.patch(crd, [
          { op: 'test', path: '/status/storedVersions', value: storedVersions },
          { op: 'replace', path: '/spec/conversion', value: { strategy: 'None' } },
        ]),
      ),
    );
  if (isReplaced && spec.preserveUnknownFields)
    findings.push(
      ...finding(
        "It has preserveUnknownFields, under which the server refuses the chart's schema. The command also opens " +
          'its schema until the chart brings one, so that no field is dropped meanwhile',
        shell.patch(crd, [
          ...spec.versions.map((_, index) => ({
            op: 'add',
            path: `/spec/versions/${index}/schema`,
            value: OPEN_SCHEMA,
          })),
          { op: 'add', path: '/spec/preserveUnknownFields', value: false },
        ]),
      ),
    );
  return findings;
}
