// A Subscription can set variables but no argument, so each flag takes its value from a variable.
import type { Operator } from '@flotilla/runtime';
import { flagName, runFlags } from '@flotilla/runtime/internal';
import * as z from 'zod';
import type { RelatedImage } from './bundle.ts';
import type { Container } from './chart.ts';

/** These stay as the chart has them, since the pod's credentials, ports and Lease rely on them. */
const FIXED = ['kubeconfig', 'context', 'metricsBindAddress', 'healthProbeBindAddress', 'leaderElect'];
const TARGETS = {
  name: 'WATCH_NAMESPACE',
  valueFrom: { fieldRef: { fieldPath: "metadata.annotations['olm.targetNamespaces']" } },
};

/** The operator then stands by while a Helm release serves its namespaces, as the two may not share a Lease. */
const YIELD = { name: 'FLOTILLA_YIELD_TO_HELM', value: 'true' };

const Scalar = z.union([z.string(), z.number(), z.boolean()]);
const Flags = z.object({
  properties: z.record(
    z.string(),
    z.object({ env: z.string().optional(), default: z.union([Scalar, z.array(Scalar)]).default('') }),
  ),
});

export interface Settings extends Pick<Container, 'args' | 'env'> {
  /** Of the workloads. */
  readonly images: readonly RelatedImage[];
}

const variableName = (words: string): string => words.replace(/^--/, '').replace(/\W/g, '_').toUpperCase();

/** Each variable's default is what `chart` passes, or else the flag's own. `fixed` are more flags that get no variable. */
export function settingsOf(
  operator: Operator,
  chart: Container,
  fixed: readonly string[],
  pin: (image: string) => string,
): Settings {
  const passed = new Map(chart.args.map((arg) => [arg.replace(/=.*/s, ''), arg.replace(/^[^=]*=/, '')]));
  const schema = z.object({ ...runFlags.shape, ...operator.flags.shape });
  const { properties } = Flags.parse(z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }));
  const given = [...chart.env, TARGETS, YIELD];
  const [variables, images]: [Container['env'], RelatedImage[]] = [[], []];

  for (const [key, { env, default: preset }] of Object.entries(properties)) {
    if ([...FIXED, ...fixed].includes(key)) continue;
    const flag = flagName(key);
    const name = key === 'watchNamespaces' ? TARGETS.name : (env ?? variableName(flag));
    const text = passed.get(flag) ?? [preset].flat().join();
    passed.set(flag, `$(${name})`);
    if (given.some((variable) => variable.name === name)) continue;
    const [, subject] = /^--(.+)-images?$/.exec(flag) ?? [];
    // One image, or several as `default=IMAGE;4.15.0=IMAGE`.
    const value = !subject
      ? text
      : text.replace(/(?:([^=;]+)=)?([^=;]+)/g, (_, range: string | undefined, image: string) => {
          const related = { name: range ? `${subject}-${range}` : subject, image: pin(image) };
          images.push(related);
          return `${range ? `${range}=` : ''}$(${imageVariable(related)})`;
        });
    variables.push({ name, value });
  }
  return {
    args: Array.from(passed, ([flag, text]) => `${flag}=${text}`),
    // A variable can refer only to earlier ones, and OLM overrides each in its place.
    env: [...given, ...images.map((one) => ({ name: imageVariable(one), value: one.image })), ...variables],
    images,
  };
}

const imageVariable = ({ name }: RelatedImage): string => `RELATED_IMAGE_${variableName(name)}`;
