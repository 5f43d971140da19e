import { Maximize, ZoomIn, ZoomOut } from "lucide-react";
import { type CSSProperties, type MouseEvent, type ReactElement, useMemo, useRef } from "react";
import type { Chart, Step } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { type Drawing, subjectOf } from "./chart-layout.js";
import { ChartShapes } from "./chart-shapes.js";
import { leadingTransition } from "./history.js";
import { IconButton } from "./icon-button.js";
import { useCamera, ZOOM_STEP } from "./use-camera.js";
import { useDrawing } from "./use-drawing.js";

interface ChartViewProps {
  readonly chart: Chart;
  readonly states: readonly string[];
  /** The step that led to these states, if the user has gone to one. */
  readonly step: Step | undefined;
  /** The state that the user asked about, whose transition is framed when the step took several. */
  readonly topic: string | undefined;
  onAsk(state: string): void;
}

/** A machine's statechart. Give it the chart's id as its key. */
export function ChartView(props: ChartViewProps): ReactElement {
  const drawing = useDrawing(props.chart);
  if (drawing instanceof Error) {
    return (
      <p className="inspector-note" role="alert">{`The statechart cannot be drawn: ${drawing.message}.`}</p>
    );
  }
  return drawing ? <Canvas {...props} drawing={drawing} /> : <p className="inspector-note">Drawing…</p>;
}

function Canvas({
  chart,
  drawing,
  states,
  step,
  topic,
  onAsk,
}: ChartViewProps & { drawing: Drawing }): ReactElement {
  const frame = useRef<HTMLDivElement>(null);
  const subject = useMemo(() => {
    const transition = step && leadingTransition(step, topic);
    return (transition && subjectOf(drawing, transition)) ?? drawing.bounds;
  }, [drawing, step, topic]);
  const { view, handlers, zoom, show } = useCamera(frame, drawing.bounds, subject);

  /** A click on a state asks how it was entered, and one on a box of states zooms to it. */
  function choose({ target }: MouseEvent): void {
    const id = (target as Element).closest("[data-state]")?.getAttribute("data-state");
    const box = drawing.boxes.find(({ state }) => state && state.id === id);
    if (box?.leaf && id) onAsk(id);
    else if (box) show(box);
  }

  return (
    <>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the State list asks the same by keyboard. */}
      <div
        ref={frame}
        className="chart"
        role="application"
        aria-roledescription="diagram"
        aria-label={`Statechart of ${chart.id}. Arrow keys pan, plus and minus zoom, 0 fits.`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys to pan and zoom.
        tabIndex={0}
        onClick={choose}
        {...handlers}
      >
        <svg aria-hidden="true" style={{ "--scale": view.scale } as CSSProperties}>
          <g transform={`translate(${view.x} ${view.y}) scale(${view.scale})`}>
            <ChartShapes
              drawing={drawing}
              states={states}
              statesBefore={step?.statesBefore}
              taken={step?.transitions}
            />
          </g>
        </svg>
      </div>
      <div className="chart-tools">
        <IconButton icon={ZoomOut} label="Zoom out" onClick={() => zoom(1 / ZOOM_STEP)} />
        <IconButton icon={ZoomIn} label="Zoom in" onClick={() => zoom(ZOOM_STEP)} />
        <IconButton icon={Maximize} label="Fit the chart" onClick={() => show(drawing.bounds)} />
      </div>
    </>
  );
}
