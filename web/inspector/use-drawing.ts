import Elk from "elkjs/lib/elk-api.js";
import { useEffect, useState } from "react";
import type { Chart } from "../../proto/gen/troupe/v1/inspect_pb.js";
import { type Drawing, layOut } from "./chart-layout.js";

/** By the chart's whole text, so that a daemon of another version never gets a stale drawing. */
const drawings: Map<string, Promise<Drawing>> = new Map();

/** Each layout has a worker of its own, which ends with it: there are few, and an idle one is large. */
async function draw(chart: Chart): Promise<Drawing> {
  const worker = new Worker("/inspector/layout-worker.js", { type: "module" });
  try {
    return await new Promise((resolve, reject) => {
      worker.addEventListener("error", () => reject(new Error("the layout code did not load")));
      layOut(chart, new Elk({ workerFactory: () => worker })).then(resolve, reject);
    });
  } finally {
    worker.terminate();
  }
}

/** The chart's drawing, the error that prevented it, or nothing while it is being laid out. */
export function useDrawing(chart: Chart): Drawing | Error | undefined {
  const [result, setResult] = useState<Drawing | Error>();
  useEffect(() => {
    const key = JSON.stringify(chart);
    const drawing = drawings.get(key) ?? draw(chart);
    drawings.set(key, drawing);
    drawing.then(setResult, (error: Error) => {
      drawings.delete(key);
      setResult(new Error(error.message));
    });
  }, [chart]);
  return result;
}
