/** A container that cannot be started, with the kubelet's waiting reason. The message never quotes a value. */
export class LaunchError extends Error {
  readonly reason: string;

  constructor(message: string, reason = "CreateContainerError") {
    super(message);
    this.reason = reason;
  }
}
