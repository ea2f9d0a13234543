import { describeRoom, describeUse, labelOf, pressureOf } from "@flyte-apps/client";
import { formatAmount } from "@flyte-apps/shared";
import type { Usage } from "@flyte-apps/shared/api";

/** One resource's use against its limit. The bar only repeats the words. */
export function Meter({ use }: { use: Usage }) {
  const { resource, used, reserved, limit } = use;
  const widthOf = (amount: number) => ({ width: `${amount && (100 * amount) / Math.max(used, limit ?? 0)}%` });
  // Apps are not more or fewer with the load.
  const showsReserved = resource !== "apps" && used > 0;
  return (
    <li class={pressureOf(use)} aria-label={labelOf(use)}>
      <small>{labelOf(use)}</small>
      <strong>{describeUse(use)}</strong>
      <div class={limit === undefined ? "bar endless" : "bar"} aria-hidden="true">
        {limit !== undefined && (
          <>
            <span class="reserved" style={widthOf(reserved)} />
            <span style={widthOf(used - reserved)} />
          </>
        )}
      </div>
      <small class="row">
        <span class="room grow">{describeRoom(use)}</span>
        {showsReserved && <span>{formatAmount(resource, reserved)} reserved</span>}
      </small>
    </li>
  );
}
