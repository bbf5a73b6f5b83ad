// A container's variables, and the `$(NAME)` in its arguments, as the kubelet works them out.
import type { Container, Deployment, EnvVar } from '@flotilla/kube-client/kinds';

export interface Value {
  /** A reference whose value is not known stays as it was typed. */
  readonly text: string;
  /** Why the value is not known, if it is not. */
  readonly unknown?: string;
}

/** Undefined for a variable that is not set. */
export type Variables = (name: string) => Value | undefined;

export interface Source {
  readonly kind: 'ConfigMap' | 'Secret';
  readonly name: string;
}

/** A source's data, or undefined if it could not be read. Of a Secret, only the keys are used. */
export type ReadSource = (source: Source) => Readonly<Record<string, string>> | 'absent' | undefined;

/** The variables that the kubelet makes of Services. */
const SERVICE_LINK = /_(SERVICE_(HOST|PORT(_\w+)?)|PORT(_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)?)$/;

const unknown = (name: string, cause: string): Value => ({ text: `$(${name})`, unknown: `$(${name}) ${cause}` });

/** `$$` is one `$`, a variable that is not set stays as typed, and a value is not expanded again. */
export function expand(typed: string, variables: Variables): Value {
  const causes: string[] = [];
  const text = typed.replace(/\$\$|\$\(([^)]*)\)/g, (match, name: string | undefined) => {
    const value = name === undefined ? { text: '$' } : variables(name);
    if (value?.unknown) causes.push(value.unknown);
    return value?.text ?? match;
  });
  return { text, unknown: causes[0] };
}

export function sourcesOf({ env = [], envFrom = [] }: Partial<Container>): Source[] {
  const named = (kind: Source['kind'], ref?: { name?: string }): Source[] =>
    ref?.name ? [{ kind, name: ref.name }] : [];
  return [
    ...envFrom.flatMap((from) => [...named('ConfigMap', from.configMapRef), ...named('Secret', from.secretRef)]),
    ...env.flatMap(({ valueFrom }) => named('ConfigMap', valueFrom?.configMapKeyRef)),
  ];
}

/** Each entry of `envFrom`, and then of `env`, hides the earlier ones. An entry of `env` can refer only to those. */
export function variablesOf(deployment: Deployment, container: Partial<Container>, read: ReadSource): Variables {
  const hasLinks = deployment.spec?.template.spec?.enableServiceLinks !== false;
  const links: Variables = (name) =>
    SERVICE_LINK.test(name) && (hasLinks || name.startsWith('KUBERNETES_'))
      ? unknown(name, 'may come from a Service')
      : undefined;
  const imported = (container.envFrom ?? []).reduce<Variables>(
    (earlier, { prefix = '', configMapRef, secretRef }) =>
      (name) => {
        const ref = { kind: configMapRef ? 'ConfigMap' : 'Secret', ...(configMapRef ?? secretRef) } as const;
        const key = name.slice(prefix.length);
        return (name.startsWith(prefix) ? keyIn(ref, key, name, read) : undefined) ?? earlier(name);
      },
    links,
  );
  return (container.env ?? []).reduce<Variables>((earlier, variable) => {
    const value = variable.value ? expand(variable.value, earlier) : valueFrom(variable, deployment, read);
    return (name) => (name === variable.name ? value : undefined) ?? earlier(name);
  }, imported);
}

function valueFrom({ name, valueFrom }: EnvVar, deployment: Deployment, read: ReadSource): Value | undefined {
  if (!valueFrom) return { text: '' };
  const { fieldRef, configMapKeyRef: ref, secretKeyRef } = valueFrom;
  if (secretKeyRef) return unknown(name, `is in Secret ${secretKeyRef.name ?? ''}, whose data is never shown`);
  if (ref) {
    const value = keyIn({ kind: 'ConfigMap', ...ref }, ref.key, name, read);
    // No new pod would start, and one that runs has a value that is gone.
    return value ?? (ref.optional ? undefined : unknown(name, `needs a key that ConfigMap ${ref.name ?? ''} lacks`));
  }
  const text = fieldRef && fieldOf(deployment, fieldRef.fieldPath);
  return text === undefined ? unknown(name, 'is known only in the pod') : { text };
}

function keyIn(
  { kind, name = '', optional }: { kind: Source['kind']; name?: string; optional?: boolean },
  key: string,
  variable: string,
  read: ReadSource,
): Value | undefined {
  const data = read({ kind, name });
  if (data === undefined) return unknown(variable, `depends on ${kind} ${name}, which could not be read`);
  if (data === 'absent')
    return optional ? undefined : unknown(variable, `depends on ${kind} ${name}, which does not exist`);
  if (!Object.hasOwn(data, key)) return undefined;
  return kind === 'Secret'
    ? unknown(variable, `is in Secret ${name}, whose data is never shown`)
    : { text: data[key] ?? '' };
}

/** Undefined for a field that the pod gets later, such as its name or its node. */
function fieldOf({ metadata, spec }: Deployment, path: string): string | undefined {
  if (path === 'metadata.namespace') return metadata.namespace;
  if (path === 'spec.serviceAccountName') return spec?.template.spec?.serviceAccountName ?? 'default';
  const [, field, key] = /^metadata\.(labels|annotations)\['(.+)'\]$/.exec(path) ?? [];
  if (key === undefined || key === 'pod-template-hash') return undefined;
  return spec?.template.metadata?.[field === 'labels' ? 'labels' : 'annotations']?.[key] ?? '';
}
