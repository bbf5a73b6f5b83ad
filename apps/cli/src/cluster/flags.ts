export const CONNECTION_FLAGS = {
  context: { type: 'string', value: 'NAME', help: 'The kubeconfig context.' },
  kubeconfig: { type: 'string', value: 'FILE', help: 'The kubeconfig. Default: KUBECONFIG, or ~/.kube/config.' },
} as const;
