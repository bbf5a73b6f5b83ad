/** One object in the output of `why`. */
export interface TreeNode {
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
  /** `missing` is needed and not there, while `absent` is optional. `hidden` is one that the user may not read. */
  readonly state: 'ok' | 'unhealthy' | 'missing' | 'absent' | 'hidden';
  readonly detail: string;
  readonly pods?: readonly TreeNode[];
  /** Of a Secret that cert-manager has yet to issue or renew: its Certificate, then what holds that up. */
  readonly issuance?: readonly TreeNode[];
}
