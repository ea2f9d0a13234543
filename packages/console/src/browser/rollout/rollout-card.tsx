import {
  describePhase,
  figuresOf,
  formatLatency,
  formatPercent,
  type NamedSide,
  sidesOf,
  timeLeftOf,
} from "@flyte-apps/client";
import { Rollout_Phase as Phase, type Rollout } from "@flyte-apps/shared/api";
import { Card } from "../ui/layout.tsx";
import { Notice } from "../ui/notices.tsx";
import { OutsideLink } from "../ui/values.tsx";
import { Chart } from "./chart.tsx";
import { type Question, RolloutButtons } from "./rollout-actions.tsx";

/** Without `onAsk` it offers no way to steer the rollout. */
export function RolloutCard({ rollout, onAsk }: { rollout: Rollout; onAsk?: (question: Question) => void }) {
  const sides = sidesOf(rollout);
  return (
    <Card title="Rollout" tools={onAsk && <RolloutButtons rollout={rollout} onAsk={onAsk} />}>
      <div class="rollout">
        <div class="stack">
          <p>
            <strong role="status">{describePhase(rollout)}</strong> <span class="muted">{timeLeftOf(rollout)}</span>
          </p>
          {rollout.previewUrl && (
            <p>
              Try it at <OutsideLink address={rollout.previewUrl} />
            </p>
          )}
          {rollout.phase === Phase.ABORTING && <p>{rollout.cause}</p>}
          <div class="split" aria-hidden="true">
            {sides.map(({ age, trafficPercent }) => (
              <span key={age} class={age} style={{ width: `${trafficPercent}%` }} />
            ))}
          </div>
          <SideBySide sides={sides} />
          {rollout.notes.length > 0 && <Notice tone="warn">{rollout.notes.join("\n")}</Notice>}
        </div>
        <div class="charts">
          <Chart
            title="Failed requests"
            sides={sides}
            measure={(it) => it.errorPercent}
            format={formatPercent}
            minTop={5}
          />
          <Chart title="Latency" sides={sides} measure={(it) => it.latencyMs} format={formatLatency} minTop={10} />
        </div>
      </div>
    </Card>
  );
}

function SideBySide({ sides }: { sides: NamedSide[] }) {
  const figures = sides.map(figuresOf);
  const rows = {
    Traffic: sides.map(({ trafficPercent }) => `${trafficPercent}%`),
    "Ready replicas": sides.map(({ readyReplicas }) => String(readyReplicas)),
    Requests: figures.map(({ requests }) => requests),
    "Failed requests": figures.map(({ errors }) => errors),
    Latency: figures.map(({ latency }) => latency),
  };
  return (
    <table class="sides">
      <thead>
        <tr>
          <td />
          {sides.map(({ age, name }) => (
            <th key={age} scope="col" class={age}>
              {name}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {Object.entries(rows)
          .filter(([, values]) => values.some(Boolean))
          .map(([label, values]) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              {values.map((value, at) => (
                <td key={at}>{value ?? "–"}</td>
              ))}
            </tr>
          ))}
      </tbody>
    </table>
  );
}
