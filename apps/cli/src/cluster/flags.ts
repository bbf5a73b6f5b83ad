export const CONNECTION_FLAGS = {
  context: { type: 'string', value: 'NAME', help: 'The kubeconfig context.' },
  kubeconfig: {
    type: 'string',
    value: 'FILE',
    help: "The kubeconfig. Default: KUBECONFIG, ~/.kube/config, or else the pod's ServiceAccount.",
  },
  as: { type: 'string', value: 'USER', help: 'Act as this user, or as system:serviceaccount:NAMESPACE:NAME.' },
  'as-group': { type: 'string', multiple: true, value: 'GROUP', help: 'A group to act as. May be repeated.' },
  'as-uid': { type: 'string', value: 'UID', help: 'The uid to act as.' },
  'request-timeout': {
    type: 'string',
    value: 'TIME',
    help: 'How long to wait for one request, such as 5s or 2m; 0 is no limit. Default: 30s.',
  },
} as const;
