/** Why a resource is refused. `field` is a path from the object's root, such as `spec.listeners[0].port`. */
export interface Refusal {
  readonly field: string;
  readonly reason: string;
}
