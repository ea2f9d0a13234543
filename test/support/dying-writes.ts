import { ClusterError } from "@flyte-apps/kube";

const WRITES = ["create", "update", "patch", "delete"];

/** Kubernetes writes that all fail from the one that `left` counts down to. That one is stored if `when` is "after". */
export function dyingWrites(when, left = Infinity) {
  const fate = { left, diedAt: "" };
  const dying = (method) =>
    async function (...args) {
      const isFatal = !fate.diedAt && --fate.left === 0;
      if (isFatal) fate.diedAt = `${method} ${args[0]}`;
      const answer = (!fate.diedAt || (isFatal && when === "after")) && (await this[method](...args));
      if (fate.diedAt) throw new ClusterError(0, "died");
      return answer;
    };
  return { fate, overrides: Object.fromEntries(WRITES.map((method) => [method, dying(method)])) };
}
