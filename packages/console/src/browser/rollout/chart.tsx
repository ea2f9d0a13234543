import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { NamedSide } from "@flyte-apps/client";
import { formatDuration } from "@flyte-apps/shared";
import type { Figures } from "@flyte-apps/shared/api";

interface Props {
  title: string;
  sides: NamedSide[];
  measure: (figures: Figures) => number | undefined;
  format: (value: number) => string;
  /** The scale reaches at least this, so that a flat line of small values does not look like a peak. */
  minTop: number;
}

/** One figure of both versions over time, on one scale that begins at zero. */
export function Chart({ title, sides, measure, format, minTop }: Props) {
  const lines = sides.map(({ age, name, series }) => ({
    age,
    name,
    points: series.flatMap(({ time, figures }) => {
      const value = figures && measure(figures);
      return time && value !== undefined ? { at: timestampMs(time), value } : [];
    }),
  }));
  const all = lines.flatMap(({ points }) => points);
  if (all.length === 0) return null;
  const top = Math.max(minTop, ...all.map(({ value }) => value));
  const start = Math.min(...all.map(({ at }) => at));
  const span = Math.max(...all.map(({ at }) => at)) - start;
  const place = ({ at, value }: (typeof all)[number]) =>
    `${span ? (100 * (at - start)) / span : 100} ${100 - (100 * value) / top}`;
  const summary = lines.flatMap(({ name, points }) =>
    points.slice(-1).map(({ value }) => `${name} last at ${format(value)}`),
  );
  return (
    <figure class="chart">
      <figcaption>{title}</figcaption>
      <div class="scale" aria-hidden="true">
        <small>{format(top)}</small>
        <small>0</small>
      </div>
      <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img" aria-label={`${title}: ${summary.join(", ")}`}>
        {lines.map(
          // The closing segment has no length, and makes a single point show as a dot.
          ({ age, points }) =>
            points.length > 0 && <path key={age} class={age} d={`M${points.map(place).join("L")}h0`} />,
        )}
      </svg>
      <small class="span">over {formatDuration(span)}</small>
    </figure>
  );
}
